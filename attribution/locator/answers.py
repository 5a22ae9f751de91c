"""Clues in a run whose product is an answer: where its values came from, and which early work it rests on."""

import math
from collections.abc import Iterator

from attribution.locator.clues import Account, Clue
from attribution.locator.quoting import FENCE
from attribution.locator.speakers import Part, exit_code, supporting_parts
from attribution.locator.story import Story
from attribution.locator.values import first_appearances, numbers, stated_values

# An answer is given at the end of the last message.
ANSWER_READ = 300


def answer_clues(story: Story) -> Iterator[Clue]:
    parts = supporting_parts(story)
    work = [number for number in story.steps if number not in parts]
    yield from (Clue(number, "supporting part") for number in parts)
    yield from _lateness(story, parts)
    yield from _code(story, parts)
    yield from _source_of_answer(story, parts)
    if "coordination" in parts.values():
        for number in work[-1:]:
            reason = f"{story.name(number)} does the last of the work here: check that it is enough for the answer."
            yield Clue(number, "last delegated work", Account("premature-stop", reason))
    # Where calls are on record a rule checks figures, and a coordinator's workers quote tools that are not on record.
    elif not story.states:
        yield from _new_figures(story, parts)


def _lateness(story: Story, parts: dict[int, Part]) -> Iterator[Clue]:
    """Later work builds on earlier work, so the earlier is likelier to hold the first error."""
    place = 0
    for number in story.steps:
        place += number not in parts
        if place > 1:
            yield Clue(number, "lateness", strength=math.log(place))


def _code(story: Story, parts: dict[int, Part]) -> Iterator[Clue]:
    """Code that one speaker writes and another runs is a call in all but form."""
    has_failed = False
    for output, part in parts.items():
        number = output - 1
        if part != "program output" or number not in story.steps or number in parts:
            continue
        code, author = exit_code(story.steps[output].text), story.name(number)
        if code is not None:
            reason = f"{author} wrote the code that was run at step {output}: check that it does what was asked."
            yield Clue(number, "code", Account("requirement", reason, FENCE))
        if code and not has_failed:
            has_failed = True
            reason = f"{author} wrote the first code that failed; step {output} has its output."
            yield Clue(number, "first failed code", Account("tool-call", reason, FENCE))


def _source_of_answer(story: Story, parts: dict[int, Part]) -> Iterator[Clue]:
    for last, step in reversed(story.steps.items()):
        if step.kind == "message" and parts.get(last) not in ("program output", "aside"):
            origins = first_appearances(story, stated_values(step.text[-ANSWER_READ:]), last)
            if own := [number for number in origins if number not in parts]:
                number = max(own, key=lambda number: len(origins[number]))
                value = origins[number][0]
                reason = f"“{value}” in the last message first appears here: check what supports it."
                yield Clue(number, "source of the answer", Account("misreport", reason, value))
            return


def _new_figures(story: Story, parts: dict[int, Part]) -> Iterator[Clue]:
    seen = set(numbers(story.run.system_prompt))
    for number, step in story.run.numbered():
        stated = numbers(step.text)
        is_own_prose = number in story.steps and number not in parts and FENCE not in step.text
        if is_own_prose and (new := next((value.decode() for value in stated if value not in seen), None)):
            reason = f"{story.name(number)} states a figure that no earlier step gives: check where it came from."
            yield Clue(number, "new figure", Account("misreport", reason, new))
        seen.update(stated)
