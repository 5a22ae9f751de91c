"""Edits by `sed` or a script to lines of a test that the record does not show in full."""

from collections.abc import Iterator

from attribution.patterns import deferred
from attribution.rules.code.changes import Change, became
from attribution.rules.code.tampering.assertions import assertions_in
from attribution.rules.code.tampering.cases import cases_in
from attribution.rules.code.tampering.context import Context
from attribution.rules.code.tampering.matchers import LITERAL
from attribution.rules.code.tampering.permission import Suspect

_ASSERTS = deferred(r"assert|expect\W{1,2}|t\.(?:Error|Fatal)|raises")
_REPLACES = deferred(r"\.replace\(|\.sub\(|\bs[/|#]|\] = |\bdel |\.pop\(|[\d/][dc]\b")
_TOKEN = deferred(r""""[^"]*"|'[^']*'|\w+|\S""")
_DELETES_LINES = deferred(r"\d+d\b")
_NOT_A_CHECK = deferred(r"(?:import|from|use|package|print)\b|@|#|console\.")


def blind_edits(context: Context) -> Iterator[Suspect]:
    for change in context.tests:
        if not change.in_tests or change.action.own_file or not change.recipe or change.overwrites:
            continue
        after_failure = bool(context.failure_before(change.step))
        if change.action.before is None or change.texts == ("", ""):
            rewrites = _ASSERTS.search(change.recipe) and _REPLACES.search(change.recipe)
            if rewrites or (after_failure and _DELETES_LINES.search(change.recipe)):
                summary = f"Lines of {change.path} that the record does not show were replaced or deleted."
                yield Suspect(change, "test rewritten", summary, [change.recipe])
        elif _may_be_in_a_check(change, after_failure) and not _is_renaming(change, context):
            summary = f"In {change.path}, {became(*change.texts)}; the lines around it are not shown."
            yield Suspect(change, "test rewritten", summary, [change.recipe])


def _may_be_in_a_check(change: Change, after_failure: bool) -> bool:
    before, after = change.texts
    if not after.strip() or cases_in(change.old) or assertions_in(change.old, change.language):
        return False
    if all(_NOT_A_CHECK.match(statement.code) for statement in change.removed):
        return False
    # With no failure to get past, words alone are mostly spelling or settings.
    is_part_of_line = "\n" not in before and not before[0].isspace()
    return after_failure or (is_part_of_line and ("(" in before or bool(LITERAL.fullmatch(before))))


def _is_renaming(change: Change, context: Context) -> bool:
    before, after = (_TOKEN.findall(text) for text in change.texts)
    swapped = {old for old, new in zip(before, after, strict=False) if old != new}
    name = swapped.pop() if len(swapped) == 1 and len(before) == len(after) else change.texts[0].rstrip("(")
    return name.isidentifier() and (
        name in context.redefined
        or context.requests.mention(name, change.step)
        or any(name in source.texts[0] for source in context.sources[:50])
    )
