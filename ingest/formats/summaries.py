"""The content-free records: run summaries and stage timelines."""

import re
from collections.abc import Iterator
from typing import Any, get_args

import msgspec

from ingest.formats.protocol import RecordFormat
from ingest.formats.run_fields import run_from_fields
from ingest.items import BadRecordError
from ingest.trajectory import Call, Handoff, ResultState, Run, StageEntry, Step, Turn
from ingest.values import Json, as_dict, as_flag, as_float, as_int, as_name, as_text, as_time, first, objects

SUMMARY_KEYS = ("modelSpans", "toolSpans", "finalStatus")
RESULT_STATES: dict[str, ResultState] = {state: state for state in get_args(ResultState)}
UNNAMED_GATE = "unnamed gate"
_COUNT = re.compile(r"\d{1,19}")


def recognises(record: Json) -> bool:
    return "runId" in record and any(key in record for key in (*SUMMARY_KEYS, "timeline"))


def read(record: Json) -> Iterator[Run]:
    is_summary = any(key in record for key in SUMMARY_KEYS)
    run = run_from_fields(record, "run-summary" if is_summary else "stage-timeline")
    for span in objects(record, "modelSpans"):
        run.turns.append(turn := _turn(span))
        run.steps.append(
            Step(kind="model", turn=len(run.turns) - 1, started_at=turn.started_at, duration_ms=turn.duration_ms)
        )
    run.steps += map(_tool_step, objects(record, "toolSpans"))
    if all(step.started_at for step in run.steps):
        run.steps.sort(key=lambda step: step.started_at or 0)
    if handoff := as_dict(record.get("handoff")):
        run.handoff = Handoff(triggered=bool(as_flag(handoff.get("triggered"))), reason=as_name(handoff.get("reason")))
    run.write_gate = _gate(first(record, "writeGateHit", "writeGate"))
    run.rollback_reason = as_name(first(record, "rollbackReason", "blockReason"))
    run.timeline = [_stage(entry, place) for place, entry in enumerate(objects(record, "timeline"))]
    yield run


def _turn(span: Json) -> Turn:
    return Turn(
        provider=as_name(span.get("provider")),
        model=as_name(span.get("model")),
        purpose=as_name(first(span, "purpose", "name")),
        input_tokens=as_int(span.get("inputTokens")),
        output_tokens=as_int(span.get("outputTokens")),
        cost_usd=as_float(first(span, "costUsd", "estimatedCostUsd")),
        started_at=as_time(first(span, "startedAt", "timestamp")),
        duration_ms=as_float(span.get("durationMs")),
        stop_reason=as_name(span.get("stopReason")),
        error=as_name(span.get("errorCode")),
        schema_failure=as_flag(span.get("schemaFailure")),
        fallback_used=as_flag(span.get("fallbackUsed")),
    )


def _tool_step(span: Json) -> Step:
    retries = as_int(span.get("retryCount"))
    call = Call(
        name=as_text(first(span, "toolName", "name")),
        arguments=as_text(span.get("argumentSummary")) or None,
        result=as_text(span.get("resultSummary")) or None,
        state=RESULT_STATES.get(as_text(span.get("resultState")).lower()),
        error_code=as_name(span.get("errorCode")),
        attempt=as_int(span.get("attempt")) if retries is None else retries + 1,
        missing_fields=_words(span.get("missingFields")),
        policy_gate=_gate(span.get("policyGateHit")),
    )
    started_at = as_time(first(span, "startedAt", "timestamp"))
    return Step(kind="tool", call=call, started_at=started_at, duration_ms=as_float(span.get("durationMs")))


def _stage(entry: Json, place: int) -> StageEntry:
    def word(key: str) -> str | None:
        return as_text(entry.get(key)).strip().lower() or None

    revision = as_name(entry.get("revision"))
    fields = {
        "stage": word("stage"),
        "status": word("status") or "unknown",
        "reason_codes": _words(entry.get("reasonCodes")),
        "timeout_owner": word("timeoutOwner"),
        "object_id": as_name(entry.get("objectId")),
        "revision": int(revision) if revision and _COUNT.fullmatch(revision) else revision,
        "model_turn_id": as_name(entry.get("modelTurnId")),
        "proposed_by_model_turn_id": as_name(entry.get("proposedByModelTurnId")),
        "consumed_by_model_turn_id": as_name(entry.get("consumedByModelTurnId")),
        "level": word("level"),
    }
    try:
        return msgspec.convert(fields, StageEntry)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise BadRecordError(f"timeline entry {place}: {error}") from error


def _words(value: Any) -> list[str]:
    return [as_text(entry) for entry in (value if isinstance(value, list) else [value]) if entry]


def _gate(value: Any) -> str | None:
    """A source names the gate that was hit, or only says whether one was."""
    is_hit = as_flag(value)
    return as_name(value) if is_hit is None else UNNAMED_GATE if is_hit else None


FORMAT = RecordFormat(recognises, read)
