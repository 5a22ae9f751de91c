"""Problem events and completed requests, picked out of a gateway's log."""

from collections.abc import Iterator

from ingest.formats.protocol import RecordFormat
from ingest.items import BadRecordError, CompletedRequest, Item, ProblemEvent, Skipped
from ingest.values import Json, as_int, as_name, as_text, as_time, first

NAME = "problem-events"
PROBLEM = "agent.problem"
COMPLETED = "gateway.request.completed"
DETAIL_LENGTH = 200
LEVEL_KEYS = frozenset({"level", "levelname", "severity", "msg"})
OTHER_LINE = Skipped(cause="a log line that is neither a problem event nor a completed request")


def read(record: Json) -> Iterator[Item]:
    event = as_text(record.get("event")).strip().lower()
    if event not in (PROBLEM, COMPLETED):
        yield OTHER_LINE
        return
    run_id = _required(record, "taskId")
    request_id, at = _name(record, "requestId"), as_time(first(record, "timestamp", "time"))
    version, family = as_name(record.get("version")), as_name(first(record, "family", "taskType"))
    if event == COMPLETED:
        yield CompletedRequest(
            run_id=run_id,
            request_id=request_id,
            model=_name(record, "resolvedModel"),
            steps=as_int(record.get("steps")),
            error_code=_name(record, "errorCode"),
            stop_reason=_name(record, "stopReason"),
            version=version,
            family=family,
            at=at,
        )
        return
    yield ProblemEvent(
        run_id=run_id,
        kind=_required(record, "kind").lower(),
        code=_name(record, "code"),
        request_id=request_id,
        model=_name(record, "model"),
        step=as_int(record.get("step")),
        operation=_name(record, "operation"),
        # Cut to DETAIL_LENGTH after redaction, so that no secret is cut in half and missed.
        detail=as_text(record.get("detail")),
        version=version,
        family=family,
        at=at,
    )


def _name(record: Json, key: str) -> str:
    return as_name(record.get(key)) or ""


def _required(record: Json, key: str) -> str:
    if not (value := _name(record, key)):
        raise BadRecordError(f"`{record['event']}` needs `{key}`")
    return value


FORMAT = RecordFormat(lambda record: isinstance(record.get("event"), str), read)
OTHER_LINES = RecordFormat(lambda record: not LEVEL_KEYS.isdisjoint(record), read)
