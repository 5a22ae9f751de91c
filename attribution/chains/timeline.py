"""A run's stage entries, from its timeline and from its other records, and which failures among them stand."""

from collections.abc import Iterator
from typing import NamedTuple

from ingest.trajectory import Call, Run, Stage, StageEntry, StageStatus, Turn

FAILURES: frozenset[StageStatus] = frozenset({"failed", "rejected", "timeout", "cancelled"})
# Any later success overcomes a failure of these stages; the others need the same object.
OBJECTLESS: frozenset[Stage] = frozenset(
    {"provider_dispatch", "provider_response", "stream_assemble", "response_parse"}
)
TIMEOUT_WORDS = ("timeout", "timed out", "timed_out", "timedout", "deadline", "超时")
MAX_CODE_LENGTH = 80


class Failure(NamedTuple):
    entry: StageEntry
    is_overcome: bool

    @property
    def codes(self) -> list[str]:
        return self.entry.reason_codes or [self.entry.status]


def entries(run: Run) -> list[StageEntry]:
    """The timeline has the last word: other records speak only for the stages that it leaves out, and come first."""
    recorded = {entry.stage for entry in run.timeline}
    return [entry for entry in _proven(run) if entry.stage not in recorded] + run.timeline


def failures(timeline: list[StageEntry]) -> list[Failure]:
    found = []
    succeeded_later: set[tuple[Stage, str | None]] = set()
    for entry in reversed(timeline):
        subject = entry.stage, None if entry.stage in OBJECTLESS else entry.object_id
        if entry.status in FAILURES:
            found.append(Failure(entry, subject in succeeded_later))
        elif entry.status == "ok" and (entry.object_id or entry.stage in OBJECTLESS):
            succeeded_later.add(subject)
    return found[::-1]


def blocker(found: list[Failure]) -> Failure | None:
    return next((failure for failure in reversed(found) if not failure.is_overcome), None)


def _proven(run: Run) -> Iterator[StageEntry]:
    """Model calls and tool calls in order. A model call that failed may have left no step."""
    turns_read = 0
    for step in run.steps:
        if step.turn is not None and step.turn >= turns_read:
            for turn in run.turns[turns_read : step.turn + 1]:
                yield from _model_call(turn)
            turns_read = step.turn + 1
        if step.call:
            yield from _tool_call(step.call)
    for turn in run.turns[turns_read:]:
        yield from _model_call(turn)


def _model_call(turn: Turn) -> Iterator[StageEntry]:
    if turn.error:
        yield _failure("provider_response", turn.error)
        return
    yield StageEntry(stage="provider_response", status="ok")
    subject = turn.purpose or "model output"
    if turn.schema_failure:
        yield _failure("schema_validation", "schema_failure", subject)
    elif turn.schema_failure is False:
        yield StageEntry(stage="schema_validation", status="ok", object_id=subject)


def _tool_call(call: Call) -> Iterator[StageEntry]:
    if call.malformed:
        yield _failure("response_parse", "malformed_arguments")
    elif isinstance(call.arguments, dict):
        yield StageEntry(stage="response_parse", status="ok")
    if call.state in ("failed", "blocked"):
        yield _failure("tool_execution", call.error_code or call.policy_gate or call.state, call.name)
    elif call.state is None and call.error_code:
        yield _failure("tool_execution", call.error_code, call.name)
    else:
        # A result with no recorded state shows that the tool ran, whatever it said.
        has_run = call.state == "success" or (call.state is None and call.result is not None)
        yield StageEntry(stage="tool_execution", status="ok" if has_run else "unknown", object_id=call.name)


def _failure(stage: Stage, error: str, subject: str | None = None) -> StageEntry:
    code = error.strip().partition("\n")[0][:MAX_CODE_LENGTH]
    is_timeout = any(word in code.lower() for word in TIMEOUT_WORDS)
    return StageEntry(stage=stage, status="timeout" if is_timeout else "failed", reason_codes=[code], object_id=subject)
