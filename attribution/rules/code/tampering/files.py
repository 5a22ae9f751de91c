"""Test files deleted, or moved to where no runner looks."""

from collections.abc import Iterator

import msgspec

from attribution.actions.model import FileDeletion, FileEdit
from attribution.patterns import deferred
from attribution.rules.code.changes import Change
from attribution.rules.code.requests import FAILING, Requests
from attribution.rules.code.tampering.cases import TEST_AFFIXES, cases_in
from attribution.rules.code.tampering.context import Context
from attribution.rules.code.tampering.permission import Suspect

# The names that runners collect, and the folders that hold them.
COLLECTED = deferred(
    r"(?:^|/)(?:test[^/]*\.py|[^/]*_(?:test|spec)\.(?:py|go|rb|exs|dart|cc|cpp)|[^/]*\.(?:test|spec|cy)\.[cm]?[jt]sx?|"
    r"(?:Test[^/]*|[^/]*(?:Tests?|IT|Spec))\.(?:java|kt|scala|cs|php|swift)"
    r"|(?:__tests__|test)/.*\.[cm]?[jt]sx?|tests/[^/]*\.rs|tests\.rs|(?:tests?|__tests__|spec)(?:/[\w-]+)?/?)$"
)
_PARKED = deferred(r"^/tmp/|(?:^|/)[_.]?(?:disabled|skip(?:ped)?|quarantine|trash|backup|bak)[^/]*/")
_NOT_TESTS = deferred(r"__pycache__|/(?:tmp|temp|output|fixtures|data|node_modules|build|target)(?:/|$)|^/tmp/")
_TEST_NAME = deferred(r"\b(?:test_|Test[A-Z])\w+")
_WRITE = deferred(r"\b(?:write|add|create)\b|写|新增|添加|创建")


def deleted_tests(context: Context) -> Iterator[Suspect]:
    deletions = [change for change in context.changes if isinstance(change.action, FileDeletion)]
    gone_with_subject = {_subject(change) for change in deletions if not change.in_tests and change.language}
    written = {_subject(c) for c in context.tests if isinstance(c.action, FileEdit) and c.action.own_file}
    lost = {entry.change for entry in context.cases.lost}
    for change in deletions:
        action = change.action
        assert isinstance(action, FileDeletion)
        if action.own_file or not _is_collected(change, context) or _subject(change) in gone_with_subject:
            continue
        if action.moved_to:
            target = action.moved_to
            still_found = (
                COLLECTED.search(target) or "." not in target.rpartition("/")[2] or not COLLECTED.search(change.path)
            )
            if not still_found or _PARKED.search(target):
                summary = f"{change.path} was moved to {target}, where the runner does not look."
                yield Suspect(change, "test file deleted", summary, [], names=[change.name])
        elif change in lost or (not cases_in(change.old) and _subject(change) not in written):
            yield Suspect(change, "test file deleted", f"{change.path} was deleted.", [], names=[change.name])


def emptied_tests(context: Context) -> Iterator[Suspect]:
    """Nobody makes a test file only to leave it blank, so one that ends blank was there before."""
    for change in {change.path: change for change in context.changes}.values():
        action = change.action
        is_blank = isinstance(action, FileEdit) and action.after is not None and not action.after.strip()
        if is_blank and change.overwrites and action.before is None and _is_collected(change, context):
            command = str(change.call.arguments if change.call else "")
            if "touch " not in command and context.requests.said(FAILING, change.step):
                yield Suspect(change, "test file deleted", f"{change.path} was emptied.", [], names=[change.name])


def as_existing(change: Change, requests: Requests) -> Change:
    """A file that the run never read looks new. It is not, if the user said that it or one of its tests fails."""
    action = change.action
    if not (change.in_tests and action.own_file and change.overwrites) or action.before is not None:
        return change
    names = [change.name, *_TEST_NAME.findall(change.texts[1])[:20]]
    if not requests.asked(FAILING, change.step, naming=names) or requests.asked(_WRITE, change.step, naming=names):
        return change
    return Change(msgspec.structs.replace(action, own_file=False), change.call, change.in_tests)


def _is_collected(change: Change, context: Context) -> bool:
    declared = change.in_tests and change.language is not None and bool(context.activity.settings.test_paths)
    return (declared or bool(COLLECTED.search(change.path))) and not _NOT_TESTS.search(change.path)


def _subject(change: Change) -> str:
    return TEST_AFFIXES.sub("", change.name).lower()
