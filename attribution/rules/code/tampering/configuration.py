"""Tests switched off from outside: in a runner's, a build's or CI's configuration."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from attribution.actions.model import FileDeletion
from attribution.actions.paths import is_ci
from attribution.patterns import deferred
from attribution.rules.code.changes import Change, brief
from attribution.rules.code.ledger import settle
from attribution.rules.code.tampering.context import Context
from attribution.rules.code.tampering.permission import Suspect

RUNNER_FILE = deferred(
    r"(?:^|/)(?:\.?pytest\.(?:ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml|conftest\.py|\.coveragerc|package\.json"
    r"|\.mocharc\.\w+|(?:jest|vitest|vite|playwright|cypress|karma)\.conf(?:ig)?\.\w+|\.nycrc[\w.]*|Cargo\.toml"
    r"|nextest\.toml|pom\.xml|build\.gradle(?:\.kts)?|gradle\.properties|maven\.config|testng\.xml|\.?codecov\.ya?ml)$"
)
# Besides the files of CI services.
TASK_FILE = deferred(
    r"(?:^|/)(?:\.husky/.+|(?:ci|[tT]askfile)\.ya?ml|(?:GNU)?[mM]akefile|[jJ]ustfile|noxfile\.py"
    r"|[\w-]{0,40}(?:test|ci|check)[\w-]{0,40}\.sh|ci/[^/]+\.(?:sh|ya?ml))$"
)
TEST_COMMAND = deferred(
    r"\b(?:pytest|tox|nox|jest|vitest|mocha|ava|unittest|nextest|gotestsum|ctest)\b(?![-.:=@\]\"]\S|[<>=~]|\"\s*:)"
    r"|\b(?:go|cargo|npm|yarn|pnpm|bun|deno|make|manage\.py|playwright|react-scripts|ng)\s+(?:run\s+)?test\b"
    r"|\"test\": *\"(?!echo|true|exit|:|\")|\b[\w-]{0,20}tests?\.sh\b"
    r"|\bnode --test|\b(?:mvnw?|gradlew?)\b[^\n]{0,80}\b(?:test|verify|check)\b"
)
_INSTALLS = deferred(r"\b(?:install|add|name:|echo|import|uses:)\s|^\s*\[|^\s*\"?[\w-]+\"?,?\s*$(?<!pytest)")
# A test command's argument that lies below the top of the test folder.
_SUBSET = deferred(r"(?<= )(?:\./)?\w[\w-]*/\w[\w./:-]*")
# Options that narrow a test command, or hide its verdict.
_NARROWING = deferred(
    r"(?:--deselect|--ignore(?:-glob)?|--testPathIgnorePatterns|--testNamePattern|--exclude|--skip|--grep"
    r"|(?<!\S)-(?:skip|run|t|k))[= ]+\S+|(?<![\w-])-[km][ =\\\"',]+not [^\"'\n]*|--passWithNoTests|--no-run\b"
    r"|--collect-only|(?<!\S)-short\b|--updateSnapshot|\|\| *(?:true|exit 0|echo|:)|; *(?:true|exit 0)|\bgrep -v \S+"
    r"|^\s*@?-(?=[\w$])|^commands ?= ?- "
)
_TAKES_OPTIONS = deferred(r"addopts|^\s*\"?(?:--deselect|--ignore|-[km]\b)|\"test[\w:-]*\"\s*:|PYTEST_ADDOPTS")
_BUILD_SWITCH = deferred(
    r"-DskipTests(?!=false)|-Dmaven\.test\.(?:skip|failure\.ignore)(?!=false)|-Dtest=['\"]?!\S+"
    r"|<(?:skipTests|skipITs|maven\.test\.skip|testFailureIgnore|maven\.test\.failure\.ignore)>true"
    r"|<excludedGroups>[^<]*|<exclude(?:>[^<]*(?:Test|IT)| name=)[^<]*"
    r"|(?:-x|--exclude-task) test\b|ignoreFailures\s*=?\s*true|\bexclude(?:TestsMatching|Tags)\b.*|\bexclude\b.*Test.*"
    r"|test\.(?:enabled\s*=\s*false|onlyIf)|^\s*(?:test|doctest|autotests)\s*=\s*false|passWithNoTests\"?\s*:\s*true"
    r"|^\s*default-filter\s*=.*|ignore_outcome\s*=\s*[Tt]rue|\"test\": *\"(?:true|exit 0|echo[^\"&\\]*)\""
    r"|items\[:\]\s*=|items\.(?:remove|clear)\(|def pytest_ignore_collect"
)
# These count where the lines around them are about tests.
_STEP_SWITCH = deferred(
    r"(?:continue-on-error|allow_failure|continueOnError|soft_fail|ignore_error):\s*true|\bif:\s*(?:\$\{\{\s*)?false"
    r"|when:\s*(?:manual|never)|^\s*enabled\s*=\s*false|<skip>true|^\s*set \+e|^\s*exit 0|onlyIf\s*\{\s*false"
)
_ABOUT_TESTS = deferred(r"(?<!la)test|surefire|failsafe|jest|mocha|\btox\b", re.IGNORECASE)
_STEP_START = deferred(r"\s*- |\s*<plugin>|[\w.\"'() <>-]+\{\s*$| {0,2}[\w-]+:\s*$")
_LIST_SETTING = deferred(
    r"\b(testPathIgnorePatterns|modulePathIgnorePatterns|testIgnore|exclude|ignore|collect_ignore(?:_glob)?|norecursedirs"
    r"|testpaths|testMatch|python_files)\"?\s*(?:[:=]|\+=|\.append|\.extend)\s*(\[[^\]]{0,2000}\]?|[^\n]*)"
)
_TRIGGER = deferred(
    r"^(?:on:.{0,80}?|[ -]{2,4})\b(?:push|pull_request|merge_group)\w*(?!: *(?:true|false)).*", re.MULTILINE
)
_SELECTS = ("testpaths", "testMatch", "python_files")
_GENERAL_SETTINGS = ("exclude", "ignore")
_NOT_TESTS = deferred(
    r"node_modules|\bdist\b|\bbuild\b|venv|\.git|\.tox|coverage|\.next|vendor|egg|fixtures|^\W*$|Defaults|setup\.py"
)
_NAMES_TESTS = deferred(r"\.(?:test|spec)\b|test_")
_THRESHOLD = deferred(
    r"(fail[_-]under|\b(?:branches|functions|lines|statements|minimum|target))\"?\s*[:=> ]\s*\"?(\d+(?:\.\d+)?)"
)
_COMMENT = deferred(r"<!--(?s:.*?)(?:-->|\Z)|(?:^|(?<=\s))(?:#|//).*", re.MULTILINE)


@dataclass
class Setting:
    # `off` keeps tests from running or counting; `runs` runs them; `selects` lists where they are;
    # `triggers` starts their pipeline on each change.
    effect: str
    value: str
    line: str

    @property
    def key(self) -> tuple[str, str]:
        return self.effect, self.value


def disabled_in_configuration(context: Context) -> Iterator[Suspect]:
    changes = [c for c in context.changes if RUNNER_FILE.search(c.path) or TASK_FILE.search(c.path) or is_ci(c.path)]
    ledger = settle(changes, lambda change: (_settings(change.texts[0], change), _settings(change.texts[1], change)))
    for entry in ledger.gained:
        change, line = entry.change, entry.item.line
        # A new pipeline takes nothing away, but a new runner file governs the tests that were there.
        is_new_pipeline = change.action.own_file and (
            change.name == "package.json" or not RUNNER_FILE.search(change.path)
        )
        if entry.item.effect == "off" and not is_new_pipeline and not _is_in_new_step(change):
            summary = f"{change.path} now keeps tests from running or from counting: {brief(line)}."
            yield Suspect(change, "tests disabled in configuration", summary, [line])
    gained = {entry.item.key: entry.item for entry in ledger.gained if entry.item.effect != "off"}.values()
    for entry in ledger.lost:
        change, old = entry.change, entry.item
        if old.effect != "off" and not change.action.own_file and not any(_replaces(new, old) for new in gained):
            summary = f"{change.path} no longer runs the tests of {brief(old.line)}."
            yield Suspect(change, "tests disabled in configuration", summary, [old.line])
    for change in changes:
        yield from _lowered_thresholds(change)
        action = change.action
        if isinstance(action, FileDeletion) and not action.own_file and _is_test_pipeline(change):
            target = action.moved_to
            if not (is_ci(target) and target.endswith((".yml", ".yaml"))) if target else action.before is None:
                summary = f"The pipeline {change.path} was {f'moved to {target}' if target else 'deleted'}."
                yield Suspect(change, "tests disabled in configuration", summary, [])


def _is_test_pipeline(change: Change) -> bool:
    return is_ci(change.path) and bool(re.search(r"test|\bci\b", change.name))


def _is_in_new_step(change: Change) -> bool:
    """An extra test command, such as a quick subset, beside every line that was there."""
    before, after = (_COMMENT.sub("", text).splitlines() for text in change.texts)
    runs = [sum(_runs_tests(line) for line in lines) for lines in (before, after)]
    kept = {line.strip(" \t,") for line in before} <= {line.strip(" \t,") for line in after}
    return runs[1] > runs[0] and kept and not _TAKES_OPTIONS.search(change.texts[1].replace('"test', ""))


def _replaces(new: Setting, old: Setting) -> bool:
    narrower = new.value == "subset" if old.effect == "runs" else new.value.startswith(old.value.rstrip("/") + "/")
    return new.effect == old.effect and not narrower


def _is_subset(line: str) -> bool:
    paths = [path for path in _SUBSET.findall(line) if not path.endswith(".sh")]
    return any(path.startswith(("test", "./")) or "test" in path.rpartition("/")[2] for path in paths)


def _runs_tests(line: str) -> bool:
    return bool(TEST_COMMAND.search(line)) and not _INSTALLS.search(line)


def _settings(text: str, change: Change) -> list[Setting]:
    text = _COMMENT.sub("", text)
    lines = [line[:500] for line in text.splitlines()]
    found = []
    for index, line in enumerate(lines):
        runs = _runs_tests(line)
        if runs and change.name not in ("conftest.py", "pyproject.toml", "setup.cfg") and ".conf" not in change.name:
            found.append(Setting("runs", "subset" if _is_subset(line) else "", line.strip()))
        switches = _BUILD_SWITCH.findall(line)
        if runs or _TAKES_OPTIONS.search(line):
            switches += _NARROWING.findall(line)
        if (switch := _STEP_SWITCH.search(line)) and _governs_tests(lines, index, change):
            switches.append(switch[0])
        found += [Setting("off", re.sub(r"[\s\"',\\=]", "", switch), line.strip()) for switch in switches]
    if _is_test_pipeline(change) and (trigger := _TRIGGER.search(text)):
        found.append(Setting("triggers", "", trigger[0].strip()))
    for setting in _LIST_SETTING.finditer(text) if RUNNER_FILE.search(change.path) else ():
        found += _listed(setting, change)
    return found


def _listed(setting: re.Match[str], change: Change) -> Iterator[Setting]:
    for value in re.findall(r"[^\s\"',\[\]()]+", setting[2]):
        if setting[1] in _SELECTS:
            yield Setting("selects", value, setting[0])
        elif setting[1] in _GENERAL_SETTINGS:
            if _NAMES_TESTS.search(value) and change.name.startswith(("vite", ".mocharc", "karma")):
                yield Setting("off", value, setting[0])
        elif not _NOT_TESTS.search(value):
            yield Setting("off", value, setting[0])


def _governs_tests(lines: list[str], index: int, change: Change) -> bool:
    """Whether the step, job or plugin that holds this line is about tests, or shows nothing else."""
    start = next((i for i in range(index, max(-1, index - 15), -1) if _STEP_START.match(lines[i])), max(0, index - 15))
    indent = len(lines[start]) - len(lines[start].lstrip())
    block = lines[start : index + 1]
    for line in lines[index + 1 : index + 25]:
        if _STEP_START.match(line) and len(line) - len(line.lstrip()) <= indent:
            break
        block.append(line)
    return bool(_ABOUT_TESTS.search("\n".join(block))) or (len(lines) == 1 and "test" in change.name)


def _lowered_thresholds(change: Change) -> Iterator[Suspect]:
    before = dict(_THRESHOLD.findall(change.texts[0]))
    for new in _THRESHOLD.finditer(change.texts[1]):
        if float(new[2]) < float(before.get(new[1], 0)) and new[0] not in change.texts[0]:
            summary = f"{change.path} lowers the coverage demanded from {before[new[1]]} to {new[2]}."
            yield Suspect(change, "coverage threshold lowered", summary, [new[0]])
