"""Jaeger's JSON, as its query API and its download button give it."""

from functools import partial
from typing import Any

from ingest.formats.traces import otlp
from ingest.formats.traces.compacting import Batch
from ingest.formats.traces.recorded import (
    SPAN_ID_BYTES,
    TRACE_ID_BYTES,
    Event,
    RecordedSpan,
    nanoseconds,
    parent_id,
    plausible,
    written_id,
)
from ingest.values import Json, as_dict, as_int, as_text, first, objects

NAME = "jaeger"


def recognises(record: Json) -> bool:
    return any("traceID" in trace and isinstance(trace.get("spans"), list) for trace in _traces(record)[:1])


def _traces(record: Json) -> list[Json]:
    listed = record.get("data")
    return list(map(as_dict, listed)) if isinstance(listed, list) else [record]


def add(record: Json, batch: Batch) -> None:
    for trace in _traces(record):
        batch.add(objects(trace, "spans"), partial(_span, as_dict(trace.get("processes"))))


def _span(processes: Json, raw: Json) -> RecordedSpan:
    tags = otlp.attributes(raw.get("tags"))
    process = as_dict(raw.get("process") or processes.get(as_text(raw.get("processID"))))
    references = sorted(raw.get("references") or (), key=lambda reference: reference.get("refType") != "CHILD_OF")
    start = nanoseconds(raw.get("startTime"))
    failed = tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR"
    return RecordedSpan(
        trace_id=written_id(raw.get("traceID"), TRACE_ID_BYTES).hex(),
        id=written_id(raw.get("spanID"), SPAN_ID_BYTES),
        parent=parent_id(references[0].get("spanID") if references else raw.get("parentSpanID")),
        name=as_text(raw.get("operationName")),
        start=start,
        end=start and plausible(start + 1000 * (as_int(raw.get("duration")) or 0)),
        attributes=tags,
        resource={"service.name": process.get("serviceName")} | otlp.attributes(process.get("tags")),
        events=list(map(_event, raw.get("logs") or ())),
        error=as_text(tags.get("otel.status_description")) if failed else None,
        dropped_attributes=bool(tags.get("otel.dropped_attributes_count")),
    )


def _event(log: Any) -> Event:
    fields = otlp.attributes(log.get("fields"))
    return Event(as_text(first(fields, "event", "message")), nanoseconds(log.get("timestamp")), fields)
