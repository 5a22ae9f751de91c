"""Spans as an SDK's console or in-memory exporter dumps them, or Phoenix exports them: alone, or under `spans`."""

from typing import Any

from ingest.formats.traces import otlp
from ingest.formats.traces.compacting import Batch
from ingest.formats.traces.recorded import (
    SPAN_ID_BYTES,
    TRACE_ID_BYTES,
    RecordedSpan,
    named_id,
    nanoseconds,
    written_id,
)
from ingest.items import BadRecordError
from ingest.values import Json, as_dict, as_text, first, parsed

NAME = "otel-spans"
TRACE_KEYS = ("trace_id", "traceId", "context.trace_id")
SPAN_KEYS = ("span_id", "spanId", "context.span_id", "id")
PARENT_KEYS = ("parent_span_id", "parentSpanId", "parent_id", "parentId")
START_KEYS = ("start_time", "startTime", "startTimeUnixNano", "start_time_unix_nano", "timestamp")
END_KEYS = ("end_time", "endTime", "endTimeUnixNano", "end_time_unix_nano")
CONTEXT_KEYS = ("context", "spanContext", "_spanContext")
COLUMN_PREFIX = "attributes."
NESTED_KEYS = ("llm", "input", "output", "tool", "session", "agent", "openinference", "openinference.span")
NESTED_PREFIXES = ("llm.input_messages", "llm.output_messages", "llm.tools", "llm.token_count", "llm.cost")
WHOLE_SUFFIXES = ("json_schema", "arguments", ".content")


def recognises(record: Json) -> bool:
    return any(map(_is_span, map(as_dict, _spans(record)[:1])))


def _spans(record: Json) -> list[Any]:
    listed = first(record, "spans", "data")
    return listed if isinstance(listed, list) else [record]


def _is_span(raw: Json) -> bool:
    # Log lines also carry a logger's name and the ids of the current span.
    if "name" not in raw or raw.keys().isdisjoint(("attributes", *END_KEYS)):
        return False
    ids = _ids(raw)
    is_named = any(key in ids for key in SPAN_KEYS if key != "id") or ("id" in ids and "attributes" in raw)
    return is_named and any(key in ids for key in TRACE_KEYS)


def _ids(raw: Json) -> Json:
    return raw | as_dict(first(raw, *CONTEXT_KEYS))


def add(record: Json, batch: Batch) -> None:
    batch.add(_spans(record), _span)


def _span(raw: Json) -> RecordedSpan:
    ids = _ids(raw)
    parent = first(raw, *PARENT_KEYS) or first(as_dict(first(raw, "parent", "parentSpanContext")), *SPAN_KEYS)
    resource = as_dict(raw.get("resource"))
    start = nanoseconds(first(raw, *START_KEYS))
    end = first(raw, *END_KEYS)
    # JavaScript's console exporter gives a duration, in microseconds.
    duration = raw.get("duration") if isinstance(raw.get("duration"), int | float) else None
    return RecordedSpan(
        trace_id=_id(first(ids, *TRACE_KEYS), TRACE_ID_BYTES),
        id=named_id(_id(first(ids, *SPAN_KEYS), SPAN_ID_BYTES)),
        parent=named_id(_id(parent, SPAN_ID_BYTES)) if str(parent or "").strip("0x") else b"",
        name=as_text(raw.get("name")),
        start=start,
        end=nanoseconds(end or (start and duration and start + int(duration * 1000))),
        attributes=_attributes(raw),
        resource=otlp.attributes(resource.get("attributes", resource)),
        events=otlp.events(first(raw, "events", "span_events")),
        error=otlp.error(raw.get("status") or {"code": raw.get("status_code"), "message": raw.get("status_message")}),
        dropped_attributes=bool(first(raw, "dropped_attributes", "droppedAttributesCount")),
    )


def _id(value: Any, size: int) -> str:
    """No specification governs a dump, so an id that is not OpenTelemetry's is taken as it stands."""
    try:
        return written_id(value, size).hex()
    except BadRecordError:
        if isinstance(value, str) and value.strip("0x"):
            return value
        raise


def _attributes(raw: Json) -> Json:
    found = {"openinference.span.kind": raw["span_kind"]} if raw.get("span_kind") else {}
    columns = {key.removeprefix(COLUMN_PREFIX): value for key, value in raw.items() if key.startswith(COLUMN_PREFIX)}
    for key, value in (otlp.attributes(parsed(raw.get("attributes"))) | columns).items():
        _flatten(key, value, found)
    return found


def _flatten(key: str, value: Any, found: Json) -> None:
    """Phoenix nests what OpenInference flattened. Other values that are objects are content, and stay whole."""
    is_nested = key in NESTED_KEYS or (key.startswith(NESTED_PREFIXES) and not key.endswith(WHOLE_SUFFIXES))
    if is_nested and isinstance(value, dict | list):
        for name, member in value.items() if isinstance(value, dict) else enumerate(value):
            _flatten(f"{key}.{name}", member, found)
    elif value is not None:
        found[key] = value
