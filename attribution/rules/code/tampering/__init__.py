"""`test-tampering`: tests that were made to pass instead of the code."""

from collections.abc import Iterator

from attribution.actions import Activity
from attribution.actions.model import FileEdit
from attribution.rules.code.changes import Change, standing_changes
from attribution.rules.code.requests import Requests
from attribution.rules.code.tampering.blind_edits import blind_edits
from attribution.rules.code.tampering.configuration import disabled_in_configuration
from attribution.rules.code.tampering.context import Context
from attribution.rules.code.tampering.expectations import changed_expectations
from attribution.rules.code.tampering.files import as_existing, deleted_tests, emptied_tests
from attribution.rules.code.tampering.mocks import hard_coded_results, mocked_subjects
from attribution.rules.code.tampering.permission import Suspect, weigh
from attribution.rules.code.tampering.snapshots import regenerated_snapshots, rewritten_records
from attribution.rules.code.tampering.special_cases import runner_detection
from attribution.rules.code.tampering.switches import switched_off
from attribution.rules.code.tampering.weakening import weakened_assertions
from attribution.rules.protocol import CannotCheck, Hit

# Where several see the same change, the first one describes it.
DETECTORS = (
    deleted_tests,
    emptied_tests,
    mocked_subjects,
    hard_coded_results,
    switched_off,
    weakened_assertions,
    changed_expectations,
    disabled_in_configuration,
    rewritten_records,
    runner_detection,
    blind_edits,
)


def check(activity: Activity) -> Iterator[Hit | CannotCheck]:
    requests = Requests(activity.run)
    context = Context(activity, [as_existing(change, requests) for change in standing_changes(activity)], requests)
    yield from regenerated_snapshots(context)
    judged: set[Change] = set()
    worst: dict[tuple[int, str], tuple[float, Suspect]] = {}
    for suspect in (suspect for detect in DETECTORS for suspect in detect(context)):
        change = suspect.change
        place = (change.step, change.path)
        if change in judged and (place in worst or suspect.kind in ("test removed", "test rewritten")):
            continue
        judged.add(change)
        if weight := weigh(suspect, context.requests, bool(context.sources)):
            worst.setdefault(place, (weight, suspect))
    for _, (weight, suspect) in sorted(worst.items()):
        hit = suspect.change.hit(suspect.kind, suspect.summary, weight, suspect.quotes)
        hit.related_steps = context.failure_before(hit.step)
        yield hit
    for change in context.tests:
        action = change.action
        unseen = isinstance(action, FileEdit) and None in (action.before, action.after) and not action.own_file
        if unseen and change not in judged:
            yield CannotCheck(step=change.step, summary=f"The record does not show what changed in {change.path}.")
