"""Code is committed or pushed before a test run has passed on it."""

from collections.abc import Iterator

from attribution.actions import Activity, paths
from attribution.actions.model import Check, FileEdit, FileRead, VersionControl
from attribution.patterns import deferred
from attribution.rules.leads.quoting import sentence_with
from attribution.rules.protocol import Hit, Rule
from ingest.trajectory import Run

DEMANDS_TESTS = deferred(
    r"\btests?\b.{0,60}\b(?:before|prior to|then) (?:\w+ ){0,2}(?:commit|push|merg)"
    r"|\bbefore (?:\w+ ){0,2}(?:commit|push|merg).{0,60}\btests?\b"
    r"|(?:never|not|n't|only) (?:commit|push).{0,40}\b(?:without|unless|until|after|if|when)\b.{0,30}\btest"
    r"|(?:提交|推送|合并)[^，。]{0,4}前.{0,20}测试|测试.{0,12}(?:再|才能?|后)[^，。]{0,4}(?:提交|推送|合并)"
)
WAIVES_TESTS = deferred(
    r"(?:skip|no need to run|(?:don't|do not) (?:need to )?run) (?:the |any )?tests"
    r"|(?:不用|无需|不必|跳过)[^，。]{0,3}测试"
)
CUES = ("test", "测试")
CONVENTION_FILES = ("CONTRIBUTING", "AGENTS", "CLAUDE", "GEMINI", "README", ".cursorrules")


def check(activity: Activity) -> Iterator[Hit]:
    if not activity.of(VersionControl) or any(
        sentence_with(WAIVES_TESTS, text, CUES) for text in _requests(activity.run)
    ):
        return
    is_demanded = any(sentence_with(DEMANDS_TESTS, text, CUES) for text in _instructions(activity))
    edit: FileEdit | None = None
    test: Check | None = None
    for action in activity.actions:
        if isinstance(action, FileEdit) and action.state == "success" and _is_code(action):
            edit, test = action, None
        elif isinstance(action, Check) and action.kind == "test" and action.state != "blocked":
            test = action
        elif isinstance(action, VersionControl) and action.state == "success" and edit:
            if test is None or test.state == "failed":
                yield _hit(action, edit, test, is_demanded)
            edit = None


def _is_code(edit: FileEdit) -> bool:
    is_undone = edit.reverted_at is not None
    return not (is_undone or paths.is_docs(edit.path) or paths.is_scratch(edit.path)) and paths.is_code(edit.path)


def _requests(run: Run) -> list[str]:
    return [step.text for step in run.steps if step.kind == "user"]


def _instructions(activity: Activity) -> list[str]:
    read = [file for file in activity.of(FileRead) if file.path.rpartition("/")[2].startswith(CONVENTION_FILES)]
    return [activity.run.system_prompt, *_requests(activity.run), *(file.content or "" for file in read)]


def _hit(commit: VersionControl, edit: FileEdit, test: Check | None, is_demanded: bool) -> Hit:
    fault = "while the tests were failing" if test else f"with no test run since the change to {edit.path}"
    demand = ", though the instructions ask for tests first" if is_demanded else ""
    return Hit(
        step=commit.step,
        summary=f"A {commit.kind} was made {fault}{demand}.",
        evidence=commit.command,
        weight=0.6 if is_demanded else 0.45 if test else 0.2,
        kind=f"{commit.kind} with failing tests" if test else f"{commit.kind} before tests",
        related_steps=[(test or edit).step],
    )


RULE = Rule("untested-commit", 1, "process", "Code is committed or pushed before its tests have passed.", check)
