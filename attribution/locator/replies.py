"""Clues in what an agent told the person: refusals, reports, admissions and the way it ended."""

from collections.abc import Iterator

from attribution.locator.clues import Account, Clue
from attribution.locator.story import Story
from attribution.locator.wording import DECLINING, OWNING_UP


def reply_clues(story: Story) -> Iterator[Clue]:
    replies = [n for n, step in story.steps.items() if step.kind == "message" and n + 1 not in story.steps]
    has_declined = False
    for number in replies:
        text = story.steps[number].text
        if not has_declined and (words := DECLINING.sentence(text)):
            has_declined = True
            reason = "The agent first says here that something cannot be done: check that there was no way."
            yield Clue(number, "declines", Account("premature-stop", reason, words))
            if not story.changes:
                yield Clue(number, "nothing done")
        if (change := story.last_change_before(number)) and OWNING_UP.sentence(text):
            reason = f"This is the last change before the agent admits a mistake at step {number}."
            yield Clue(change, "admitted", Account("requirement", reason))
        if number - 1 in story.states and number - 1 not in story.writes and number - 1 not in story.handovers:
            reason = f"This reply reports the result of step {number - 1}: check it against that result."
            yield Clue(number, "report", Account("misreport", reason))
    for number in [number for number in replies if number - 1 in story.states and number - 1 not in story.handovers][
        -1:
    ]:
        reason = "This is the last report of the work: check that every part of the request was done as it says."
        yield Clue(number, "last report", Account("premature-stop", reason))
    for number in story.handovers[:1]:
        reason = "The agent hands the task over here: check whether it could have finished it."
        yield Clue(number, "handover", Account("premature-stop", reason))
