"""The files that spans come in, and the frameworks' messages."""

import csv
import json

import pytest

from ingest import messages
from ingest.formats.traces import gathering
from ingest.items import Rejected, Skipped
from ingest.trajectory import Run
from tests.ingest.span_builders import (
    ANSWER,
    ASKED,
    EXPECTED,
    LOOKED,
    LOOKUP,
    TRACE,
    export,
    order_spans,
    outline,
    span,
    tool,
    with_base64_ids,
)
from tests.support import PUBLIC_DATA, json_lines, needs_public_data, read_bytes, read_path, read_runs


def plain(raw):
    return {pair["key"]: next(iter(pair["value"].values())) for pair in raw["attributes"]}


def tempo(spans):
    return [{"batches": [{"instrumentationLibrarySpans": [{"spans": [raw]}]} for raw in spans]}]


def jaeger(spans):
    def converted(raw):
        parent = {"refType": "CHILD_OF", "spanID": raw["parentSpanId"]}
        return {
            "traceID": TRACE.lstrip("0"),
            "spanID": raw["spanId"].lstrip("0"),
            "references": [parent] if raw["parentSpanId"] else [],
            "startTime": int(raw["startTimeUnixNano"]) // 1000,
            "duration": (int(raw["endTimeUnixNano"]) - int(raw["startTimeUnixNano"])) // 1000,
            "tags": [{"key": key, "value": value} for key, value in plain(raw).items()],
        }

    return [{"data": [{"traceID": TRACE, "spans": list(map(converted, spans))}]}]


def console(spans):
    return [
        {
            "name": raw["name"],
            "context": {"trace_id": f"0x{TRACE}", "span_id": int(raw["spanId"], 16)},
            "parent_id": raw["parentSpanId"] or None,
            "start_time": int(raw["startTimeUnixNano"]),
            "end_time": int(raw["endTimeUnixNano"]),
            "attributes": plain(raw),
        }
        for raw in spans
    ]


ENVELOPES = {
    "a line each": lambda spans: [export(raw) for raw in spans],
    "an array": lambda spans: [[export(raw) for raw in spans]],
    "base64 ids": lambda spans: [export(*map(with_base64_ids, spans))],
    "tempo": tempo,
    "jaeger": jaeger,
    "console": console,
    "under spans": lambda spans: [{"spans": console(spans)}],
}


@pytest.mark.parametrize("envelope", ENVELOPES)
def test_every_envelope_gives_the_same_run(envelope):
    (run,) = read_runs(*ENVELOPES[envelope](order_spans()))
    assert (run.id, outline(run), run.latency_ms, run.turns[0].input_tokens) == (TRACE, EXPECTED, 900, 40)


def test_attributes_nested_as_phoenix_exports_them():
    inputs, outputs = ([{"message": message} for message in listed] for listed in (ASKED, ANSWER))
    (raw,) = console([span(2, {})])
    (run,) = read_runs(
        raw | {"span_kind": "LLM", "attributes": {"llm": {"input_messages": inputs, "output_messages": outputs}}}
    )
    assert outline(run) == [EXPECTED[0], EXPECTED[2]]


def test_every_line_of_a_file_is_accounted_for():
    noise = span(1, {"http.method": "GET"}) | {"traceId": "ab" * 16}
    data = json_lines(export(*order_spans(), span(9, {}) | {"spanId": "?"}), {"other": 1}, export(noise))
    found = read_bytes(data)
    assert [type(located.item) for located in found] == [Rejected, Rejected, Run, Skipped]
    assert found[0].item.cause == "1 of 5 spans left out: the span id is not 8 bytes in hex or base64"
    assert (found[1].line, outline(found[2].item)) == (2, EXPECTED)


def test_a_large_file_waits_on_disk_and_gives_the_same_runs(monkeypatch):
    lines = [export(raw | {"traceId": f"{n:032x}"}) for raw in order_spans() for n in range(1, 150)]
    held = read_runs(*lines)
    monkeypatch.setattr(gathering, "MAX_HELD_BYTES", 0)
    assert read_runs(*lines) == held
    assert [outline(run) for run in held] == [EXPECTED] * 149


@pytest.mark.parametrize("order", [1, -1])
def test_a_secret_is_removed_from_the_parts_of_a_trace_that_waited_on_disk(monkeypatch, order):
    told = [span(2, tool("note", {}, "password: hunter2xyz")), span(3, tool("login", {}, "tried hunter2xyz"))][::order]
    lines = [export(raw, *(span(number, {}) for number in range(10, 600))) for raw in told]
    monkeypatch.setattr(gathering, "MAX_HELD_BYTES", 0)
    (run,) = read_runs(*lines)
    assert [result for _, _, result in outline(run)] == ["password: [REDACTED:password]", "tried [REDACTED:password]"]


def at(second):
    return f"2027-01-01T00:00:{second:02}"


def observations():
    def observation(number, kind, given, output, **more):
        times = {"startTime": at(number) + "Z", "endTime": at(number + 1) + "Z"}
        content = {"input": json.dumps(given), "output": json.dumps(output)}
        return {"id": f"o{number}", "traceId": "t-1", "type": kind, **times, **content, **more}

    offered = [{"role": "tool", "content": LOOKUP}]
    usage = {"input": 30, "input_cached_tokens": 10, "output": 6, "total": 46}
    return [
        observation(3, "GENERATION", ASKED + LOOKED + offered, "It has shipped.", costDetails={"total": 0.5}),
        observation(2, "TOOL", {"id": 7}, "shipped", name="get_order", level="ERROR", statusMessage="slow"),
        observation(1, "GENERATION", ASKED + offered, LOOKED[0], model="m-1", usageDetails=usage, totalCost=0),
    ]


def snake_case(row):
    return {"".join(f"_{c.lower()}" if c.isupper() else c for c in key): value for key, value in row.items()}


TRACE_ROW = {"id": "t-1", "sessionId": "s-1", "release": "1.2", "bookmarked": False, "timestamp": at(0)}
LANGFUSE = {
    "download": [{"trace": TRACE_ROW | {"observations": observations()}, "observations": observations()}],
    "sdk": [snake_case(TRACE_ROW) | {"observations": list(map(snake_case, observations()))}],
    "tables": [TRACE_ROW, *observations()],
}


@pytest.mark.parametrize("shape", LANGFUSE)
def test_langfuse(shape):
    (run,) = read_runs(*LANGFUSE[shape])
    assert (run.id, run.format, run.session, run.version, outline(run)) == ("t-1", "langfuse", "s-1", "1.2", EXPECTED)
    turn = run.turns[0]
    assert (turn.model, turn.input_tokens, turn.cached_tokens, turn.cost_usd) == ("m-1", 40, 10, None)
    assert (run.cost_usd, run.step(2).call.state, run.toolsets[0][0].name) == (0.5, "failed", "get_order")


def test_a_langfuse_trace_without_observations():
    (run,) = read_runs(TRACE_ROW | {"input": "Where is order 7?", "output": "It has shipped.", "observations": ["o1"]})
    assert outline(run) == [EXPECTED[0], EXPECTED[2]]


def constructor(name, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", name], "kwargs": fields}


def langsmith_runs():
    def run(number, kind, inputs, outputs, **more):
        ids = {"id": f"r{number}", "trace_id": "r0", "parent_run_id": "r0" if number else None, "run_type": kind}
        return ids | {"start_time": at(number), "end_time": at(9), "inputs": inputs, "outputs": outputs, **more}

    asked = constructor("HumanMessage", content="Where is order 7?")
    call = constructor("AIMessage", content="", tool_calls=[{"name": "get_order", "args": {"id": 7}, "id": "c"}])
    call["kwargs"]["usage_metadata"] = {"input_tokens": 40, "output_tokens": 6}
    result = {"type": "tool", "content": "shipped", "tool_call_id": "c"}
    extra = {"invocation_params": {"model": "m-1", "tools": [LOOKUP]}}
    return [
        run(0, "chain", {"messages": [asked]}, {"messages": [asked, call, result]}, prompt_tokens=99),
        run(1, "llm", {"messages": [[asked]]}, {"generations": [[{"message": call}]]}, extra=extra),
        run(2, "tool", {"input": "{'id': 7}"}, {"output": result}, name="get_order"),
        run(3, "llm", {"messages": [[asked, call, result]]}, {"generations": [[{"text": "It has shipped."}]]}),
    ]


def halves(run):
    late = ("outputs", "end_time")
    patch = {key: run[key] for key in ("id", *late)} | {"dotted_order": ""}
    return {key: value for key, value in run.items() if key not in late}, patch


POSTS, PATCHES = map(list, zip(*map(halves, langsmith_runs()), strict=True))
LANGSMITH = {
    "flat": langsmith_runs(),
    "nested": [langsmith_runs()[0] | {"child_runs": langsmith_runs()[1:]}],
    "patches first": PATCHES + POSTS,
    "batch": [{"post": POSTS, "patch": PATCHES}],
    "no trace ids": [run | {"trace_id": None} for run in reversed(langsmith_runs())],
}


@pytest.mark.parametrize("shape", LANGSMITH)
def test_langsmith(shape):
    (run,) = read_runs(*LANGSMITH[shape])
    assert (run.id, run.format, outline(run), run.latency_ms) == ("r0", "langsmith", EXPECTED, 9000)
    assert [(turn.model, turn.input_tokens, turn.toolset) for turn in run.turns] == [("m-1", 40, 0), (None, None, None)]


CALL = {"name": "get_order", "args": {"id": 7}}
THINKING_CALLS = {
    "langchain": {"type": "ai", "content": [{"type": "reasoning", "reasoning": "Hm."}], "tool_calls": [CALL]},
    "langchain, stored": {
        "type": "ai",
        "data": {"content": "", "tool_calls": [CALL], "additional_kwargs": {"reasoning_content": "Hm."}},
    },
    "genai": {
        "role": "assistant",
        "parts": [
            {"type": "reasoning", "content": "Hm."},
            {"type": "tool_call", "name": "get_order", "arguments": '{"id":7}'},
        ],
    },
    "gemini": {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"functionCall": CALL}]},
    "bedrock": {
        "role": "assistant",
        "content": [
            {"reasoningContent": {"reasoningText": {"text": "Hm."}}},
            {"toolUse": {"name": "get_order", "input": {"id": 7}}},
        ],
    },
}


@pytest.mark.parametrize("dialect", THINKING_CALLS)
def test_a_frameworks_thought_and_call(dialect):
    (message,) = messages.decode(THINKING_CALLS[dialect])
    assert (message.role, message.thought, message.text) == ("assistant", "Hm.", "")
    assert [(call.name, call.arguments) for call in message.calls] == [("get_order", {"id": 7})]


@pytest.mark.parametrize(
    "raw",
    [
        constructor("ToolMessage", content="no 7", tool_call_id="c", status="error"),
        {"role": "user", "parts": [{"functionResponse": {"id": "c", "response": {"error": "no 7"}}}]},
        {
            "role": "user",
            "content": [{"toolResult": {"toolUseId": "c", "status": "error", "content": [{"text": "no 7"}]}}],
        },
    ],
)
def test_a_frameworks_failed_result(raw):
    (result,) = messages.decode(raw)[0].results
    assert (result.call_id, result.state, "no 7" in result.text) == ("c", "failed", True)


def test_langchains_invalid_calls_are_kept():
    (message,) = messages.decode({"type": "ai", "content": "", "invalid_tool_calls": [{"name": "f", "args": "{x"}]})
    assert [(call.arguments, call.malformed) for call in message.calls] == [("{x", True)]


@needs_public_data
def test_public_samples():
    with (PUBLIC_DATA / "formats/MANIFEST.tsv").open(encoding="utf-8") as manifest:
        rows = [row for row in csv.DictReader(manifest, delimiter="\t") if row["file"].startswith(("ot", "lang"))]
    assert rows
    for row in rows:
        runs = read_path(PUBLIC_DATA / "formats" / row["file"])
        assert len(runs) == int(row["runs"]), row["file"]
        assert row["tool_calls"] in ("", str(sum(len(list(run.calls())) for run in runs))), row["file"]


def test_a_dump_may_have_ids_of_its_own():
    spans = [
        raw | {"context": {"trace_id": "run-1", "span_id": f"step-{n}"}} for n, raw in enumerate(console(order_spans()))
    ]
    (run,) = read_runs(*spans)
    assert (run.id, outline(run)) == ("run-1", EXPECTED)
