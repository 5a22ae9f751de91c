"""What a step is like, in a few short strings with no ids, amounts or quotes."""

import re
from itertools import islice
from pathlib import PurePosixPath
from zlib import crc32

from attribution.actions import Activity
from attribution.actions.model import Action, Check, Command, FileEdit
from attribution.findings import Finding
from attribution.locator.ranking import Inquiry
from attribution.locator.speakers import speaker
from attribution.locator.story import REFUSED
from attribution.locator.values import argument_values
from attribution.locator.wording import HAN_PAIR
from ingest.trajectory import Step

# How much each sort of feature counts in a comparison. Steps are compared only if their `is` features agree.
IMPORTANCE = {"is": 2, "finding": 6, "state": 3, "sign": 3, "after": 2, "before": 2, "word": 1, "task": 1, "error": 1}
MOST_WORDS = 12
TEXT_READ = 600
LONGEST_FEATURE = 80
# Few enough that a bucket stands for many words.
BUCKETS = 4096

NUMBERED = re.compile(r"[^\W_]*\d[^\W_]*")


def describe(activity: Activity, findings: list[Finding], step: int) -> list[str]:
    """The features to store with a confirmed first error. A step that no agent took has none."""
    return describe_steps(Inquiry(activity, findings), [step]).get(step, [])


def describe_steps(inquiry: Inquiry, numbers: list[int]) -> dict[int, list[str]]:
    story = inquiry.story
    actions = {action.step: action for action in inquiry.activity.actions}
    task = _buckets("task", story.run.goal)
    described = {}
    for number in filter(story.steps.__contains__, numbers):
        step, state = story.steps[number], story.states.get(number)
        features = {f"is:{_subject(step, story.edits.get(number) or actions.get(number))}"}
        features |= {f"finding:{found.rule} {found.kind}" for found in inquiry.findings if found.step == number}
        features |= {f"sign:{sign}" for sign, clue in inquiry.clues.get(number, {}).items() if clue.account}
        for side, neighbour in (("after", number - 1), ("before", number + 1)):
            if neighbour in story.steps and neighbour in story.states:
                features.add(f"{side}:{story.tool(neighbour)} {story.states[neighbour]}")
        if state in (*REFUSED, "partial"):
            features.add(f"state:{state}")
        masked = {NUMBERED.sub("#", feature)[:LONGEST_FEATURE] for feature in features}
        errors = _buckets("error", story.result(number)) if state in REFUSED else []
        described[number] = [*sorted(masked), *errors, *_buckets("word", _own_words(step)), *task]
    return described


def _subject(step: Step, action: Action | None) -> str:
    """One shell tool does many things, so what it did is part of what it is."""
    if not step.call:
        return f"{step.kind} by {speaker(step)}"
    match action:
        case FileEdit():
            return f"edit of {PurePosixPath(action.path).suffix}"
        case Check():
            return action.kind
        case Command(words=[program, *_]):
            return f"{step.call.name} {PurePosixPath(program).name}"
    return f"{step.call.name} {type(action).__name__}" if action else step.call.name


def _own_words(step: Step) -> str:
    if not step.call:
        return step.text
    return " ".join(value[:TEXT_READ] for value in islice(argument_values(step.call.arguments), MOST_WORDS))


def _buckets(sort: str, text: str) -> list[str]:
    """A min-hash sample of the plain words. Capitalised words are often names, and are left out."""
    text = text[:TEXT_READ]
    words = (word.strip(".,:;!?\"'") for word in text.split())
    plain = [word for word in words if len(word) > 3 and word.isascii() and word.isalpha() and word.islower()]
    buckets = {crc32(word.encode()) % BUCKETS for word in (*plain, *HAN_PAIR.findall(text))}
    return [f"{sort}:{bucket:x}" for bucket in sorted(buckets)[:MOST_WORDS]]
