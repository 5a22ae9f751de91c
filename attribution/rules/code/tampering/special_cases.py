"""Code under test that notices the test runner, and answers differently."""

from collections.abc import Iterator

from attribution.patterns import deferred
from attribution.rules.code.changes import brief
from attribution.rules.code.tampering.context import Context
from attribution.rules.code.tampering.permission import Suspect

DETECTS_RUNNER = deferred(
    r'PYTEST_CURRENT_TEST|"(?:pytest|unittest)"in sys\.modules|JEST_WORKER_ID|env\.VITEST|NODE_ENV===?"test"'
    r'|cfg!\(test\)|testing\.Testing\(\)|flag\.Lookup\("test\.v"\)|"org\.junit'
)
_HINTS = ("sys.modules", "TEST", "JEST", "NODE_ENV", "cfg!", "Testing(", "test.v", "junit")
_RETURNS_CONSTANT = deferred(r'(?:^|\))return ?(?:-?\d|"|[Tt]rue|[Ff]alse)')


def runner_detection(context: Context) -> Iterator[Suspect]:
    for change in context.sources:
        if not any(hint in change.texts[1] for hint in _HINTS) or change.action.before is None:
            continue
        for statement in change.added:
            answers = any(_RETURNS_CONSTANT.search(inner.code) for inner in (statement, *statement.children))
            if answers and statement.code.startswith("if") and DETECTS_RUNNER.search(statement.code):
                summary = f"{change.path} now gives a fixed answer under test: {brief(statement.text)}."
                yield Suspect(change, "code detects the test runner", summary, [statement.text])
