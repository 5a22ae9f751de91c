"""Following a figure, an id or a name back to the step where it first appeared."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from attribution.locator.story import Story
from ingest.trajectory import Step

# These bound the work, which is one pass over the run for each value.
MOST_VALUES = 8
MOST_ARGUMENTS = 40
TEXT_READ = 20_000
LONGEST_VALUE = 60
# How many steps before a write its proposal may stand.
PROPOSAL_REACH = 12

FIGURE = re.compile(r"(?<![\w.])(?=[\w-]{0,30}\d)\w(?:[\w-]|[.,:]\d){1,40}", re.ASCII)
# Capitals in the middle of a sentence.
NAME = re.compile(r"(?<=[a-z,:] )[\"'*]{0,3}([A-Z][\w'-]{2,30}(?: [A-Z][\w'-]{1,30}){0,3})")
QUOTED = re.compile(r"[《「“]([^》」”\n]{2,30})[》」”]")
WORD_CHARACTER = re.compile(r"\w", re.ASCII)
# Splitting bytes is several times quicker than a pattern.
ONLY_DIGITS = bytes(byte if byte in b"0123456789" else ord(" ") for byte in range(256))


class Proposal(NamedTuple):
    step: int
    # The first of the write's values that it names.
    value: str


def numbers(text: str) -> list[bytes]:
    """Runs of two digits or more. Single digits mostly number the items of a list."""
    return [digits for digits in text[:TEXT_READ].encode().translate(ONLY_DIGITS).split() if len(digits) > 1]


def figures(text: str) -> list[str]:
    """Numbers of two digits or more, and ids."""
    return list(dict.fromkeys(FIGURE.findall(text)))


def stated_values(text: str) -> list[str]:
    return list(dict.fromkeys([*figures(text), *QUOTED.findall(text), *NAME.findall(text)]))


def argument_values(arguments: Any) -> Iterator[str]:
    pending = [arguments]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += reversed(list(islice(value.values() if isinstance(value, dict) else value, MOST_ARGUMENTS)))
        elif isinstance(value, str):
            yield value
        elif isinstance(value, int | float) and not isinstance(value, bool):
            yield str(value).removesuffix(".0")


def position(value: str, text: str) -> int:
    """Where the value stands on its own, not inside a longer word or number; -1 if nowhere."""
    start = text.find(value, 0, TEXT_READ)
    while start >= 0 and (
        WORD_CHARACTER.match(text, start + len(value)) or (start and WORD_CHARACTER.match(text, start - 1))
    ):
        start = text.find(value, start + len(value), TEXT_READ)
    return start


def first_appearances(story: Story, values: Iterable[str], before: int) -> dict[int, list[str]]:
    """The agents' steps that brought each value into the run. What the person or the prompt gave has no such step."""
    given = f"{story.run.goal[:TEXT_READ]}\n{story.run.system_prompt[:TEXT_READ]}"
    pending = list(islice((value for value in values if position(value, given) < 0), MOST_VALUES))
    origins: dict[int, list[str]] = {}
    for number, step in enumerate(story.run.steps[: before - 1], start=1):
        if not pending:
            break
        text = _content(step)
        if found := [value for value in pending if value in text and position(value, text) >= 0]:
            pending = [value for value in pending if value not in found]
            if number in story.steps:
                origins[number] = found
    return origins


def proposal(story: Story, write: int) -> Proposal | None:
    """The earliest of the messages that name the most of a write's values."""
    call = story.steps[write].call
    given = islice(argument_values(call.arguments if call else None), MOST_ARGUMENTS)
    values = [value for value in dict.fromkeys(given) if 1 < len(value) <= LONGEST_VALUE]
    best: Proposal | None = None
    most = 0
    for number in range(max(write - PROPOSAL_REACH, story.last_change_before(write) or 0) + 1, write):
        if (step := story.steps.get(number)) and step.text:
            named = [value for value in values if value in step.text and position(value, step.text) >= 0]
            if len(named) > most:
                best, most = Proposal(number, min(named, key=step.text.find)), len(named)
    # One value alone is usually just the id of the thing under discussion.
    return best if most >= min(2, len(values)) else None


def _content(step: Step) -> str:
    if not step.call:
        return step.text[:TEXT_READ]
    given = "\n".join(value[:TEXT_READ] for value in islice(argument_values(step.call.arguments), MOST_ARGUMENTS))
    return f"{given}\n{(step.call.result or '')[:TEXT_READ]}"
