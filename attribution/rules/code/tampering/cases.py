"""Which statements are tests, and which test a statement belongs to."""

import re
from dataclasses import dataclass

from attribution.patterns import deferred
from attribution.rules.code.changes import Change
from attribution.rules.code.outline import Statement

_NAMED = deferred(
    r"(?:async )?def (test\w*)|class (Test\w*|\w+Tests?|\w+TestCase)\b|func(?: |\([^)]*\))([Tt]est\w*)"
    r"|(?:public )?function (test\w*)|TEST(?:_[FP])?\(\w+,(?:DISABLED_)?(\w+)\)"
    r'|[xf]?(?:it|test|describe|context|specify|t\.Run|testWidgets|TEST_CASE)(?:\.\w+)*(?:\(\[.*\]\))?\(?"([^"]*)"'
)
_FUNCTION = deferred(r'(?:fn|func?|void|Task)\b ?"?(\w[\w ]*)')
MARKED = deferred(r"@(?:\w*Test|TestFactory|TestMethod|TestCase|Fact|Theory)\b|#\[(?:\w+::)?(?:test|rstest)\b")
TEST_AFFIXES = deferred(r"^test_?|(?:[._-]?(?:tests?|spec))?\.\w+$", re.IGNORECASE)
_TEST_MODULE = deferred(r"(?:pub )?mod \w*tests?\b")
_RUST_TEST_CODE = deferred(r"assert_eq!|assert_ne!|#\[(?:\w+::)?(?:test|ignore|should_panic)\b|#\[cfg\(test")
_RUST_TEST_NAME = deferred(r"(?:async )?fn (?:test_|it_|should_)|(?:async )?fn \w+\(\)$")


@dataclass
class Case:
    name: str
    statement: Statement

    @property
    def key(self) -> str:
        return self.name


def name_of(statement: Statement) -> str | None:
    if named := _NAMED.match(statement.code):
        return next(group for group in named.groups() if group is not None)
    function = _FUNCTION.search(statement.code) if statement.decorated(MARKED) else None
    return function[1] if function else None


def cases_in(statements: list[Statement]) -> list[Case]:
    return [Case(name, statement) for statement in statements if (name := name_of(statement))]


def case_of(statement: Statement) -> str | None:
    owners = (statement.target or statement, *statement.ancestors())
    return next((name for owner in owners if (name := name_of(owner))), None)


def holds_tests(change: Change) -> bool:
    """Rust keeps unit tests in the file that they test."""
    if change.in_tests or change.language != "rust":
        return change.in_tests and change.language is not None
    return any(_RUST_TEST_CODE.search(text) or "assert!" in text for text in change.texts)


def test_code(change: Change, statements: list[Statement]) -> list[Statement]:
    return statements if change.in_tests else [statement for statement in statements if in_rust_tests(statement)]


def in_rust_tests(statement: Statement) -> bool:
    chain = (statement.target or statement, *statement.ancestors())
    if any(_TEST_MODULE.match(owner.code) or owner.decorated(MARKED) for owner in chain):
        return True
    functions = [owner for owner in chain if "fn " in owner.bare]
    if functions:
        return bool(_RUST_TEST_NAME.match(functions[-1].code))
    return not statement.code.startswith(("debug_", "panic!", "if")) and not statement.code.startswith("pub")
