"""From a recorded span, in whichever convention, to a compact one in its trace's pack."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from ingest.formats.traces import conventions as keys
from ingest.formats.traces import events, flattened, payloads, tool_spans
from ingest.formats.traces.pack import Entry, Kind, ModelUse, Pack, Span, to_json
from ingest.formats.traces.recorded import RecordedSpan
from ingest.items import SHAPE_ERRORS, BadRecordError
from ingest.values import Json, as_dict, as_float, as_int, as_list, as_name, as_text, first, parsed

T = TypeVar("T")
_STOP_REASON = re.compile(r'"(?:finish_reason|stop_reason|finishReason)": ?"([\w-]{1,40})"')
# Thoughts that the flattened attributes leave out.
_THOUGHT = re.compile(r'"(?:reasoning_content|reasoning|thinking)": ?"[^"]|"summary_text"|"thought": ?true')


class Batch(msgspec.Struct):
    """The spans of one request or file, as one pack for each trace."""

    format: str
    by_trace: dict[str, Pack] = {}
    # All that were sent, the rejected ones included.
    spans: int = 0
    # The number of rejected spans, by cause.
    rejected: Counter[str] = msgspec.field(default_factory=Counter)

    @property
    def packs(self) -> list[Pack]:
        return [pack for pack in self.by_trace.values() if pack.spans]

    def add(self, raw_spans: Iterable[T], read: Callable[[T], RecordedSpan]) -> None:
        """A span that cannot be read costs only itself."""
        for raw in raw_spans:
            self.spans += 1
            try:
                recorded = read(raw)
                if (pack := self.by_trace.get(recorded.trace_id)) is None:
                    pack = self.by_trace[recorded.trace_id] = Pack(recorded.trace_id, self.format)
                pack.spans.append(_compact(recorded, pack))
            except BadRecordError as error:
                self.rejected[str(error)] += 1
            except RecursionError:
                self.rejected["a value is nested too deeply"] += 1
            except SHAPE_ERRORS:
                self.rejected["a field has an unexpected type"] += 1


def _compact(recorded: RecordedSpan, pack: Pack) -> Span:
    attributes = recorded.attributes
    if metadata := as_dict(parsed(attributes.get("metadata"))):
        attributes = {f"metadata.{key}": value for key, value in metadata.items()} | attributes
    kind = _kind(attributes)
    if span_events := (recorded.events + events.listed_in(attributes) if "events" in attributes else recorded.events):
        attributes = events.as_attributes(span_events, of_tool=kind == "tool") | attributes
    span = Span(recorded.id, recorded.parent, kind, recorded.start, recorded.end)
    span.facts = pack.add_text(_facts(attributes, recorded.resource))
    if recorded.error is not None or "error.type" in attributes:
        _add_error(span, recorded)
    if kind == "tool":
        span.name, span.tool = tool_spans.name(attributes, recorded.name), tool_spans.read(attributes, pack)
    elif kind in ("model", "agent") or not span.parent or "ai.prompt" in attributes:
        # Chains in between repeat the whole state, and say nothing that the spans round them do not.
        span.name = recorded.name
        _add_content(span, attributes, recorded, pack)
    if kind in ("model", "tool", "agent"):
        own_name = recorded.name.removeprefix("invoke_agent").strip() if kind == "agent" else ""
        span.agent = as_name(first(attributes, *keys.AGENT_NAME)) or own_name
    return span


def _kind(attributes: Json) -> Kind:
    if attributes.get("gen_ai.tool.name") in keys.SUMMARY_TOOLS or attributes.get("tool.name") in keys.SUMMARY_TOOLS:
        return "chain"
    for key in keys.KIND_KEYS:
        if key in attributes and (kind := keys.KINDS.get(str(attributes[key]).lower())):
            return kind
    return next((kind for kind, told in keys.TELLING_KEYS.items() if first(attributes, *told) is not None), "other")


def _facts(attributes: Json, resource: Json) -> str | None:
    found = {
        key: as_text(fields[key]) for fields in (resource, attributes) for key in keys.FACT_KEYS.intersection(fields)
    }
    return _facts_json(frozenset(found.items())) if found else None


@lru_cache(maxsize=256)
def _facts_json(facts: frozenset[tuple[str, str]]) -> str:
    return to_json(dict(sorted(facts)))


def _add_error(span: Span, recorded: RecordedSpan) -> None:
    raised = next((event.attributes for event in reversed(recorded.events) if event.name == "exception"), {})
    span.error = recorded.error or as_text(raised.get("exception.message"))
    span.error_type = as_name(recorded.attributes.get("error.type")) or as_name(raised.get("exception.type")) or ""


def _add_content(span: Span, attributes: Json, recorded: RecordedSpan, pack: Pack) -> None:
    of_agent = span.kind != "model"
    inputs, outputs, tools, is_whole = flattened.read(attributes)
    is_whole = is_whole and not recorded.dropped_attributes
    tools = payloads.tool_list(first(attributes, *keys.TOOLS) or _pydantic_tools(attributes)) or tools
    raw_request, raw_reply = first(attributes, *keys.REQUEST), first(attributes, *keys.REPLY)
    if raw_request and not (inputs and is_whole and (tools or not _mentions_tools(raw_request))):
        request = payloads.request(raw_request, of_agent=of_agent)
        # The request itself may have been cut off, and then the flattened messages reach further.
        if len(request.entries) >= len(inputs) and not (inputs and is_whole):
            inputs = request.entries
        tools = (tools or request.tools) if is_whole else (request.tools or tools)
    if tools is None and _mentions_tools(parameters := attributes.get("llm.invocation_parameters", "")):
        tools = payloads.request(parameters).tools
    if raw_reply and not (outputs and is_whole and not (isinstance(raw_reply, str) and _THOUGHT.search(raw_reply))):
        outputs = payloads.reply(raw_reply, of_agent=of_agent) or outputs
    if not inputs or inputs[0].message.kind != "system":
        inputs = payloads.system(first(attributes, *keys.SYSTEM)) + inputs
    span.inputs, span.outputs = pack.add_messages(inputs), pack.add_messages(outputs or _vercel_reply(attributes))
    span.model = _model_use(attributes, raw_reply)
    span.model.tools = pack.add_shared(tools)
    first_tokens = (event.time for event in recorded.events if event.name in keys.FIRST_TOKEN_EVENTS)
    span.model.first_token_ns = next(first_tokens, None)


def _pydantic_tools(attributes: Json) -> list[Any] | None:
    parameters = as_dict(parsed(attributes.get("model_request_parameters")))
    return (
        as_list(parameters["function_tools"]) + as_list(parameters.get("output_tools"))
        if "function_tools" in parameters
        else None
    )


def _mentions_tools(request: Any) -> bool:
    return not isinstance(request, str) or '"tools"' in request


def _vercel_reply(attributes: Json) -> list[Entry]:
    text, calls = first(attributes, *keys.VERCEL_TEXT), parsed(first(attributes, *keys.VERCEL_CALLS))
    if not (text or calls):
        return []
    thought = attributes.get("ai.response.reasoning")
    listed = payloads.vercel_calls(calls)
    return payloads.decoded({"role": "assistant", "content": text, "reasoning": thought, "tool_calls": listed})


def _model_use(attributes: Json, raw_reply: Any) -> ModelUse:
    use = ModelUse(
        model=as_name(first(attributes, *keys.MODEL)),
        provider=as_name(first(attributes, *keys.PROVIDER)),
        input_tokens=_count(first(attributes, *keys.INPUT_TOKENS)),
        output_tokens=_count(first(attributes, *keys.OUTPUT_TOKENS)),
        cached_tokens=_count(first(attributes, *keys.CACHED_TOKENS)),
        cost_usd=_cost(attributes),
        stop_reason=_stop_reason(attributes, raw_reply),
        response_id=as_name(first(attributes, *keys.RESPONSE_ID)),
        purpose=as_name(first(attributes, *keys.PURPOSE)),
    )
    # Some instrumentors copy Anthropic's count, which leaves the cached tokens out.
    if use.input_tokens is not None and use.cached_tokens and use.cached_tokens > use.input_tokens:
        use.input_tokens += use.cached_tokens
    return use


def _count(value: Any) -> int | None:
    return None if value is None else as_int(value)


def _cost(attributes: Json) -> float | None:
    if (total := first(attributes, *keys.COST)) is not None:
        return as_float(total)
    parts = [as_float(attributes[key]) or 0 for key in keys.COST_PARTS if key in attributes]
    return as_float(sum(parts)) if parts else None


def _stop_reason(attributes: Json, raw_reply: Any) -> str | None:
    if reasons := parsed(first(attributes, *keys.STOP_REASON)):
        return as_name(reasons[0] if isinstance(reasons, list) else reasons)
    match = raw_reply and _STOP_REASON.search(as_text(raw_reply))
    return match[1] if match else None
