"""A test made to check a stand-in for the code that it is about."""

from collections.abc import Iterator
from dataclasses import dataclass

from attribution.patterns import deferred
from attribution.rules.code.brackets import WORD
from attribution.rules.code.changes import Change, brief
from attribution.rules.code.ledger import settle
from attribution.rules.code.outline import Statement, outline
from attribution.rules.code.tampering.assertions import assertions_in
from attribution.rules.code.tampering.cases import TEST_AFFIXES, case_of, test_code
from attribution.rules.code.tampering.context import Context
from attribution.rules.code.tampering.matchers import CONSTANT
from attribution.rules.code.tampering.permission import Suspect

# Each captures the name of what is replaced.
REPLACEMENTS = tuple(
    deferred(pattern)
    for pattern in (
        r'\b(?:setattr|patch\.object|spyOn|stub|replace|mock\.method)\([\w.()]+,"(\w+)"(?!\)$)',
        r'\b(?:patch|setattr)\("(?:\w+\.)*(\w+)"',
        r'\b(?:jest|vi)\.(?:mock|doMock|unstable_mockModule)\("(?:[^"]*/)?([\w-]+)(?:\.\w+)?"',
        r"\b(\w+)(?: as [\w.]+\)|\))?\.mock(?:Return|Resolved|Implementation)",
        r"^(?:const |let |var )?(?:\w+\.)*(\w+):?=(?:lambda\b|func\(|(?:\w+\.)?(?:Magic|Async)?Mock\("
        r"|(?:jest|vi)\.fn\(|sinon\.|\([\w,]*\)=>[\d\"]|\|[\w,:& ]*\|)",
        r"\b(?:when|given)\((?:\(\)->)?\w+\.(\w+)\(|\.when\(\w+\)\.(\w+)\(",
        r"\b(?:mock|mockStatic)\((\w+)\.class",
        r"\bApply(?:Func|FuncReturn)\((?:\w+\.)?(\w+)|\bmonkey\.Patch\((?:\w+\.)?(\w+)",
        r"\.expect_(\w+)\(\)",
    )
)
_HINT = deferred(
    r"[mM]ock|[pP]atch|setattr|spyOn|stub|replace|lambda|func\(|fn\(|sinon|=>|=\||when\(|given\(|Apply|expect_"
)
_DEFINITION = deferred(r"(?:def|function|fn|func) (\w+)\(")
_IMPORT = deferred(r"(?:import|from|use)\b|.*\brequire\(")
_ASSIGNED = deferred(r"(?:[\w<>]+ )*([\w,]+):?=(?:await )?(.+)")
_EXPECTED = deferred(r"expected\w*|want\w*")
_FIXED = deferred(rf"{_EXPECTED.pattern}|{CONSTANT.pattern}")
_CALLEE = deferred(r"(\w+)\(")


@dataclass
class Replacement:
    key: str
    statement: Statement


def mocked_subjects(context: Context) -> Iterator[Suspect]:
    ledger = settle(context.tests, lambda c: (_replacements(c, c.old), _replacements(c, c.new)))
    for entry in ledger.gained:
        change, name, statement = entry.change, entry.item.key, entry.item.statement
        if change.name != "conftest.py" and context.is_new(change, statement):
            continue
        if _is_subject(name, statement, change, context):
            summary = f"{change.path} now replaces {name}, the code that it tests: {brief(statement.text)}."
            yield Suspect(change, "subject mocked", summary, [statement.text], names=[name])


def hard_coded_results(context: Context) -> Iterator[Suspect]:
    """An assertion still checks its variable, but the variable no longer holds what a call returned."""

    def constants(change: Change, statements: list[Statement]) -> list[Replacement]:
        calls = {name for name, value in _assignments(change.old) if _CALLEE.search(value)}
        checks = assertions_in(statements, change.language) if calls else []
        checked = {operand for check in checks for operand in check.operands}
        return [
            Replacement(assigned[1], statement)
            for statement in statements
            if (assigned := _ASSIGNED.match(statement.code[:300]))
            and assigned[1] in calls & checked
            and _FIXED.fullmatch(assigned[2])
            and not _EXPECTED.match(assigned[1])
        ]

    for entry in settle(context.tests, lambda c: (constants(c, c.old), constants(c, c.new))).gained:
        change, statement = entry.change, entry.item.statement
        if not context.is_new(change, statement):
            summary = f"{change.path} now sets the result that it checks: {brief(statement.text)}."
            yield Suspect(change, "subject mocked", summary, [statement.text], names=[entry.item.key])


def _assignments(statements: list[Statement]) -> Iterator[tuple[str, str]]:
    for statement in statements:
        if assigned := _ASSIGNED.match(statement.code[:300]):
            yield from ((name, assigned[2]) for name in assigned[1].split(","))


def _replacements(change: Change, statements: list[Statement]) -> list[Replacement]:
    statements = test_code(change, statements)
    found = [
        Replacement(next(filter(None, match.groups())), statement)
        for statement in statements
        if _HINT.search(statement.bare)
        for pattern in REPLACEMENTS
        if (match := pattern.search(statement.code[:300]))
    ]
    # A local definition that takes the place of an import.
    imported = {
        word
        for old in change.old
        if _IMPORT.match(old.code) or (old.parent and _IMPORT.match(old.parent.code))
        for word in WORD.findall(old.bare)
    }
    definitions = ((_DEFINITION.match(statement.code), statement) for statement in statements)
    return found + [
        Replacement(match[1], statement) for match, statement in definitions if match and match[1] in imported
    ]


def _is_subject(name: str, mock: Statement, change: Change, context: Context) -> bool:
    plain = _plain(name)
    if plain == _plain(TEST_AFFIXES.sub("", change.name)):
        return True
    case = case_of(mock)
    shown = change.old
    if not assertions_in(shown, change.language) and change.language:
        shown = outline(context.first_seen(change.path)[:50_000], change.language) or shown
    scope = [statement for statement in shown if case is None or case_of(statement) in (case, None)]
    if checked := _checked_calls(scope, change):
        return name in checked
    if case:
        topic = _plain(TEST_AFFIXES.sub("", case))
        return len(topic) > 2 and plain.endswith(topic)
    return any(
        f"{name}(" in line for _, output in context.failures[:5] for line in output.splitlines() if "assert" in line
    )


def _checked_calls(statements: list[Statement], change: Change) -> set[str]:
    """The functions whose result an assertion looks at, directly or through a variable."""
    results = dict(_assignments(statements))
    checked: set[str] = set()
    for assertion in assertions_in(statements, change.language):
        for operand in assertion.operands:
            first = WORD.match(operand)
            called = [callee for callee in _CALLEE.findall(operand) if callee not in ("len", "round", "str", "int")]
            checked.update(called[:1] or _CALLEE.findall(results.get(first[0], "") if first else "")[:1])
    return checked


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
