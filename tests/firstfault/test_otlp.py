"""The live receiver."""

import gzip
import itertools
import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import openai
import pytest
import zstandard
from django.db import OperationalError, connection
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from tests.ingest.span_builders import TRACE, export, order_spans, pairs, protobuf
from tests.processes import http, serving, wait_for
from tests.workbench import screen_due_runs

PROTOBUF = "application/x-protobuf"


def post(bench, body, content_type=PROTOBUF, **headers):
    return bench.request("POST", "/v1/traces", body, content_type, **headers)


def steps(bench):
    return [(step["kind"], step.get("text")) for step in bench.get(f"runs/{TRACE}/")["trajectory"].get("steps", [])]


def tally(bench):
    return {
        fate: sum(batch[fate] for batch in bench.get("imports/")["results"])
        for fate in ("stored", "duplicate", "rejected")
    }


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [("identity", bytes), ("gzip", gzip.compress), ("deflate", zlib.compress), ("zstd", zstandard.compress)],
)
def test_a_run_is_readable_as_soon_as_it_is_acknowledged(bench, encoding, compress):
    response = post(bench, compress(protobuf(*order_spans())), **{"Content-Encoding": encoding, "Accept": PROTOBUF})
    assert (response.status_code, response["Content-Type"], response.content) == (200, PROTOBUF, b"")
    assert bench.get(f"runs/{TRACE}/")["tool_calls"] == 1


def test_spans_late_out_of_order_and_twice_give_the_same_run(bench):
    whole = type(bench)("whole")
    assert post(whole, export(*order_spans()), "application/json; charset=utf-8").json() == {}

    for span in [*reversed(order_spans()), *order_spans()[:2]]:
        post(bench, protobuf(span))
        screen_due_runs()

    assert bench.get(f"runs/{TRACE}/")["trajectory"] == whole.get(f"runs/{TRACE}/")["trajectory"]
    assert tally(bench) == {"stored": 4, "duplicate": 2, "rejected": 0}
    assert [(run["steps"], run["goal"]) for run in bench.get("runs/")["results"]] == [(3, "Where is order 7?")]


def test_the_same_trace_as_a_file_is_a_duplicate(bench):
    post(bench, protobuf(*order_spans()))
    screen_due_runs()
    assert bench.send(export(*order_spans()))["duplicate"] == 1


def test_late_spans_are_screened_and_shift_no_reviewed_evidence(bench):
    first, *late = order_spans()
    post(bench, protobuf(first))
    screen_due_runs()
    before = steps(bench)
    review = bench.confirm(TRACE, len(before), "tool-call")

    post(bench, protobuf(*late))

    assert bench.get("status/")["pending"] == 1
    assert len(steps(bench)) > len(before)
    assert "as it was reviewed" in bench.page("run", bench.run_pk(TRACE))
    assert bench.api("POST", "cases/", {"attribution": review["id"]})["case"]["source"]["step"] == len(before)


def test_a_bad_span_costs_only_itself(bench):
    good, bad = order_spans()[:2]
    bad["traceId"] = "0" * 32

    answer = ExportTraceServiceResponse.FromString(post(bench, protobuf(good, bad)).content)
    as_json = post(bench, export(bad), "application/json").json()

    assert answer.partial_success.rejected_spans == 1
    assert as_json["partialSuccess"]["rejectedSpans"] == "1"
    assert tally(bench) == {"stored": 1, "duplicate": 0, "rejected": 2}


def test_a_span_with_its_default_fields_left_out(bench):
    tool = {"traceId": TRACE, "spanId": "2" * 16, "attributes": pairs({"tool.name": "search"})}
    bare = {"resourceSpans": [{"scopeSpans": [{"spans": [{"traceId": TRACE, "spanId": "1" * 16}, tool]}]}]}
    assert post(bench, bare, "application/json").status_code == 200
    screen_due_runs()
    assert bench.get("status/")["runs"] == 1
    assert TRACE in bench.page("run", bench.run_pk(TRACE))


@pytest.mark.parametrize(
    ("body", "content_type", "encoding", "status"),
    [
        (b"\xff\xff\xff", PROTOBUF, "identity", 400),
        (b"{", "application/json", "identity", 400),
        (b"[" * 50_000, "application/json", "identity", 400),
        (b"plain", PROTOBUF, "gzip", 400),
        (gzip.compress(b"x" * 5000)[:-12], PROTOBUF, "gzip", 400),
        (b"", "text/plain", "identity", 415),
        (b"", PROTOBUF, "br", 415),
        (gzip.compress(bytes(200_000)), PROTOBUF, "gzip", 413),
        (zstandard.compress(bytes(200_000)), PROTOBUF, "zstd", 413),
    ],
    ids=range(9),
)
def test_an_unreadable_batch_is_refused_with_its_cause(bench, settings, body, content_type, encoding, status):
    settings.FIRSTFAULT_MAX_SPAN_BATCH_BYTES = 100_000
    response = post(bench, body or b"x", content_type, **{"Content-Encoding": encoding})
    assert response.status_code == status
    assert len(response.content) > 20
    assert response["Content-Type"] == (PROTOBUF if content_type == PROTOBUF else "application/json")


def test_an_unavailable_database_gets_a_status_that_exporters_retry(bench):
    def refuse(*_):
        raise OperationalError

    with connection.execute_wrapper(refuse):
        response = post(bench, protobuf(*order_spans()))
    assert (response.status_code, response["Retry-After"]) == (503, "2")


class Model(BaseHTTPRequestHandler):
    """Asks for a refund, and then says that it went through."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = {"id": "call_1", "type": "function", "function": {"name": "issue_refund", "arguments": '{"order": 7}'}}
        has_result = asked["messages"][-1]["role"] == "tool"
        message = {
            "role": "assistant",
            **({"content": "Your refund has been issued."} if has_result else {"tool_calls": [call]}),
        }
        usage = {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 25}
        reply = {"id": f"r{has_result}", "model": "mock", "choices": [{"index": 0, "message": message}], "usage": usage}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


@pytest.fixture
def model():
    with serving(Model, HTTPServer) as server, openai.OpenAI(base_url=server.url, api_key="none") as client:
        yield client


def test_an_instrumented_agent_reaches_the_queue_through_the_real_sdk(installation, model):
    server, authorization = installation.serve(), f"Bearer {installation.token()}"
    provider = TracerProvider(resource=Resource({"service.version": "7.1"}))
    exporter = OTLPSpanExporter(
        f"{server.url}/v1/traces", headers={"Authorization": authorization}, compression=Compression.Gzip
    )
    provider.add_span_processor(BatchSpanProcessor(exporter))
    OpenAIInstrumentor().instrument(tracer_provider=provider)
    tools = [{"type": "function", "function": {"name": "issue_refund", "parameters": {"type": "object"}}}]
    try:
        with provider.get_tracer("agent").start_as_current_span("support"):
            messages = [{"role": "user", "content": "Refund order 7."}]
            messages.append(
                model.chat.completions.create(model="mock", messages=messages, tools=tools).choices[0].message
            )
            messages.append({"role": "tool", "tool_call_id": "call_1", "content": '{"status": "blocked"}'})
            model.chat.completions.create(model="mock", messages=messages, tools=tools)
    finally:
        OpenAIInstrumentor().uninstrument()
        provider.shutdown()

    def get(path):
        return json.loads(http(f"{server.url}/api/{path}", Authorization=authorization)[1])

    (candidate,) = wait_for(lambda: get("candidates/?rule=unsupported-claim")["results"], "screening")
    run = get(f"runs/{candidate['run']}/")
    assert (run["version"], run["steps"], run["tool_calls"]) == ("7.1", 3, 1)
    assert run["trajectory"]["toolsets"] == [[{"name": "issue_refund", "parameters": {"type": "object"}}]]


@pytest.mark.parametrize("where", ["installation", pytest.param("team", marks=pytest.mark.services)])
def test_eight_clients_at_once_and_a_kill_after_the_last_answer_lose_nothing(request, where):
    installed = request.getfixturevalue(where)
    server, authorization = installed.serve(), f"Bearer {installed.token()}"
    # Span by span, so that the clients race to create and to extend the same runs.
    bodies = [
        protobuf(span | {"traceId": f"{trace:032x}"}) for trace, span in itertools.product(range(1, 41), order_spans())
    ]

    def send(body):
        return http(f"{server.url}/v1/traces", body, Authorization=authorization, Content_Type=PROTOBUF)[0]

    with ThreadPoolExecutor(8) as clients:
        assert set(clients.map(send, bodies + bodies[:20])) == {200}
    server.kill()

    server = installed.serve()
    runs = [
        json.loads(http(f"{server.url}/api/runs/{trace:032x}/", Authorization=authorization)[1])
        for trace in range(1, 41)
    ]
    assert {(run["steps"], run["tool_calls"]) for run in runs} == {(3, 1)}
    imports = json.loads(http(f"{server.url}/api/imports/", Authorization=authorization)[1])["results"]
    assert [sum(batch[fate] for batch in imports) for fate in ("stored", "duplicate")] == [160, 20]
