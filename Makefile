PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: run install test lint lock messages

run: install
	$(BIN)/firstfault ingest --project examples examples/runs
	$(BIN)/firstfault cluster --project examples >/dev/null
	$(BIN)/firstfault serve $(if $(PORT),--port $(PORT))

install: $(INSTALLED)

$(INSTALLED): requirements-dev.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Firstfault needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps -r requirements-dev.lock
	$(BIN)/pip install --quiet --no-deps -e .
	$(BIN)/python -m compileall -q firstfault workspace ingest attribution regressions
	touch $@

test: install
	$(BIN)/pytest -n auto $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs GNU gettext. Run it, translate what is new in the .po file, and run it again.
messages: install
	$(BIN)/python -m firstfault.locale.extracting
	for catalogue in firstfault/locale/*/LC_MESSAGES/django.po; do \
		msgfmt --check-format --statistics -o $${catalogue%.po}.mo $$catalogue || exit; \
	done

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements.lock
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml --extra dev -c requirements.lock -o requirements-dev.lock
