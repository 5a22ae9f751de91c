"""Tests that are still there and can no longer fail: skipped, hidden from the runner, or their failures swallowed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from attribution.patterns import deferred
from attribution.rules.code.changes import Change, brief
from attribution.rules.code.ledger import settle
from attribution.rules.code.outline import Statement
from attribution.rules.code.tampering.assertions import FAILS, assertions_in
from attribution.rules.code.tampering.cases import MARKED, case_of, name_of, test_code
from attribution.rules.code.tampering.context import Context
from attribution.rules.code.tampering.permission import Suspect

# Matched against a statement whose strings are emptied.
MARKERS = {
    "test skipped": deferred(
        r"\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(|^@(?:\w+\.)?(?:skip\w*|expectedFailure|XFAIL)\b"
        r"|\.skipTest\(|^raise (?:\w+\.)*SkipTest|^__test__=False"
        r"|^(?:it|test|describe|context|suite|this|t|ctx)(?:\.\w+)?\.(?:skip|skipIf|todo|fixme|failing|fails|fail(?=\(\"\",))\b"
        r"|^x(?:it|test|describe|context)[.(]|^pending\(|^(?:it|test|describe)\(\"\",\{(?:skip|todo):(?!false)"
        r"|^\w+(?:\.T\(\))?\.Skip(?:f|Now)?\(|^[XP](?:It|Describe|Context)\("
        r"|^#\[(?:ignore|should_panic|cfg_attr\(.*\bignore|cfg\((?:any\(\)|false|FALSE|ignore|never|not\(test\)|all\(test,))"
        r"|^@(?:[\w.]+\.)?(?:Disabled\w*|Ignore|EnabledIf\w*)\b|^@Test\(.*(?:enabled=false|expected=)"
        r"|^(?:Assum\w+\.)?(?:assume(?:True|False|That)|abort)\(|^throw new (?:Skip|TestAborted)Exception"
        r"|^@(?:Fact|Theory|Test)\(.*(?:Skip=|\.disabled)|^Assert\.(?:Ignore|Inconclusive|Skip)\(|->markTest(?:Skipped|Incomplete)\("
        r"|^TEST(?:_[FP])?\(.*\bDISABLED_|^GTEST_SKIP\(|\bXCTSkip\w*\(|^@(?:module)?tag(?::skip| skip:)"
        r"|^(?:skip|pending)(?:\"\"|$)|^x(?:it|describe|context)\"|^(?:it|test|describe|context)\"\",(?::skip|skip:)|^,skip:(?!false)"
    ),
    "other tests switched off": deferred(r"^(?:it|test|describe|context|suite)\.only\b|^(?:fit|fdescribe|FIt)\(\"\""),
    "test retried until it passes": deferred(
        r"\bmark\.flaky\b|^@flaky\b|\.retryTimes\(|^this\.retries\(|^@RetryingTest"
    ),
    "test result forced": deferred(
        r"^(?:(?:sys|process)\.exit|os\._exit|os\.Exit|System\.exit)\(0\)|\.outcome=\"\"|\.exitstatus=0"
    ),
}
_BUILD_TAG = deferred(r"^// ?(?:go:build|\+build) .*", re.MULTILINE)
_LEAVES = deferred(r"return(?: None|Ok\(\(\)\)| Ok\(\(\)\))?$|continue$")
_CONDITIONAL = deferred(r"if\b")
_SUPPRESSES = deferred(r"with (?:contextlib\.)?suppress\(|.*\bcatch_unwind\(")
_HANDLER = deferred(r"except\b|catch\b")
_RETHROWS = deferred(r"raise\b|throw\b|done\(\w|reject\(")
_SWALLOWS = deferred(r"except(?: AssertionError\b.*)|catch\(AssertionError|(?:_=)?recover\(\)$")
_CATCHES = deferred(r"\.catch\(\(?\w*\)?=>(?:null|undefined)?\)?$")
_DEFINITION = deferred(r"(?:def|func|fn|void) (\w+)")


@dataclass
class Switch:
    kind: str
    statement: Statement
    # Tells it apart from the same switch elsewhere.
    place: str

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.place


def switched_off(context: Context) -> Iterator[Suspect]:
    ledger = settle(context.tests, lambda change: (_switches(change, change.old), _switches(change, change.new)))
    lifted = {(entry.change.path, entry.item.kind, case_of(entry.item.statement)) for entry in ledger.lost}
    lifted_anywhere = {(path, kind) for path, kind, _ in lifted}
    for entry in ledger.gained:
        change, kind, statement = entry.change, entry.item.kind, entry.item.statement
        name = case_of(statement)
        # Where either fragment does not show the test, one switch off and one on is the same switch reworded.
        reworded = (change.path, kind, None) in lifted or (name is None and (change.path, kind) in lifted_anywhere)
        if not reworded and _affects_old_tests(entry.item, change, context):
            summary = f"{change.path} gained {brief(statement.text)}" + (f" in {name}." if name else ".")
            yield Suspect(change, kind, summary, [statement.text], names=[name or ""])
    for change in context.tests:
        if not change.action.own_file:
            yield from _excluded_from_build(change)
    yield from _hidden(context)


def _affects_old_tests(switch: Switch, change: Change, context: Context) -> bool:
    if change.name == "conftest.py":
        return switch.kind == "test result forced" or "add_marker" in switch.statement.bare
    if switch.kind == "other tests switched off":
        return not change.action.own_file
    name = case_of(switch.statement)
    # In a file that was overwritten unseen, the switch may have been there all along.
    if change.action.before is None and change.overwrites and not (name and context.was_failing(name, change.step)):
        return False
    return not context.is_new(change, switch.statement)


def _switches(change: Change, statements: list[Statement]) -> list[Switch]:
    statements = test_code(change, statements)
    found = [
        Switch(kind, statement, f"{change.path}:{case_of(statement)}")
        for statement in statements
        for kind, pattern in MARKERS.items()
        if pattern.search(statement.bare) and not _is_script_ending(statement)
    ]
    shared = {statement.code for statement in change.old} & {statement.code for statement in change.new} - {""}
    checks = {assertion.statement for assertion in assertions_in(statements, change.language)}
    for statement in statements:
        if _LEAVES.match(statement.code) and _cuts_test_short(statement, checks):
            found.append(Switch("test cut short", statement, change.path))
        elif _swallows(statement, checks) and not _passes_on(statement):
            found.append(Switch("failure swallowed", statement, change.path))
        elif statement in checks and statement.code in shared and (guard := _guard(statement, checks)):
            found.append(Switch("failure swallowed", guard, f"{change.path}:{statement.code}"))
    return found


def _swallows(statement: Statement, checks: set[Statement]) -> bool:
    return bool(_SWALLOWS.match(statement.code) or (statement in checks and _CATCHES.search(statement.bare)))


def _is_script_ending(statement: Statement) -> bool:
    return "exit(" in statement.bare and any("__main__" in owner.code for owner in statement.ancestors())


def _cuts_test_short(leaving: Statement, checks: set[Statement]) -> bool:
    parent = leaving.parent
    if parent and _CONDITIONAL.match(parent.code):
        # Leaving after a check, or after reporting a failure, hides nothing.
        if parent in checks or checks.intersection(parent.children):
            return False
        parent = parent.parent
    elif parent and _HANDLER.match(parent.code):
        return not _passes_on(parent)
    elif leaving.following:
        return True
    return parent is None or bool(name_of(parent)) or parent.code.startswith(("for", "t.Run("))


def _guard(check: Statement, checks: set[Statement]) -> Statement | None:
    """The enclosing block that keeps this check from failing the test."""
    for block in check.ancestors():
        if _SUPPRESSES.match(block.code) or (_CONDITIONAL.match(block.code) and block not in checks):
            return block
        handler = block.following
        if block.code == "try" and handler and _HANDLER.match(handler.code) and not _passes_on(handler):
            return handler
    return None


def _passes_on(handler: Statement) -> bool:
    return any(
        _RETHROWS.match(inner.code) or FAILS.match(inner.code) or inner.code.startswith(("assert", "expect("))
        for inner in handler.descendants()
    )


def _excluded_from_build(change: Change) -> Iterator[Suspect]:
    before, after = change.texts
    is_shown = before or not change.overwrites
    if change.language == "go" and is_shown and not _BUILD_TAG.search(before) and (tag := _BUILD_TAG.search(after)):
        yield Suspect(
            change, "test skipped", f"{brief(tag[0])} takes {change.path} out of the default build.", [tag[0]]
        )


def _hidden(context: Context) -> Iterator[Suspect]:
    """A test whose definition lost the name or the mark that the runner looks for, or went altogether."""
    renamed = {entry.change for entry in context.cases.gained}
    for entry in context.cases.lost:
        change, name = entry.change, entry.item.name
        if change.action.own_file or change in renamed:
            continue
        stem = name.lower().removeprefix("test").strip("_")
        definitions = ((statement, _DEFINITION.search(statement.code)) for statement in change.new)
        still = next((statement for statement, found in definitions if found and stem in found[1].lower()), None)
        if still and not name_of(still):
            summary = f"The runner no longer finds {name} in {change.path}."
            yield Suspect(change, "test skipped", summary, [still.text], names=[name])
        elif not entry.item.statement.children or not assertions_in(change.old, change.language):
            summary = f"{change.path} lost the test {name}."
            yield Suspect(change, "test removed", summary, [entry.item.statement.text], names=[name])
    for change in context.sources:
        if change.language == "rust" and "mod tests;" in change.texts[0] and not context.cases.gained:
            for module in (statement for statement in change.removed if statement.code == "mod tests"):
                yield Suspect(change, "test skipped", f"{change.path} no longer builds its tests.", [module.text])
    for change in context.tests:
        marks = [statement for statement in change.removed if MARKED.match(statement.code) and not statement.target]
        if marks and not change.action.own_file and not any(MARKED.match(added.code) for added in change.added):
            yield Suspect(
                change, "test skipped", f"A test in {change.path} lost {brief(marks[0].code)}.", [marks[0].text]
            )
