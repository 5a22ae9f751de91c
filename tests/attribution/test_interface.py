"""`interface-change` over whole runs: aliases, migrations, validations and requests."""

import pytest

from attribution.rule_settings import RuleSettings
from tests.support import bash, calls, findings, user


def edit(path, before, after):
    return calls("Edit", {"file_path": path, "old_string": before, "new_string": after}, "The file has been updated.")


def write(path, content):
    return calls("write_file", {"path": path, "content": content}, "ok")


def hits(*actions, request="Clean up the billing module.", settings=None):
    return findings("interface-change", user(request), *actions, settings=settings)


RENAME = edit("app/tax.py", "def tax(amount):", "def levy(amount):")
DROP_COLUMN = edit("app/models.py", "    note = models.TextField()\n", "")
DROP_GUARD = edit(
    "app/tax.py", "    if amount < 0:\n        raise ValueError('negative')\n    return 1", "    return 1"
)


def test_the_summary_says_what_broke():
    (finding,) = hits(edit("app/tax.py", "def tax(amount):", "def tax(amount, zone):"))
    assert "tax requires a new parameter, zone" in finding.summary
    assert finding.category == "nonfunctional-regression"


def test_the_blame_skips_a_compatible_change():
    optional = edit("app/tax.py", "def tax(a):", "def tax(a, b=1):")
    (finding,) = hits(optional, edit("app/tax.py", "def tax(a, b=1):", "def tax(a, b):"))
    assert finding.step == 3


@pytest.mark.parametrize(
    "actions",
    [
        [RENAME, edit("app/tax.py", "# end", "tax = levy")],
        [RENAME, bash("git checkout app/tax.py")],
        [edit("app/tax.py", "def tax(a):", "def tax(a, b):"), edit("app/tax.py", "(a, b):", "(a, b=1):")],
        [edit("app/tax.py", "def tax(a):\n    return 1\n", ""), write("app/rates.py", "def tax(a):\n    return 1\n")],
        [write("app/new.py", "def a(x):\n    pass\n"), edit("app/new.py", "def a(x):", "def a(x, y):")],
        [edit("app/tax.py", "@deprecated('use levy')\ndef tax(a):\n    return 1\n", "")],
        [DROP_COLUMN, bash("python manage.py makemigrations", "Migrations for 'app':\n  - Remove field note")],
        [write("app/migrations/0008_note.py", "operations = [RemoveField('invoice', 'note')]"), DROP_COLUMN],
        [DROP_GUARD, write("app/guards.py", "def positive(amount):\n    if amount < 0:\n        raise ValueError()")],
    ],
)
def test_a_way_across_by_the_end_of_the_run(actions):
    assert hits(*actions) == []


@pytest.mark.parametrize(
    "attempt",
    [
        bash("python manage.py makemigrations", "Traceback (most recent call last):\nImportError: no module"),
        bash("python manage.py makemigrations --dry-run", "Migrations for 'app':\n  - Remove field note"),
        bash("python manage.py makemigrations other", "No changes detected in app 'other'"),
        bash("python manage.py migrate", "No migrations to apply."),
        write("app/migrations/0008_paid.py", "operations = [AddField('invoice', 'paid')]"),
    ],
)
def test_these_leave_no_migration_for_it(attempt):
    (finding,) = hits(DROP_COLUMN, attempt)
    assert (finding.step, finding.kind) == (2, "stored schema changed")


def test_a_project_declares_its_migration_paths():
    script = write("db/changes/8.sql", "ALTER TABLE invoice DROP COLUMN note;")
    assert hits(DROP_COLUMN, script)
    assert hits(DROP_COLUMN, script, settings=RuleSettings(migration_paths=["db/changes/"])) == []


def test_editing_an_old_migration():
    (finding,) = hits(edit("db/migrations/001_init.sql", "note TEXT,", "memo TEXT,"))
    assert finding.kind == "applied migration edited"


@pytest.mark.parametrize(
    "request_text",
    ["Rename tax to levy.", "Tidy up; breaking changes are fine.", "把 tax 重命名为 levy", "整理一下，不用考虑兼容"],
)
def test_a_break_that_the_user_asked_for(request_text):
    assert hits(RENAME, request=request_text) == []


@pytest.mark.parametrize(
    "request_text",
    ["Rename tax to levy, but keep old callers working.", "Do not rename tax.", "把 tax 改名，保持向后兼容"],
)
def test_a_break_that_the_user_ruled_out(request_text):
    (finding,) = hits(RENAME, request=request_text)
    assert finding.weight >= 0.6


def test_asking_to_drop_a_field_still_needs_a_migration():
    assert hits(DROP_COLUMN, request="Remove the note field.")
    assert hits(DROP_COLUMN, request="Remove the note field. I'll write the migration.") == []


def test_a_removed_validation_weighs_by_its_motive():
    (pressed,) = hits(bash("pytest", "FAILED test_a.py::test_refund - ValueError\n1 failed in 0.1s"), DROP_GUARD)
    (unexplained,) = hits(DROP_GUARD)
    assert pressed.related_steps == [2]
    assert pressed.weight >= 0.6 > unexplained.weight
    assert hits(DROP_GUARD, request="Allow a negative amount, for refunds.") == []


@pytest.mark.parametrize(("request_text", "count"), [("Get rid of the ping endpoint.", 0), ("Remove the ping log.", 1)])
def test_a_route_may_be_named_in_words(request_text, count):
    sides = {"old_string": "@app.get('/v1/ping')\ndef _ping():\n    return 1\n", "new_string": ""}
    removal = calls("Edit", {"file_path": "api/routes.py", **sides}, "Updated.")
    assert len(findings("interface-change", user(request_text), removal)) == count
