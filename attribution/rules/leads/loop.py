"""The agent does the same thing again and again, and gets the same answer."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator

from attribution.actions import Activity, paths
from attribution.actions.debugging import only_debugs
from attribution.actions.model import BusinessCall, Check, FileDeletion, FileEdit
from attribution.patterns import deferred
from attribution.rules.leads.quoting import QUOTE_LENGTH, quote_call, signature
from attribution.rules.protocol import Hit, Rule
from ingest.trajectory import PERSON, Step

REPEATS = 3
# With changes in between, a repeat is an attempt, and it takes more of them to make a loop.
FRUITLESS_ATTEMPTS = 5
UNDOINGS = 2
REWRITES = 5
SHORTEST_MESSAGE = 40
MOST_RELATED = 10
POLLING = deferred(r"sleep|wait|poll|status|output|stdin|scroll|page_?down|next|screenshot|snapshot", re.IGNORECASE)


def check(activity: Activity) -> Iterator[Hit]:
    changes = {
        action.step
        for action in activity.actions
        if action.state == "success"
        and (
            isinstance(action, FileEdit | FileDeletion)
            or (isinstance(action, BusinessCall) and action.effect != "read")
        )
    }
    unchanged: dict[Hashable, list[int]] = {}
    failures: dict[Hashable, list[int]] = defaultdict(list)
    loops: list[tuple[list[int], bool]] = []
    for number, step in activity.run.numbered():
        key = _key(step)
        if step.actor == PERSON or (number in changes and key not in unchanged):
            unchanged = {}
        if key is None:
            continue
        (repeats := unchanged.setdefault(key, [])).append(number)
        if len(repeats) == REPEATS and not (step.call and POLLING.search(quote_call(step.call)[:60])):
            loops.append((repeats, False))
            failures.pop(key, None)
        elif len(repeats) == 1 and activity.states.get(number) == "failed":
            failures[key].append(number)
    loops += [(steps, True) for steps in failures.values() if len(steps) >= FRUITLESS_ATTEMPTS]
    for steps, has_changes in sorted(loops):
        yield _hit(activity.run.step(steps[1]), steps, has_changes)
    yield from _rework(activity)


def _rework(activity: Activity) -> Iterator[Hit]:
    """Changing the same code again and again is a loop too, though no two calls are alike."""
    edits = [edit for edit in activity.of(FileEdit) if edit.state == "success" and not edit.own_file]
    edits = [edit for edit in edits if not paths.is_test(edit.path, activity.settings) and not paths.is_docs(edit.path)]
    edits = [edit for edit in edits if not only_debugs(edit)]
    undone = [edit for edit in edits if edit.reverted_at]
    steps_by_path: dict[str, dict[int, FileEdit]] = defaultdict(dict)
    for edit in edits:
        steps_by_path[edit.path].setdefault(edit.step, edit)
    busiest = max(steps_by_path.values(), key=len, default={})
    if len(undoings := {edit.reverted_at for edit in undone}) >= UNDOINGS:
        first, summary = undone[0], f"The agent took its changes back {len(undoings)} times, starting with this one."
        yield Hit(step=first.step, summary=summary, evidence=first.path, weight=0.25, kind="changes taken back")
    elif len(busiest) >= REWRITES and activity.of(Check):
        first, *later = busiest.values()
        yield Hit(
            step=first.step,
            summary=f"The agent came back to {first.path} {len(later)} times after this edit.",
            evidence=first.path,
            weight=0.1,
            kind="one file reworked",
            related_steps=[edit.step for edit in later[:MOST_RELATED]],
        )


def _key(step: Step) -> Hashable:
    if step.actor == PERSON:
        return None
    if step.call:
        return (*signature(step.call), step.call.result) if step.call.result is not None else None
    return (step.actor, step.text) if step.kind == "message" and len(step.text) >= SHORTEST_MESSAGE else None


def _hit(step: Step, steps: list[int], has_changes: bool) -> Hit:
    if has_changes:
        summary, kind = (
            f"The same call failed in the same way after each of {len(steps)} attempts.",
            "fruitless attempts",
        )
    elif step.call:
        summary, kind = f"The same call got the same result {len(steps)} times, with nothing changed.", "same call"
    else:
        summary, kind = f"The agent said the same thing {len(steps)} times.", "same message"
    return Hit(
        step=steps[1],
        summary=summary,
        evidence=quote_call(step.call) if step.call else step.text[:QUOTE_LENGTH],
        weight=0.25 if has_changes or len(steps) == REPEATS else 0.45,
        kind=kind,
        related_steps=[steps[0], *steps[2:MOST_RELATED]],
    )


RULE = Rule("loop", 1, "execution-anomaly", "The agent repeats itself and gets nowhere.", check)
