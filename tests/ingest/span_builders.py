"""Builders of spans in each convention, and of the requests that carry them."""

import base64
import json

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support import calls, read_runs, says, system, user

ID_KEYS = ("traceId", "spanId", "parentSpanId")
TRACE = "0af7651916cd43dd8448eb211c80319c"
START = 1_800_000_000 * 10**9
MS = 10**6
LOOKUP = {"type": "function", "function": {"name": "get_order", "parameters": {"type": "object"}}}
REFUND = {"type": "function", "function": {"name": "refund", "parameters": {"type": "object"}}}


def pairs(attributes):
    def typed(value):
        if isinstance(value, list):
            return {"arrayValue": {"values": [typed(member) for member in value]}}
        if isinstance(value, int):
            return {"intValue": str(value)}
        if isinstance(value, float):
            return {"doubleValue": value}
        return {"stringValue": value if isinstance(value, str) else json.dumps(value)}

    return [{"key": key, "value": typed(value)} for key, value in attributes.items()]


def span(number, attributes, *, parent=1, at=None, lasts=5, name="span", **fields):
    """Span 1 is the root, and each other starts at ten times its number, in milliseconds."""
    start = START + (10 * number if at is None else at) * MS
    return {
        "traceId": TRACE,
        "spanId": f"{number:016x}",
        "parentSpanId": "" if number == 1 else f"{parent:016x}",
        "name": name,
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(start + lasts * MS),
        "attributes": pairs(attributes),
        **fields,
    }


def export(*spans, resource=None):
    scope = {"spans": list(spans)}
    return {"resourceSpans": [{"resource": {"attributes": pairs(resource or {})}, "scopeSpans": [scope]}]}


def root(attributes=None, **fields):
    return span(1, {"openinference.span.kind": "AGENT", **(attributes or {})}, name="shop", lasts=900, **fields)


def flat(family, messages):
    found = {}
    for index, message in enumerate(messages):
        prefix = f"llm.{family}_messages.{index}.message"
        found |= {f"{prefix}.{key}": message[key] for key in ("role", "content", "tool_call_id") if message.get(key)}
        for place, call in enumerate(message.get("tool_calls", ())):
            fields = {"id": call["id"], **{f"function.{key}": value for key, value in call["function"].items()}}
            found |= {f"{prefix}.tool_calls.{place}.tool_call.{key}": value for key, value in fields.items()}
    return found


def llm(history, reply, tools=(), **more):
    offered = {f"llm.tools.{index}.tool.json_schema": tool for index, tool in enumerate(tools)}
    return {"openinference.span.kind": "LLM", **offered, **flat("input", history), **flat("output", reply), **more}


def tool(name, arguments, result):
    return {"openinference.span.kind": "TOOL", "tool.name": name, "input.value": arguments, "output.value": result}


def run_of(*spans, resource=None):
    (run,) = read_runs(export(*spans, resource=resource))
    return run


def outline(run):
    return [(s.call.name, s.call.arguments, s.call.result) if s.call else (s.kind, s.text) for s in run.steps]


ASKED = system("Be brief.") + user("Where is order 7?")
LOOKED = calls("get_order", {"id": 7}, "shipped")
ANSWER = says("It has shipped.")
EXPECTED = [("user", "Where is order 7?"), ("get_order", {"id": 7}, "shipped"), ("message", "It has shipped.")]


def order_spans():
    usage = {"llm.model_name": "m-1", "llm.token_count.prompt": 40, "llm.token_count.completion": 6}
    return [
        span(2, llm(ASKED, LOOKED[:1], [LOOKUP], **usage, **{"llm.cost.total": 0.25})),
        span(3, tool("get_order", {"id": 7}, "shipped"), lasts=3),
        span(4, llm(ASKED + LOOKED, ANSWER, [LOOKUP, REFUND], **{"llm.cost.total": 0.5})),
        root({"input.value": "Where is order 7?", "session.id": "s-1", "llm.token_count.prompt": 99}),
    ]


def parts(role, **part):
    return {"role": role, "parts": [part]}


def genai():
    asked = parts("user", type="text", content="Where is order 7?")
    call = parts("assistant", type="tool_call", id="c", name="get_order", arguments={"id": 7})
    result = parts("tool", type="tool_call_response", id="c", response="shipped")
    answer = parts("assistant", type="text", content="It has shipped.")
    return [
        {
            "gen_ai.system_instructions": json.dumps([{"type": "text", "content": "Be brief."}]),
            "gen_ai.tool.definitions": json.dumps([LOOKUP]),
            "gen_ai.input.messages": json.dumps(history),
            "gen_ai.output.messages": json.dumps([reply]),
        }
        for history, reply in (([asked], call), ([asked, call, result], answer))
    ]


def vercel():
    call = {"type": "tool-call", "toolCallId": "c", "toolName": "get_order", "input": {"id": 7}}
    result = {"type": "tool-result", "toolCallId": "c", "output": {"type": "text", "value": "shipped"}}
    history = [*ASKED, {"role": "assistant", "content": [call]}, {"role": "tool", "content": [result]}]
    common = {"ai.operationId": "ai.generateText.doGenerate", "ai.prompt.tools": [json.dumps(LOOKUP["function"])]}
    return [
        common | {"ai.prompt.messages": json.dumps(ASKED), "ai.response.toolCalls": json.dumps([call])},
        common | {"ai.prompt.messages": json.dumps(history), "ai.response.text": "It has shipped."},
    ]


def adk():
    asked, call = parts("user", text="Where is order 7?"), {"name": "get_order", "args": {"id": 7}}
    result = parts("user", function_response={"name": "get_order", "response": "shipped"})
    config = {"system_instruction": "Be brief.", "tools": [{"function_declarations": [{"name": "get_order"}]}]}
    return [
        {
            "gen_ai.request.model": "gemini",
            "gcp.vertex.agent.llm_request": {"config": config, "contents": history},
            "gcp.vertex.agent.llm_response": {"content": reply},
        }
        for history, reply in (
            ([asked], parts("model", function_call=call | {"id": "adk-1"})),
            ([asked, parts("model", function_call=call), result], parts("model", text="It has shipped.")),
        )
    ]


def with_base64_ids(raw):
    return raw | {key: base64.b64encode(bytes.fromhex(raw[key])).decode() for key in ID_KEYS}


def protobuf(*spans):
    return ParseDict(export(*map(with_base64_ids, spans)), ExportTraceServiceRequest()).SerializeToString()
