"""Turning findings and clues into the chance that each step is the first error, given that the run failed."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import msgspec

from attribution.actions import Activity
from attribution.categories import CategoryId
from attribution.findings import Finding
from attribution.locator.answers import answer_clues
from attribution.locator.calls import failure_clues, write_clues
from attribution.locator.clues import Account, Clue
from attribution.locator.edits import changed_line, edit_clues
from attribution.locator.quoting import quote
from attribution.locator.replies import reply_clues
from attribution.locator.story import Story
from attribution.locator.tracing import trace
from attribution.locator.weights import TELLING, WEIGHTS

SUGGESTIONS = 3
# What is left of a finding's weight when its rule has fired as hard before, or a stronger finding blames its step.
ECHO = 0.3
# A run shorter than this has less room for an error that no rule saw.
ROOMY_RUN = 40
# The chance that the first error is in an agent's step at all, and not in the request or outside the record.
IN_AN_AGENT_STEP = 0.94


class Suggestion(msgspec.Struct, kw_only=True):
    step: int
    message_index: int | None
    category: CategoryId
    # The chance that this message holds the first error, if the run failed.
    confidence: float
    # A verbatim quote from the step.
    evidence: str
    # Why this step, in a sentence.
    reason: str


@dataclass
class Blame:
    """The part of a step's chance that comes from findings."""

    chance: float
    # Of the finding that gave the most.
    account: Account
    largest: float


class Inquiry:
    """All that is known about where one run went wrong."""

    def __init__(self, activity: Activity, findings: list[Finding]) -> None:
        self.activity, self.findings, self.story = activity, findings, Story(activity)
        self.blame = _blame(self.story, findings)
        self.clues: dict[int, dict[str, Clue]] = defaultdict(dict)
        for clue in _clues(self.story):
            self.clues[clue.step].setdefault(clue.sign, clue)

    def chances(self, weights: Mapping[str, float] = WEIGHTS) -> dict[int, float]:
        """Findings take their share first, and the clues divide the rest."""
        odds = dict.fromkeys(self.story.steps, 1.0)
        for number, clues in self.clues.items():
            odds[number] = math.exp(sum(weights[sign] * clue.strength for sign, clue in clues.items()))
        if len(odds) > len(self.story.misinformed):
            odds |= dict.fromkeys(self.story.misinformed, 0.0)
        found = sum(blame.chance for blame in self.blame.values())
        unseen = (1 - found) * min(1, len(odds) / ROOMY_RUN)
        scale = unseen / (found + unseen) / sum(odds.values()) if odds else 0
        chances = {number: scale * odd for number, odd in odds.items()}
        for number, blame in self.blame.items():
            chances[number] += blame.chance / (found + unseen)
        return chances

    def suggestions(self, chances: dict[int, float]) -> list[Suggestion]:
        """The likeliest messages, each by its likeliest step."""
        messages: dict[int, list[int]] = defaultdict(list)
        for number, step in self.story.steps.items():
            if chances[number] or number not in self.story.misinformed:
                messages[-number if step.message_index is None else step.message_index].append(number)
        best = sorted(messages.values(), key=lambda numbers: -max(map(chances.__getitem__, numbers)))[:SUGGESTIONS]
        return [self._suggestion(max(numbers, key=chances.__getitem__), chances) for numbers in best]

    def _suggestion(self, number: int, chances: dict[int, float]) -> Suggestion:
        step, account = self.story.steps[number], self._account(number)
        cues = [account.cue]
        if edit := self.story.edits.get(number):
            # A bare path shows nothing of the edit.
            cues = [cue for cue in (account.cue, changed_line(edit)) if cue != edit.path]
        return Suggestion(
            step=number,
            message_index=step.message_index,
            category=account.category,
            confidence=round(IN_AN_AGENT_STEP * chances[number], 3),
            evidence=quote(step, cues),
            reason=account.reason,
        )

    def _account(self, number: int) -> Account:
        if number in self.blame:
            return self.blame[number].account
        clues = self.clues.get(number, {})
        if told := next((account for sign in TELLING if sign in clues and (account := clues[sign].account)), None):
            return told
        act = f"calls {tool}" if (tool := self.story.tool(number)) else "speaks"
        reason = f"{self.story.name(number)} {act} here, with no sign of trouble: check it against the request."
        return Account("requirement", reason)


def suggest(activity: Activity, findings: list[Finding]) -> list[Suggestion]:
    inquiry = Inquiry(activity, findings)
    return inquiry.suggestions(inquiry.chances())


def _clues(story: Story) -> Iterator[Clue]:
    yield from failure_clues(story)
    yield from write_clues(story)
    yield from edit_clues(story)
    is_dialogue = len(story.requests) > 1
    if story.states or is_dialogue:
        yield from reply_clues(story)
    if not (story.writes or story.edits or is_dialogue):
        yield from answer_clues(story)


def _blame(story: Story, findings: list[Finding]) -> dict[int, Blame]:
    """A finding is the first error if it is a real error and no earlier one is."""
    blamed: dict[int, Blame] = {}
    heaviest: dict[str, float] = defaultdict(float)
    left = 1.0
    traced = trace(story, findings)
    strongest = {origin.step: finding.weight for finding, origins in reversed(traced) for origin in origins}
    for finding, origins in sorted(traced, key=lambda pair: max(pair[1], key=lambda origin: origin.share).step):
        is_echo = heaviest[finding.rule] >= finding.weight or strongest[origins[-1].step] > finding.weight
        chance = left * finding.weight * (ECHO if is_echo else 1)
        left -= chance
        heaviest[finding.rule] = max(heaviest[finding.rule], finding.weight)
        for number, share, account in origins:
            if part := chance * share:
                blame = blamed.setdefault(number, Blame(0, account, part))
                blame.chance += part
                if part > blame.largest:
                    blame.account, blame.largest = account, part
    return blamed
