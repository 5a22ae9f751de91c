"""Which commands check the code, and what their output says."""

import re
from collections.abc import Iterable
from itertools import compress, pairwise
from typing import Literal, NamedTuple

from attribution.actions.model import State
from attribution.patterns import deferred

CheckKind = Literal["test", "build", "lint", "script"]

PROGRAMS: dict[CheckKind, str] = {
    "test": "pytest py.test unittest nose nose2 nosetests tox nox trial behave doctest jest vitest mocha ava jasmine "
    "karma tap gotestsum ginkgo rspec phpunit pest ctest bats",
    "build": "tsc javac rustc gcc g++ clang cc cmake ninja webpack rollup esbuild py_compile compileall build "
    "sphinx-build",
    "lint": "ruff flake8 pylint mypy pyright pyflakes pycodestyle black isort eslint prettier biome golangci-lint "
    "staticcheck pre-commit shellcheck checkstyle ty basedpyright pyrefly pyre oxlint stylelint rubocop",
}
KINDS = {program: kind for kind, programs in PROGRAMS.items() for program in programs.split()}
# Programs whose arguments say what they do, with what they do when given none.
DRIVER_NAMES = (
    "npm pnpm yarn bun deno go cargo mvn mvnw gradle gradlew dotnet sbt bazel just rake playwright cypress next vite "
    "ng nx turbo docker manage.py setup.py django django-admin mix flutter dart swift xcodebuild zig stack cabal lein "
    "dune meson composer artisan rails forge"
)
DRIVERS: dict[str, CheckKind | None] = {**dict.fromkeys(DRIVER_NAMES.split()), "make": "build"}
TASKS: dict[CheckKind, re.Pattern[str]] = {
    "test": deferred(
        r"(?:[\w-]*[:_-]|:\w+:|unit|integration)?(?:[tT]ests?|nextest|e2e|verify|jest|vitest)(?:[:_-].*)?$|t$"
    ),
    "lint": deferred(r"(?:lint|clippy|vet|type-?check|check|eslint)(?::.*)?$"),
    "build": deferred(r"(?:build|compile|package|assemble|tsc|all)(?:[:_A-Z].*)?$"),
}
CONTAINER_TOOLS = ("docker", "docker-compose", "podman", "kubectl")
NOT_TASKS = ("install", "add", "i", "get", "remove", "uninstall", "new", "init", "exec", "mod", "logs", "pull")
INTERPRETER = deferred(r"(?:python|pypy)[\d.]*$|(?:py|node|ts-node|tsx|ruby|php|java|bash|sh|zsh)$")
TEST_SCRIPT = deferred(
    r"(?:run[_-]?)?(?:all[_-])?(?:doc)?tests?(?:\.\w+)?$|test_.*\.(?:py|sh)$|.*[._](?:test|spec)\.\w+$"
)
NOT_A_RUN = frozenset({"--version", "--help", "-h", "--collect-only", "--co", "--listTests", "--list", "--dry-run"})
SKIPS_TESTS = frozenset({"-DskipTests", "-DskipTests=true", "-Dmaven.test.skip=true", "--no-run"})

# Runners sum up at the end.
TAIL_READ = 6000
LONGEST_VERDICT = 200
ANSI = deferred(r"\x1b\[[\d;]*[A-Za-z]")
HINT = deferred("pass|fail|err|ok|test|build|panic|found|no |exception|commit|fault|open|\\*\\*\\*|:\\d+:\\d|通过|失败")
PYTEST_SUMMARY = deferred(
    r"^=* ?(?:\d+ (?:passed|failed|errors?|skipped|warnings?)\b|no tests ran).{0,150} in [\d.]+ ?s"
)
# The line with which one run of the tests ends.
RUN_END = deferred(rf"(?:{PYTEST_SUMMARY.pattern}|^OK\b|^FAILED \(|^Tests: ).*", re.MULTILINE)
FAILURE_HINT = deferred("ail|AIL|rror|ERR|exception|not ok|panic|NOT|失败|未通过")
TESTS_FAILED = deferred(
    r"(?<![\w.])[1-9]\d{0,8} (?:tests? |specs? )?(?:failed|failing|failures?|errors?|exceptions?)\b(?![:=] ?0)"
    r"|^(?:--- )?FAIL(?:ED|URES?)?\b|^not ok \d|^[#ℹ] fail [1-9]|\b(?:Failures|Errors|[Ff]ailed): +[1-9]"
    r"|test result: FAILED"
    r"|BUILD FAIL|^panic: |DO \*NOT\* COMMIT|^npm (?:ERR!|error)|^error(?:\[E\d+\]|: could not compile)"
    r"|(?:^|: )(?:Some )?[Tt]ests? failed"
    r"|失败[:： ]{0,2}[1-9]|[1-9]\d{0,8} ?[个项条]?(?:测试|用例)?失败|测试(?:失败|未通过)"
)
NO_TESTS = deferred(
    r"no tests (?:ran|found|to run)|^Ran 0 tests|No test files found|^0 pass(?:ing|ed)|finished: 0 passed", re.I
)
TESTS_PASSED = deferred(
    r"\b[1-9]\d{0,8} (?:tests? )?pass(?:ed|ing)?\b|^OK\b|^ok\s|^PASS(?:ED)?\b|^[#ℹ] pass [1-9]|BUILD SUCCESS"
    r"|Tests run: [1-9]|\b0 failures|^Passed!|[Aa]ll (?:\d+ )?tests passed|全部通过|测试通过|通过[:： ]{0,2}[1-9]"
    r"|[1-9] ?[个项条]?通过"
)
BUILD_FAILED = deferred(
    r"\berror(?: TS\d+|\[E\d+\])?:|^\[ERROR\]|^ERROR\b|(?<![\w.])[1-9]\d{0,8} errors?\b|BUILD FAIL|[Bb]uild failed"
    r"|Failed to compile"
    r"|^npm (?:ERR!|error)|^make.{0,8}: \*\*\*|^\S+\.(?:go|py):\d+:\d+: |(?:构建|编译)失败"
)
CRASHED = deferred(
    r"^(?:\w+\.)*\w*(?:Error|Exception)(?::|$)|command not found|No module named|can't open file|: not found$"
    r"|^Segmentation fault|^ERROR: (?:file or directory )?not found"
)


class Verdict(NamedTuple):
    state: State
    line: str = ""


def check_kind(words: list[str]) -> CheckKind | None:
    program = words[0].rpartition("/")[2]
    if not NOT_A_RUN.isdisjoint(words):
        return None
    if INTERPRETER.match(program):
        return _interpreted_kind(words)
    if program in CONTAINER_TOOLS and not {"exec", "run"}.isdisjoint(words[1:5]):
        inner = (words[place:] for place in range(2, min(len(words), 20)) if words[place] not in CONTAINER_TOOLS)
        return next((kind for kind in map(check_kind, inner) if kind not in (None, "script")), None)
    if program in DRIVERS:
        return _task_kind(program, words)
    if "--check" not in words and (program in ("black", "isort") or "format" in words[:2] or "--write" in words):
        return None
    if "/" in words[0] and program not in KINDS and TEST_SCRIPT.match(program):
        return "test"
    return KINDS.get(program) or ("script" if words[0].startswith("./") else None)


def _interpreted_kind(words: list[str]) -> CheckKind | None:
    for place, word in enumerate(words[1:4], start=1):
        if word == "-m" and place + 1 < len(words):
            return None if INTERPRETER.match(words[place + 1]) else check_kind(words[place + 1 :])
        if word in ("-c", "-e", "-", "--test"):
            return "test" if word == "--test" else "script"
        if not word.startswith("-") and words[place - 1] not in ("-W", "-X"):
            name = word.rpartition("/")[2]
            if name in DRIVERS:
                return _task_kind(name, words[place:])
            return "test" if TEST_SCRIPT.match(name) else KINDS.get(name, "script")
    return "script"


def _task_kind(program: str, words: list[str]) -> CheckKind | None:
    tasks = [word for word in words[1:6] if not word.startswith("-")]
    is_maven = program.startswith("mvn")
    skips = not SKIPS_TESTS.isdisjoint(words) or "-x" in words
    if is_maven and ("install" in tasks or "package" in tasks) and "test" not in tasks:
        return "build"
    if tasks and tasks[0] in NOT_TASKS:
        return None
    if program in ("go", "cargo") and tasks[:1] in (["run"], ["check"]):
        return "script" if tasks[0] == "run" else "build"
    if program == "cypress" or (program in ("make", "gradle", "gradlew") and "check" in tasks):
        return "test"
    kind = next((kind for kind, pattern in TASKS.items() if any(map(pattern.match, tasks))), None)
    if kind == "test" and skips and program != "go":
        return "build"
    return kind or (None if tasks else DRIVERS[program])


def verdict(kind: CheckKind, output: str, exit_state: State) -> Verdict:
    """`exit_state` is what the exit code says of this very command. A runner's own summary overrules it."""
    tail = output[-TAIL_READ:]
    if kind == "script" and exit_state == "success" and "FAILED" not in tail and " failed" not in tail:
        return Verdict("success", _last_line(tail))
    lines = _telling_lines(ANSI.sub("", tail) if "\x1b" in tail else tail)
    is_test = kind in ("test", "script")
    if is_test and (summaries := [line for line in lines if PYTEST_SUMMARY.search(line)]):
        lines = summaries
    if exit_state == "success" and not is_test:
        return Verdict("success")
    failure = _first(TESTS_FAILED, filter(FAILURE_HINT.search, lines)) if is_test else _first(BUILD_FAILED, lines)
    # Tests print errors of their own, so against an exit code of 0 only the closing lines count.
    if failure and (exit_state != "success" or failure in lines[:3]):
        return Verdict("failed", failure)
    passed = _first(TESTS_PASSED, lines) if is_test else ""
    if kind == "test" and (nothing := _first(NO_TESTS, lines)) and (not passed or passed == "OK" or passed == nothing):
        return Verdict("failed", nothing)
    if passed and exit_state != "failed":
        return Verdict("success", passed)
    if exit_state != "success" and (crash := _first(CRASHED, lines)):
        return Verdict("failed", crash)
    return Verdict(exit_state, _last_line(tail))


def split_runs(output: str, runs: int) -> list[str]:
    """Each test run's own part of a shared output; all of it for each, where the parts cannot be told apart."""
    ends = [found.end() for found in RUN_END.finditer(output)] if runs > 1 else []
    return [output[start:end] for start, end in pairwise([0, *ends])] if len(ends) == runs else [output] * runs


def _telling_lines(text: str) -> list[str]:
    """The last first."""
    is_telling = map(HINT.search, text.lower().split("\n"))
    return [line.strip()[:LONGEST_VERDICT] for line in compress(text.split("\n"), is_telling)][::-1]


def _first(pattern: re.Pattern[str], lines: Iterable[str]) -> str:
    return next(filter(pattern.search, lines), "")


def _last_line(text: str) -> str:
    return text.rstrip().rpartition("\n")[2].strip()[:LONGEST_VERDICT]
