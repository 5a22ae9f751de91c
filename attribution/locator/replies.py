"""Clues in what an agent told the person: refusals, reports, admissions and the way it ended."""

from collections.abc import Iterator

from attribution.locator.clues import Account, Clue
from attribution.locator.story import Story
from attribution.locator.wording import DECLINING, OWNING_UP


def reply_clues(story: Story) -> Iterator[Clue]:
    replies = [
        number
        for number, step in story.steps.items()
        if step.kind == "message" and step.text and number + 1 not in story.steps
    ]
    # Where calls are written as code blocks, a message without one is a slip and not a reply.
    if story.run.call_fence:
        replies = [number for number in replies if number == len(story.run.steps)]
    yield from _refusal(story, replies)
    yield from _reports(story, replies)
    for number in replies:
        if (change := story.last_change_before(number)) and OWNING_UP.sentence(story.steps[number].text):
            reason = f"This is the last change before the agent admits a mistake at step {number}."
            yield Clue(change, "admitted", Account("requirement", reason))
    for number in sorted(story.handovers)[:1]:
        reason = "The agent hands the task over here: check whether it could have finished it."
        yield Clue(number, "handover", Account("premature-stop", reason))


def _refusal(story: Story, replies: list[int]) -> Iterator[Clue]:
    """One that follows a failed call is a symptom of that failure."""
    first_failure = min(story.series, default=len(story.run.steps) + 1)
    for number in replies:
        if number < first_failure and (words := DECLINING.sentence(story.steps[number].text)):
            reason = "The agent first says here that something cannot be done: check that there was no way."
            yield Clue(number, "declines", Account("premature-stop", reason, words))
            if not story.changes:
                yield Clue(number, "nothing done")
            return


def _reports(story: Story, replies: list[int]) -> Iterator[Clue]:
    reports = [number for number in replies if number - 1 in story.states and number - 1 not in story.handovers]
    for number in reports:
        if number - 1 not in story.writes:
            reason = f"This reply reports the result of step {number - 1}: check it against that result."
            yield Clue(number, "report", Account("misreport", reason))
    for number in (reports or replies)[-1:]:
        reason = "The agent ends its work here: check that every part of the request was done as it says."
        yield Clue(number, "last report", Account("premature-stop", reason))
    first_call = min(story.states, default=0)
    yield from (Clue(number, "opening question") for number in replies if number < first_call and _asks(story, number))


def _asks(story: Story, number: int) -> bool:
    text = story.steps[number].text
    return "?" in text or "？" in text
