"""OTLP as protobuf."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status, TracesData

from ingest.formats.traces.compacting import Batch
from ingest.formats.traces.recorded import SPAN_ID_BYTES, TRACE_ID_BYTES, Event, RecordedSpan, checked_id, plausible
from ingest.items import BadRecordError
from ingest.values import Json


def add(body: bytes, batch: Batch) -> None:
    try:
        # The same on the wire as the collector's request, whose module would import gRPC's definitions.
        request = TracesData.FromString(body)
    except DecodeError as error:
        raise BadRecordError("the body is not an OTLP trace export in protobuf") from error
    for group in request.resource_spans:
        read = partial(_span, _attributes(group.resource.attributes))
        for scope in group.scope_spans:
            batch.add(scope.spans, read)


def _span(resource: Json, raw: Span) -> RecordedSpan:
    parent, status = raw.parent_span_id, raw.status
    return RecordedSpan(
        trace_id=checked_id(raw.trace_id, TRACE_ID_BYTES).hex(),
        id=checked_id(raw.span_id, SPAN_ID_BYTES),
        parent=parent if len(parent) == SPAN_ID_BYTES and any(parent) else b"",
        name=raw.name,
        start=plausible(raw.start_time_unix_nano),
        end=plausible(raw.end_time_unix_nano),
        attributes=_attributes(raw.attributes),
        resource=resource,
        events=[Event(e.name, plausible(e.time_unix_nano), _attributes(e.attributes)) for e in raw.events[:]],
        error=status.message if status.code == Status.STATUS_CODE_ERROR else None,
        dropped_attributes=raw.dropped_attributes_count > 0,
    )


def _attributes(pairs: Iterable[KeyValue]) -> Json:
    return {pair.key: pair.value.string_value or _value(pair.value) for pair in pairs}


def _value(typed: AnyValue) -> Any:
    match kind := typed.WhichOneof("value"):
        case "string_value" | "int_value" | "bool_value":
            return getattr(typed, kind)
        case "double_value":
            return typed.double_value if math.isfinite(typed.double_value) else None
        case "array_value":
            return list(map(_value, typed.array_value.values))
        case "kvlist_value":
            return _attributes(typed.kvlist_value.values)
        case "bytes_value":
            return typed.bytes_value.decode(errors="replace")
    return None
