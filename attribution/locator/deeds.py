"""Clues in what the agents did with their tools: failed calls, writes and edits."""

import math
from collections.abc import Iterator

from attribution.actions.model import FileEdit
from attribution.locator.clues import Account, Clue
from attribution.locator.story import REFUSED, Story
from attribution.locator.values import argument_values, proposal

# Each needs a look at the messages before it.
MOST_PROPOSALS = 20
EDIT_READ = 20_000


def failure_clues(story: Story) -> Iterator[Clue]:
    last_success = {call.name: number for number, call in story.run.calls() if story.states[number] == "success"}
    for number, series in story.series.items():
        if number != series[0]:
            yield Clue(number, "repeated failure")
            continue
        tool = story.tool(number)
        has_recovered = last_success.get(tool, 0) > number
        # Commands and file tools fail now and then in any healthy run.
        if number in story.business or not has_recovered:
            how = "was blocked" if story.states[number] == "blocked" else "failed"
            repeats = f", the first of {len(series)} in a row" if len(series) > 1 else ""
            reason = f"This call to {tool} {how}{repeats}: check its arguments, and that it was the right call."
            yield Clue(number, "failed call", Account("tool-call", reason, story.result(number)))
            if has_recovered:
                yield Clue(number, "recovered")


def write_clues(story: Story) -> Iterator[Clue]:
    for place, (number, write) in enumerate(story.writes.items(), start=1):
        if write.state not in REFUSED:
            which = "the run's first change" if number == story.changes[0] else "a change"
            reason = f"{write.tool} makes {which}: check each argument against what was asked and what is allowed."
            yield Clue(number, "write", Account("requirement", reason))
        yield Clue(number, "later change", strength=math.log(place))
        if place <= MOST_PROPOSALS and (proposed := proposal(story, number)):
            reason = f"This proposes what {write.tool} was given at step {number}: check it against what was asked."
            yield Clue(proposed.step, "proposal", Account("requirement", reason, proposed.value))
        earlier = story.last_change_before(number)
        if write.state in REFUSED and earlier in story.writes and _share_a_subject(story, earlier, number):
            reason = f"After this change, {write.tool} failed on the same record at step {number}: check their order."
            yield Clue(earlier, "blocks a later write", Account("process", reason))


def _share_a_subject(story: Story, one: int, other: int) -> bool:
    """By convention, the first argument names the record."""
    calls = [call for number in (one, other) if (call := story.steps[number].call)]
    first, second = (next(argument_values(call.arguments), None) for call in calls)
    return first is not None and first == second


def edit_clues(story: Story) -> Iterator[Clue]:
    paths: set[str] = set()
    for place, (number, edit) in enumerate(story.edits.items(), start=1):
        is_first = edit.path not in paths
        if edit.reverted:
            reason = f"This edit to {edit.path} was undone later: check whether the approach went wrong here."
            yield Clue(number, "undone edit", Account("requirement", reason, changed_line(edit)))
            continue
        paths.add(edit.path)
        which = "the first lasting edit" if is_first else "a further edit"
        reason = f"This is {which} to {edit.path}: check that it covers every case that the request affects."
        yield Clue(number, "edit", Account("incomplete-change", reason, changed_line(edit)))
        yield Clue(number, "later change", strength=math.log(place))
    yield from _unmended_edit(story)


def _unmended_edit(story: Story) -> Iterator[Clue]:
    """The edit after which a check began to fail, and was never seen to pass again."""
    passed: set[str] = set()
    failing_since: dict[str, int] = {}
    for number, check in story.checks.items():
        if check.state == "success":
            passed.add(check.command)
            failing_since.pop(check.command, None)
        elif check.state == "failed" and story.last_change_before(number + 1):
            failing_since.setdefault(check.command, number)
    final = max(story.checks, default=0)
    for command, number in failing_since.items():
        change = story.last_change_before(number + 1)
        if change in story.edits and (command in passed or command == story.checks[final].command):
            edit, check = story.edits[change], story.checks[number]
            reason = f"After this edit to {edit.path}, the {check.kind} at step {number} failed and never passed again."
            yield Clue(change, "unmended edit", Account("incomplete-change", reason, changed_line(edit)))
            return


def changed_line(edit: FileEdit) -> str:
    """The longest line that the edit brought in."""
    before = set((edit.before or "")[:EDIT_READ].split("\n"))
    lines = (edit.after or "")[:EDIT_READ].split("\n")
    return max((line.strip() for line in lines if line not in before), key=len, default=edit.recipe)
