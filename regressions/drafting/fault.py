"""A first error in its setting: what came before its turn, the turn itself, and what followed."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, TypeVar

from attribution.actions import Activity, read_activity
from attribution.actions.model import Action
from attribution.findings import Finding, apply_rules
from attribution.rule_settings import RuleSettings
from ingest.building import REWOUND_THREAD
from ingest.trajectory import MAIN_THREAD, PERSON, Call, Run, Step
from regressions.drafting.toolbox import Toolbox, toolbox_for
from regressions.grading.questions import is_question

A = TypeVar("A", bound=Action)
FAILED_STATES = ("failed", "blocked", "partial")
REWOUND = re.compile(REWOUND_THREAD.format(step=r"(\d{1,9})"))


class CannotDraft(ValueError):  # noqa: N818
    """No case can start from this step. The message tells the reviewer why."""


class Numbered(NamedTuple):
    number: int
    step: Step


@dataclass
class Fault:
    run: Run
    number: int
    settings: RuleSettings
    # The reviewer's quote, which may come from any step.
    evidence: str
    # Only the steps of this step's own conversation.
    before: list[Numbered]
    turn: list[Numbered]
    after: list[Numbered]

    @property
    def step(self) -> Step:
        return self.run.step(self.number)

    @property
    def start(self) -> int:
        return self.turn[0].number

    @property
    def thread(self) -> str:
        return _thread_at(self.step, self.number)

    @property
    def compacted_after(self) -> int | None:
        """The last step that the model no longer had in full."""
        label = self.run.labels.get("last_compacted_after_step", "")
        is_before = label.isdecimal() and len(label) < 10 and 0 < int(label) < self.start
        return int(label) if is_before and self.thread == MAIN_THREAD else None

    @cached_property
    def window(self) -> list[Numbered]:
        """What the model had in view: after a compaction whose summary is recorded, that summary and what followed."""
        since = [entry for entry in self.before if entry.number > (self.compacted_after or 0)]
        opens_with_summary = since and since[0].step.kind == "user" and since[0].step.actor != PERSON
        return since if opens_with_summary else self.before

    @cached_property
    def activity(self) -> Activity:
        return read_activity(self.run, self.settings, assume_applied_from=self.start)

    @cached_property
    def findings(self) -> list[Finding]:
        numbers = {number for number, _ in self.turn}
        return [finding for finding in apply_rules(self.activity)[0] if finding.step in numbers]

    @cached_property
    def toolbox(self) -> Toolbox:
        return toolbox_for(self.run, self.step, self.settings)

    @cached_property
    def reply(self) -> str:
        return "\n\n".join(step.text for _, step in self.turn if step.kind == "message").strip()

    @cached_property
    def call_number(self) -> int | None:
        """The step's own call. A thought or a narration is judged by the call that it led to."""
        return next((number for number, step in self.turn if step.call and number >= self.number), None)

    @property
    def call(self) -> Call | None:
        return self.run.step(self.call_number).call if self.call_number else None

    @property
    def is_question(self) -> bool:
        return self.call is None and is_question(self.reply)

    @cached_property
    def requests(self) -> list[str]:
        return [step.text for _, step in self.before if step.kind == "user" and step.actor == PERSON]

    @cached_property
    def context(self) -> str:
        """Everything that the agent had been told or shown."""
        shown = (step.call.result or "" if step.call else step.text for _, step in self.before if _is_input(step))
        return "\n".join([self.run.system_prompts.get(self.thread, ""), *shown])

    @cached_property
    def last_call(self) -> tuple[int, Call] | None:
        return next(reversed(calls_of(self.before)), None)

    @property
    def standing_failure(self) -> Call | None:
        """The latest call, if it went wrong."""
        return self.last_call[1] if self.last_call and self.has_failed(self.last_call[0]) else None

    def has_failed(self, number: int) -> bool:
        return self.activity.states.get(number) in FAILED_STATES

    def did(self, kind: type[A]) -> list[A]:
        return [action for action in self.activity.of(kind) if action.step == self.call_number]

    def did_before(self, kind: type[A]) -> list[A]:
        return [action for action in self.activity.of(kind) if action.step < self.start]


def locate(run: Run, number: int, settings: RuleSettings, evidence: str) -> Fault:
    if not any(step.text or (step.call and isinstance(step.call.arguments, dict)) for step in run.steps):
        raise CannotDraft("This run records no messages, so there is no context to freeze. Send its full trajectory.")
    if not 1 <= number <= len(run.steps):
        raise CannotDraft(f"There is no step {number}: the run has steps 1 to {len(run.steps)}.")
    step = run.step(number)
    if not is_agents(step):
        raise CannotDraft(f"Step {number} is not the agent's. Pick the step at which the agent acted on it.")
    if step.kind == "model":
        raise CannotDraft(f"Step {number} is a model call whose content was not recorded.")
    thread = [Numbered(*entry) for entry in run.numbered() if _shares_context(entry[1], step, max(number, entry[0]))]
    turn = [entry for entry in thread if entry.number == number or _same_turn(entry.step, step)]
    before = [entry for entry in thread if entry.number < turn[0].number]
    if not before and not run.system_prompts.get(_thread_at(step, number)):
        raise CannotDraft(f"Nothing is recorded before step {number}, so the agent would have nothing to answer.")
    return Fault(run, number, settings, evidence, before, turn, [e for e in thread if e.number > turn[-1].number])


def is_agents(step: Step) -> bool:
    return step.kind != "user" and step.actor != PERSON


def calls_of(steps: list[Numbered]) -> list[tuple[int, Call]]:
    return [(number, step.call) for number, step in steps if step.call]


def turns_of(steps: list[Numbered]) -> list[list[Step]]:
    """The steps of each model call together, and every other step alone."""
    grouped = groupby(steps, key=lambda entry: -entry.number if entry.step.turn is None else entry.step.turn)
    return [[step for _, step in entries] for _, entries in grouped]


def _thread_at(step: Step, number: int) -> str:
    """The step's thread when the run stood at this number. Until it was rewound, a step was in the main one."""
    rewound = REWOUND.fullmatch(step.thread)
    return MAIN_THREAD if rewound and number <= int(rewound[1]) else step.thread


def _shares_context(other: Step, step: Step, number: int) -> bool:
    is_together = _thread_at(other, number) == _thread_at(step, number)
    # The agent never sees the calls that a user makes with tools of their own.
    return is_together and other.kind != "model" and not (other.call and other.actor == PERSON)


def _same_turn(other: Step, step: Step) -> bool:
    return step.turn is not None and other.turn == step.turn


def _is_input(step: Step) -> bool:
    return step.kind in ("user", "tool")
