"""OTLP as JSON: the specification's, generic protobuf-to-JSON output, and Tempo's exports."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ingest.formats.traces.compacting import Batch
from ingest.formats.traces.recorded import (
    SPAN_ID_BYTES,
    TRACE_ID_BYTES,
    Event,
    RecordedSpan,
    nanoseconds,
    parent_id,
    written_id,
)
from ingest.items import BadRecordError
from ingest.values import Json, as_dict, as_int, as_list, as_text, first, objects

NAME = "otlp"
RESOURCE_KEYS = ("resourceSpans", "resource_spans", "batches")
SCOPE_KEYS = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans")
ERROR_CODES = ("2", "ERROR", "STATUS_CODE_ERROR", "STATUSCODE.ERROR")


def recognises(record: Json) -> bool:
    request = _request(record)
    batches = request.get("batches")
    is_tempo = isinstance(batches, list) and any(key in as_dict(batch) for batch in batches[:1] for key in SCOPE_KEYS)
    return is_tempo or "resourceSpans" in request or "resource_spans" in request


def _request(record: Json) -> Json:
    """Tempo's second API wraps the request in `trace`, and Jaeger's third in `result`."""
    return as_dict(first(record, "trace", "result")) or record


def add(record: Json, batch: Batch) -> None:
    # Listed first, so that a request with a broken envelope adds nothing.
    for resource, spans in list(_scopes(_request(record))):
        batch.add(spans, partial(_span, resource))


def _scopes(request: Json) -> Iterator[tuple[Json, list[Any]]]:
    for group in _objects(request, RESOURCE_KEYS):
        resource = attributes(as_dict(group.get("resource")).get("attributes"))
        for scope in _objects(group, SCOPE_KEYS):
            if not isinstance(spans := scope.get("spans") or [], list):
                raise BadRecordError("`spans` must be a list")
            yield resource, spans


def _objects(record: Json, spellings: tuple[str, ...]) -> list[Json]:
    return objects(record, next((key for key in spellings if key in record), spellings[0]))


def _span(resource: Json, raw: Json) -> RecordedSpan:
    return RecordedSpan(
        trace_id=written_id(first(raw, "traceId", "trace_id"), TRACE_ID_BYTES).hex(),
        id=written_id(first(raw, "spanId", "span_id"), SPAN_ID_BYTES),
        parent=parent_id(first(raw, "parentSpanId", "parent_span_id")),
        name=as_text(raw.get("name")),
        start=nanoseconds(first(raw, "startTimeUnixNano", "start_time_unix_nano")),
        end=nanoseconds(first(raw, "endTimeUnixNano", "end_time_unix_nano")),
        attributes=attributes(raw.get("attributes")),
        resource=resource,
        events=events(raw.get("events")),
        error=error(raw.get("status")),
        dropped_attributes=bool(as_int(first(raw, "droppedAttributesCount", "dropped_attributes_count") or 0)),
    )


def error(status: Any) -> str | None:
    fields = status if isinstance(status, dict) else {"code": status}
    is_error = str(first(fields, "code", "status_code", "statusCode")).upper() in ERROR_CODES
    return as_text(first(fields, "message", "description")) if is_error else None


def events(listed: Any) -> list[Event]:
    return [
        Event(
            as_text(first(event, "name", "event_name")),
            nanoseconds(first(event, "timeUnixNano", "time_unix_nano", "timestamp", "time")),
            attributes(event.get("attributes")),
        )
        for event in listed or ()
    ]


def attributes(listed: Any) -> Json:
    """A list of keys with typed values, or an object that is already plain."""
    if not isinstance(listed, list):
        return as_dict(listed)
    return {str(pair.get("key")): _value(pair.get("value")) for pair in listed if isinstance(pair, dict)}


def _value(typed: Any) -> Any:
    if not isinstance(typed, dict):
        return typed
    if "stringValue" in typed:
        return typed["stringValue"]
    for kind, value in typed.items():
        if kind in ("arrayValue", "array_value"):
            return list(map(_value, as_list(as_dict(value).get("values"))))
        if kind in ("kvlistValue", "kvlist_value"):
            return attributes(as_dict(value).get("values"))
        return as_int(value) if kind in ("intValue", "int_value") else value
    return None
