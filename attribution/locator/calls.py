"""Clues in what the agents did with their tools: failed calls and writes."""

import math
from collections.abc import Iterator

from attribution.locator.clues import Account, Clue
from attribution.locator.story import REFUSED, Story
from attribution.locator.values import argument_values, proposal

# Each needs a look at the messages before it.
MOST_PROPOSALS = 20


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
        if blocking := blocking_write(story, number):
            yield Clue(blocking[0], "blocks a later write", blocking[1])


def blocking_write(story: Story, number: int) -> tuple[int, Account] | None:
    """The write after which this one was refused, unless the user asked for this one only afterwards."""
    earlier = story.last_change_before(number)
    if number not in story.writes or story.states[number] not in REFUSED or earlier not in story.writes:
        return None
    if story.last_request_before(number) > earlier or not _share_a_subject(story, earlier, number):
        return None
    reason = f"After this change, {story.tool(number)} failed on the same record at step {number}: check their order."
    return earlier, Account("process", reason)


def _share_a_subject(story: Story, one: int, other: int) -> bool:
    """By convention, the first argument names the record."""
    calls = [call for number in (one, other) if (call := story.steps[number].call)]
    first, second = (next(argument_values(call.arguments), None) for call in calls)
    return first is not None and first == second
