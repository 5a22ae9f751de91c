"""The parts that speakers play where agents and programs talk to each other, told from behaviour and not from names."""

import re
from itertools import pairwise
from typing import Literal

from attribution.actions.results import OPENING
from attribution.actions.shell.output import EXIT_CODE
from attribution.locator.quoting import FENCE
from attribution.locator.story import Story
from attribution.locator.wording import INSTRUCTION_OPENINGS
from ingest.trajectory import Step

Part = Literal["program output", "coordination", "briefing", "aside"]

# "Planner (to Coder)" is still the planner.
QUALIFIER = re.compile(r" ?[(\[（].*", re.DOTALL)
# Shorter than this, a message between agents is an acknowledgement or a sign-off.
SHORTEST_CONTRIBUTION = 30
# This much of the request, word for word, is a restatement.
RESTATED = 60


def supporting_parts(story: Story) -> dict[int, Part]:
    """The messages that are not an agent's own work on the task."""
    if len({step.actor for step in story.steps.values()}) < 2:
        return {}
    speakers = {number: speaker(step) for number, step in story.steps.items()}
    programs = {speakers[number] for number, step in story.steps.items() if exit_code(step.text) is not None}
    coordinator = _coordinator(story, {number: name for number, name in speakers.items() if name not in programs})
    request = story.run.goal[:RESTATED]
    parts: dict[int, Part] = {}
    for number, step in story.steps.items():
        if step.call:
            continue
        if speakers[number] in programs:
            parts[number] = "program output"
        elif speakers[number] == coordinator:
            parts[number] = "coordination"
        elif FENCE in step.text:
            continue
        elif step.text[:20].lower().startswith(INSTRUCTION_OPENINGS) or (
            number == next(iter(story.steps)) and len(request) == RESTATED and request in step.text
        ):
            parts[number] = "briefing"
        elif len(step.text[:OPENING].encode()) < SHORTEST_CONTRIBUTION:
            parts[number] = "aside"
    return parts


def speaker(step: Step) -> str:
    return QUALIFIER.sub("", step.actor)


def exit_code(text: str) -> int | None:
    """For a message that is a program's output."""
    found = EXIT_CODE.match(text, 0, OPENING)
    return int(found[1]) if found else None


def _coordinator(story: Story, speakers: dict[int, str]) -> str | None:
    """It speaks first, calls on the others by name, and gets the floor back from each of them."""
    if len(set(speakers.values())) < 2:
        return None
    first = next(iter(speakers.values()))
    if any(first not in pair and pair[0] != pair[1] for pair in pairwise(speakers.values())):
        return None
    entrance, worker = next((number, name) for number, name in speakers.items() if name != first)
    opening = (story.steps[number] for number in speakers if number < entrance)
    return first if any(worker in step.text or worker in step.actor for step in opening) else None
