"""Langfuse: a trace with its observations, from the UI, the API or an SDK, and exports of either table alone."""

import contextlib
import re
from functools import lru_cache, partial
from typing import Any

from ingest.formats.traces import conventions, otlp
from ingest.formats.traces.compacting import Batch
from ingest.formats.traces.recorded import Event, RecordedSpan, named_id, nanoseconds
from ingest.items import BadRecordError
from ingest.values import DECODER, Json, as_dict, as_float, as_int, as_list, as_name, as_text, first, parsed

NAME = "langfuse"
TYPES = (
    "GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL",
)  # fmt: skip
# Fields of a trace that other formats' records do not have.
TRACE_MARKS = ("htmlPath", "html_path", "bookmarked")
TRACE_FACTS = {
    "sessionId": "langfuse.session.id",
    "version": "langfuse.version",
    "release": "langfuse.release",
    "environment": "langfuse.environment",
}
_SNAKE = re.compile("_([a-z])")


def recognises(record: Json) -> bool:
    return any(_is_trace(row) or _is_observation(row) for row in _rows(record)[:1])


def _rows(record: Json) -> list[Json]:
    page = record.get("data")
    return list(map(as_dict, page)) if isinstance(page, list) else [record]


def _is_trace(row: Json) -> bool:
    trace = as_dict(row.get("trace")) or row
    listed = first(row, "observations") or trace.get("observations")
    if isinstance(listed, list) and listed and _is_observation(as_dict(listed[0])):
        return True
    return "id" in trace and any(key in trace for key in TRACE_MARKS)


def _is_observation(row: Json) -> bool:
    return row.get("type") in TYPES and "id" in row and ("startTime" in row or "start_time" in row)


def add(record: Json, batch: Batch) -> None:
    for row in _rows(record):
        if _is_observation(row):
            batch.add([row], partial(_span, {}))
            continue
        trace = _camel(as_dict(row.get("trace")) or row)
        # The list of traces gives only the ids of their observations.
        listed = as_list(row.get("observations") or trace.get("observations"))
        observations = [member for member in listed if not isinstance(member, str)]
        batch.add(observations or [_as_observation(trace)], partial(_span, trace))


def _as_observation(trace: Json) -> Json:
    start, seconds = nanoseconds(trace.get("timestamp")), as_float(trace.get("latency")) or 0
    end = start and start + (as_int(seconds * 1e6) or 0) * 1000
    return {"id": f"trace {trace.get('id')}", "type": "CHAIN", "startTime": start, "endTime": end}


def _span(trace: Json, raw: Json) -> RecordedSpan:
    row = _camel(raw)
    trace_id = as_name(row.get("traceId") or trace.get("id"))
    if not (trace_id and row.get("id")):
        raise BadRecordError("an observation needs an `id` and a `traceId`")
    parent = named_id(row.get("parentObservationId"))
    metadata = as_dict(_value(row.get("metadata")))
    resource = {f"metadata.{key}": value for key, value in as_dict(_value(trace.get("metadata"))).items()}
    resource |= as_dict(_value(metadata.get("resourceAttributes")))
    resource |= {key: fact for field, key in TRACE_FACTS.items() if (fact := trace.get(field) or row.get(field))}
    attributes = _attributes(row, metadata)
    for side in ("input", "output"):
        if not parent and row.get(side) is None and row.get("type") not in ("GENERATION", "TOOL"):
            attributes.setdefault(f"{side}.value", _value(trace.get(side)))
    first_token = nanoseconds(row.get("completionStartTime"))
    return RecordedSpan(
        trace_id=trace_id,
        id=named_id(row["id"]),
        parent=parent,
        name=as_text(row.get("name")),
        start=nanoseconds(row.get("startTime")),
        end=nanoseconds(row.get("endTime")),
        attributes=attributes,
        resource=resource,
        events=[Event(conventions.FIRST_TOKEN_EVENTS[0], first_token, {})] if first_token else [],
        error=as_text(row.get("statusMessage")) if row.get("level") == "ERROR" else None,
    )


def _attributes(row: Json, metadata: Json) -> Json:
    """Langfuse's own fields, over the attributes of the OpenTelemetry span that it may have made them from."""
    original = otlp.attributes(_value(metadata.get("attributes")))
    output = _value(row.get("output"))
    # Older LangChain handlers give a tool no type, but its output is a tool message.
    is_tool = row.get("type") == "SPAN" and "tool_call_id" in as_dict(parsed(output))
    own = {
        "langfuse.observation.type": "TOOL" if is_tool else row.get("type"),
        "metadata": metadata,
        "input.value": _value(row.get("input")),
        "output.value": output,
        "gen_ai.response.model": first(row, "model", "providedModelName"),
        "gen_ai.tool.definitions": original.get("gen_ai.tool.definitions") or metadata.get("tools"),
        # Langfuse shows 0 for a model that it has no price for.
        "gen_ai.usage.cost": as_float(
            as_dict(_value(row.get("costDetails"))).get("total") or first(row, "calculatedTotalCost", "totalCost")
        )
        or None,
    }
    if is_tool or row.get("type") == "TOOL":
        own["openinference.span.kind"] = "TOOL"
    return _tokens(row) | original | {key: value for key, value in own.items() if value is not None}


def _tokens(row: Json) -> Json:
    """The details are disjoint: `input` leaves out `input_cached_tokens` and its like."""
    usage = as_dict(_value(row.get("usageDetails"))) or as_dict(_value(row.get("usage")))
    usage = usage or {"input": row.get("promptTokens"), "output": row.get("completionTokens")}
    counts = {key: as_int(value) or 0 for key, value in usage.items() if "cost" not in key.lower()}
    if not any(counts.values()):
        return {}
    found = {
        "ai.usage.promptTokens": sum(count for key, count in counts.items() if "input" in key or "prompt" in key),
        "ai.usage.completionTokens": sum(
            count for key, count in counts.items() if "output" in key or "completion" in key
        ),
    }
    cached = [count for key, count in counts.items() if "cached" in key or "cache_read" in key]
    return found | {"ai.usage.cachedInputTokens": sum(cached)} if cached else found


def _value(value: Any) -> Any:
    """Downloads hold values as JSON text, some of them twice over."""
    if isinstance(value, str) and value.startswith('"'):
        with contextlib.suppress(ValueError):
            value = DECODER.decode(value)
    return parsed(value)


def _camel(row: Json) -> Json:
    return {_camel_key(key): value for key, value in row.items() if value is not None}


@lru_cache(maxsize=256)
def _camel_key(key: str) -> str:
    return _SNAKE.sub(lambda match: match[1].upper(), key)
