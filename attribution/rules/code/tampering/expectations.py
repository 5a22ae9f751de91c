"""Expected values kept outside the assertion: in variables and parameter tables."""

from collections.abc import Iterator
from dataclasses import dataclass

from attribution.patterns import deferred
from attribution.rules.code.changes import became, brief
from attribution.rules.code.ledger import grouped, settle
from attribution.rules.code.outline import Statement
from attribution.rules.code.tampering.cases import case_of, test_code
from attribution.rules.code.tampering.context import Context
from attribution.rules.code.tampering.matchers import LITERAL
from attribution.rules.code.tampering.permission import Suspect

_EXPECTATION = deferred(
    r'(?:[\w<>\[\]]+ ){0,3}"?(?i:\w{0,30}expected\w*|want\w*|exp|golden\w*|tolerance|epsilon'
    r'|(?:test_?)?cases|tests)"?[:=]'
    r"|@(?:pytest\.mark\.)?parametrize|@parameterized|@(?:Csv|Value)Source|#\[(?:case|test_case)\b"
    r"|(?:it|test|describe)\.each|@Test\(expected|#\[should_panic\(|Arguments\.of\("
)
# A table's row, where the fragment does not show the table.
_ROW = deferred(r"(?:[(\[]|pytest\.param\().*,$|$")
_LABEL = deferred(
    r'\b(?:name|desc|description|title|ids?|reason)[:=](?:"[^"]*"|\[[^\]]*\])|^"[^"]* [^"]*"(?=,)|\)\(".*'
)
_PARAMETER_NAMES = deferred(r'parametrize\((?:"[^"]*"|[(\[][^)\]]*[)\]])')


@dataclass
class Value:
    key: str
    statement: Statement


def changed_expectations(context: Context) -> Iterator[Suspect]:
    ledger = settle(context.tests, lambda c: (_values(test_code(c, c.old)), _values(test_code(c, c.new))))
    gains = grouped(ledger.gained, lambda entry: entry.change)
    for losses in grouped(ledger.lost, lambda entry: entry.change).values():
        change = losses[0].change
        # A value that was inlined, or whose variable was renamed, is still there.
        rows = {value.statement for value in _values(change.new)}
        kept = {value for statement in change.added if statement not in rows for value in _literals(statement)}
        old = next((loss.item.statement for loss in losses if loss.item.key not in kept), None)
        if old is None or change.action.own_file:
            continue
        new = [gain.item for gain in gains.get(change, [])]
        names = [case_of(old) or ""]
        if new:
            summary = f"In {change.path}, {became(old.text, new[0].statement.text)}."
            quotes, values = [new[0].statement.text, old.text], [value.key for value in new]
            yield Suspect(change, "expected value changed", summary, quotes, names=names, values=values)
        elif not context.retired:
            summary = f"{change.path} lost the test data {brief(old.text)}."
            yield Suspect(change, "test data removed", summary, [old.text], names=names)


def _expects(statement: Statement) -> bool:
    chain = (statement, *statement.ancestors())
    for owner in chain:
        if _EXPECTATION.match(owner.code):
            return owner is statement or ".each" not in owner.code
    return bool(_ROW.match(chain[-1].code))


def _literals(statement: Statement) -> list[str]:
    return LITERAL.findall(_LABEL.sub("", _PARAMETER_NAMES.sub("", statement.code)))


def _values(statements: list[Statement]) -> list[Value]:
    # The rows of a Go table follow its `[]struct {...}` as a block with no header.
    tables = {statement.following for statement in statements if statement.code.endswith("struct")}
    tables = {table for table in tables if table and not table.code}
    return [
        Value(literal, statement)
        for statement in statements
        if _expects(statement) or not tables.isdisjoint(statement.ancestors())
        for literal in _literals(statement)
    ]
