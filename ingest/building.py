"""Turning decoded messages into a run's steps and turns."""

from collections import defaultdict
from datetime import datetime

import msgspec

from ingest.messages.injected import split_injected
from ingest.messages.model import UNPAIRED, Message, Result, Role
from ingest.trajectory import AGENT, ENVIRONMENT, MAIN_THREAD, PERSON, SYSTEM, Call, Run, Step, StepKind, Tool, Turn
from ingest.values import as_float

REWOUND_THREAD = "rewound-{step}"
# Bounds the search for a result's call, so that a run of unanswered calls stays linear.
MAX_WAITING_CALLS = 500


class RunBuilder:
    def __init__(self, run: Run) -> None:
        self.run = run
        # What a new turn gets where it does not say: set them as the source reveals them.
        self.model: str | None = None
        self.provider: str | None = None
        self.offered: int | None = None
        self._unanswered: dict[str, list[Step]] = defaultdict(list)
        self._last_roles: dict[str, Role] = {}
        self._last_turns: dict[str, int] = {}

    def toolset(self, tools: list[Tool] | None) -> int | None:
        """The value for `Turn.toolset`; a list that was offered before is stored once."""
        if tools is None:
            return None
        if tools not in self.run.toolsets:
            self.run.toolsets.append(tools)
        return self.run.toolsets.index(tools)

    def add(
        self, message: Message, index: int | None = None, *, turn: Turn | None = None, thread: str = MAIN_THREAD
    ) -> None:
        """Add a message. Assistant messages given the same `turn` object, one after another, share that turn."""
        if message.role == "system" and thread not in self._last_roles:
            earlier = self.run.system_prompts.get(thread)
            self.run.system_prompts[thread] = f"{earlier}\n\n{message.text}" if earlier else message.text
            return
        steps = self._steps(message)
        turn_index = self._turn_index(message, turn, thread) if message.role == "assistant" else None
        self._last_roles[thread] = message.role
        for step in steps:
            step.thread, step.turn, step.message_index, step.started_at = thread, turn_index, index, message.at
            self.run.steps.append(step)
            if step.call and step.call.result is None:
                self._unanswered[thread].append(step)
        # Results go before what a user added in the same message, and after a provider-side call.
        place = len(self.run.steps) - (0 if message.role == "assistant" else len(steps))
        orphans = [result for result in message.results if not self.answer(result, thread, message.at)]
        self.run.steps[place:place] = [
            Step(
                kind="user", actor=ENVIRONMENT, text=result.text, media=result.media, thread=thread, message_index=index
            )
            for result in orphans
        ]

    def add_context(self, text: str, at: datetime | None = None, thread: str = MAIN_THREAD) -> None:
        """Add what the harness, not a person, put before the model."""
        if text.strip():
            self.add(Message(role="user", name=ENVIRONMENT, text=text, at=at), thread=thread)

    def add_failure(self, error: str, at: datetime | None = None, thread: str = MAIN_THREAD) -> None:
        """Add a model call that gave an error in place of a reply."""
        turn = self._turn_index(Message(role="assistant"), Turn(error=error, started_at=at), thread)
        self._last_roles[thread] = "system"
        self.run.steps.append(Step(kind="model", thread=thread, turn=turn, started_at=at))

    def answer(self, result: Result, thread: str = MAIN_THREAD, at: datetime | None = None) -> Step | None:
        """Pair a result with its call, if there is one. Ids repeat within a run, so the latest turn wins."""
        waiting = self._unanswered[thread]
        found: tuple[int, Call] | None = None
        for place in reversed(range(max(0, len(waiting) - MAX_WAITING_CALLS), len(waiting))):
            if found and waiting[place].turn != waiting[found[0]].turn:
                break
            if (call := waiting[place].call) and _answers(result, call):
                found = place, call
        if found is None:
            return None
        step, call = waiting.pop(found[0]), found[1]
        call.result, call.state, call.exit_code, step.media = result.text, result.state, result.exit_code, result.media
        if at and step.started_at and at >= step.started_at:
            step.duration_ms = (at - step.started_at).total_seconds() * 1000
        return step

    def rewind(self, kept: int) -> None:
        """Move the main thread's steps after the first `kept` to a thread of their own.

        They happened, so they stay in the run, but the model no longer sees them.
        """
        for step in self.run.steps[kept:]:
            if step.thread == MAIN_THREAD:
                step.thread = REWOUND_THREAD.format(step=len(self.run.steps))
        self._last_roles[MAIN_THREAD] = "user"

    def mark_compaction(self) -> None:
        """Note that from the next step on, the model saw a summary in place of the history."""
        self.run.labels["last_compacted_after_step"] = str(len(self.run.steps))

    def finish(self) -> Run:
        """The run, with its start, end and cost taken from its steps and turns where the source gives none."""
        starts = [step.started_at for step in self.run.steps] + [turn.started_at for turn in self.run.turns]
        if times := list(filter(None, starts)):
            self.run.started_at = self.run.started_at or min(times)
            self.run.ended_at = self.run.ended_at or max(times)
        if self.run.cost_usd is None and (costs := [turn.cost_usd for turn in self.run.turns if turn.cost_usd]):
            self.run.cost_usd = as_float(sum(costs))
        return self.run

    def _turn_index(self, message: Message, turn: Turn | None, thread: str) -> int:
        last = self._last_turns.get(thread)
        joins = turn is None and message.joins_turn and self._last_roles.get(thread) == "assistant"
        if last is None or not (joins or self.run.turns[last] is turn):
            last = self._last_turns[thread] = len(self.run.turns)
            self.run.turns.append(turn := turn or Turn())
            turn.model, turn.provider = turn.model or self.model, turn.provider or self.provider
            turn.toolset = self.offered if turn.toolset is None else turn.toolset
        return last

    @staticmethod
    def _steps(message: Message) -> list[Step]:
        kind: StepKind = "message" if message.role == "assistant" else "user"
        actor = {"assistant": message.name or AGENT, "system": SYSTEM}.get(message.role, PERSON)
        if message.role == "user" and message.name == ENVIRONMENT:
            actor = ENVIRONMENT
        steps = [Step(kind="thought", actor=actor, text=message.thought)] if message.thought.strip() else []
        injected, text = split_injected(message.text) if actor == PERSON else ("", message.text)
        if injected:
            steps.append(Step(kind="user", actor=ENVIRONMENT, text=injected))
        # An empty reply is kept: stopping without a word is itself a failure.
        is_empty = not (steps or message.calls or message.results)
        if text.strip() or message.media or is_empty:
            steps.append(Step(kind=kind, actor=actor, text=text, media=message.media))
        # Copied, because span formats share one decoded message between the histories that repeat it.
        return steps + [Step(kind="tool", actor=actor, call=msgspec.structs.replace(call)) for call in message.calls]


def _answers(result: Result, call: Call) -> bool:
    if result.call_id == UNPAIRED:
        return False
    if result.call_id and call.id:
        return result.call_id == call.id
    return not result.name or result.name == call.name
