import ast
import gzip
import json
import random
import shutil
import subprocess
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import pytest
from openai.types.chat import ChatCompletionMessage

from firstfault import client
from firstfault.client import Reporter, Stats
from ingest.items import ProblemEvent
from tests.processes import serving
from tests.support import json_lines, read_bytes, read_runs, user


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        records = [json.loads(line) for line in gzip.decompress(body).splitlines()]
        self.server.requests.append((self.path, self.headers))
        self.server.is_open.wait()
        status, headers, answer = self.server.answer(records)
        if status == 201:
            self.server.records += records
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.encode())

    do_GET = do_POST  # noqa: N815


def accept(records, rejected=0):
    return 201, {}, json.dumps({"stored": len(records) - rejected, "rejected": rejected})


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(client, "FIRST_RETRY_SECONDS", 0.001)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("FIRSTFAULT_URL", raising=False)
    with serving(Handler) as mock:
        mock.requests, mock.records, mock.answer, mock.is_open = [], [], accept, threading.Event()
        mock.handle_error = lambda *_: None
        mock.is_open.set()
        yield mock
        mock.is_open.set()


def reported(server, count=1, token="t"):
    reporter = Reporter(server.url, token)
    for number in range(count):
        reporter.run(f"r{number}", user("hi"))
    assert reporter.flush()
    return reporter.stats()


def test_runs_problems_and_signals_arrive_in_a_form_that_ingest_reads(server, monkeypatch):
    monkeypatch.setenv("FIRSTFAULT_URL", server.url + "/")
    monkeypatch.setenv("FIRSTFAULT_TOKEN", "t\n")
    reporter = Reporter()
    reporter.run("r", user("退款"), outcome="failed", version="1.4")
    reporter.problem("r", "unknown-tool", "NO_TOOL", step=2)
    reporter.signal("r", "verifier", outcome="failed")
    assert reporter.flush()
    run, problem = (located.item for located in read_bytes(json_lines(*server.records[:2])))
    assert (run.id, run.goal, run.outcome, run.version) == ("r", "退款", "failed", "1.4")
    assert problem == ProblemEvent(run_id="r", kind="unknown-tool", code="NO_TOOL", step=2, at=problem.at)
    assert server.records[2] == {"run_id": "r", "signal": "verifier", "text": "", "outcome": "failed"}
    path, headers = server.requests[0]
    assert (path, headers["Authorization"]) == ("/api/imports/", "Bearer t")
    assert (headers["Content-Type"], headers["Content-Encoding"]) == ("application/x-ndjson", "gzip")
    assert reporter.stats() == Stats(queued=0, sent=3, dropped={})


def agent(reporter):
    random.seed(7)
    messages = user("pick")
    for _ in range(20):
        messages.append({"role": "assistant", "content": str(random.random())})
        reporter.run("r", messages)
    return messages


@pytest.mark.parametrize("mode", ["on", "slow", "failing", "hanging up"])
def test_the_agent_gets_the_same_result_without_waiting(server, mode):
    off = Reporter()
    expected = agent(off)
    assert (off.stats(), server.requests) == (Stats(0, 0, {}), [])
    server.answer = {"failing": lambda _: (500, {}, ""), "hanging up": lambda _: 1 / 0}.get(mode, accept)
    if mode == "slow":
        server.is_open.clear()
    reporter = Reporter(server.url, "t")
    assert agent(reporter) == expected
    if mode == "slow":
        assert not reporter.flush(0.05)
        assert reporter.stats() == Stats(20, 0, {})
        server.is_open.set()
    assert reporter.flush()
    stats = reporter.stats()
    assert (stats.sent, sum(stats.dropped.values())) == ((20, 0) if mode in ("on", "slow") else (0, 20))
    assert [len(record["messages"]) for record in server.records] == list(range(2, 2 + stats.sent))


def test_sdk_objects_are_read_like_dictionaries(server):
    @dataclass
    class Message:
        role: str
        content: str

    call = {"id": "c", "type": "function", "function": {"name": "find", "arguments": "{}"}}
    messages = deque(
        [
            Message("user", "hi"),
            ChatCompletionMessage(role="assistant", tool_calls=[call]),
            SimpleNamespace(role="tool", tool_call_id="c", content="found"),
        ]
    )
    stream = iter("abc")
    reporter = Reporter(server.url, "t")
    reporter.run("r", messages, stream=stream)
    assert reporter.flush()
    (run,) = read_runs(*server.records)
    assert (run.goal, run.step(2).call.name, run.step(2).call.result) == ("hi", "find", "found")
    assert list(stream) == ["a", "b", "c"]


def test_what_cannot_be_queued_is_counted_and_logged_once(server, caplog):
    server.is_open.clear()
    reporter = Reporter(server.url, "t", max_queued_bytes=2500)
    circular = []
    circular.append(circular)
    reporter.run("r", circular)
    for _ in range(10):
        reporter.run("r", user("x" * 1000))
    assert reporter.stats() == Stats(2, 0, {"not JSON": 1, "queue full": 8})
    assert len(caplog.records) == 2
    server.is_open.set()
    assert reporter.flush()
    reporter.run("r", user("x" * 1000))
    assert reporter.flush()
    assert reporter.stats().sent == 3


def test_a_busy_server_is_given_the_time_it_asks_for(server):
    answers = [(429, {"Retry-After": "soon"}, ""), (503, {"Retry-After": "1"}, "")]
    server.answer = lambda records: answers.pop() if answers else accept(records)
    start = time.monotonic()
    assert reported(server) == Stats(0, 1, {})
    assert time.monotonic() - start >= 1


def test_a_batch_that_is_too_large_is_split_down_to_the_record_at_fault(server):
    server.answer = lambda records: (413, {}, "") if any(run["id"] == "r5" for run in records) else accept(records)
    assert reported(server, 12) == Stats(0, 11, {"HTTP 413": 1})


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((401, {}, ""), "HTTP 401"),
        (accept([{}], rejected=1), "rejected"),
        ((200, {}, "<html>Sign in</html>"), "bad request or answer (JSONDecodeError)"),
        *(((status, {"Location": "/elsewhere"}, ""), f"HTTP {status}") for status in (301, 302, 303, 307, 308)),
    ],
)
def test_a_refusal_or_a_redirect_is_counted_and_never_followed(server, answer, cause):
    server.answer = lambda _: answer
    assert reported(server) == Stats(0, 0, {cause: 1})
    assert len(server.requests) == 1


def test_bad_settings_are_counted_without_showing_the_token(server, caplog):
    assert reported(server, token="first\nsecond").dropped == {"bad request or answer (ValueError)": 1}
    assert "second" not in caplog.text
    reporter = Reporter(server.url.removeprefix("http://"))
    reporter.signal("r", "complaint")
    assert reporter.stats().dropped == {"URL without http:// or https://": 1}


def run_with_a_copy(folder, server, script):
    shutil.copy(client.__file__, folder / "reporting.py")
    code = f"import reporting\nreporter = reporting.Reporter({server.url!r}, 't')\n{script}"
    return subprocess.run([sys.executable, "-S", "-c", code], cwd=folder, capture_output=True, text=True, timeout=30)


def test_each_process_sends_its_own_records_before_it_exits(server, tmp_path):
    script = """
import multiprocessing
reporter.run("before", [])
child = multiprocessing.get_context("fork").Process(target=reporter.run, args=("child", []))
child.start()
child.join()
reporter.run("after", [])
"""
    assert run_with_a_copy(tmp_path, server, script).returncode == 0
    assert sorted(record["id"] for record in server.records) == ["after", "before", "child"]


def test_the_sender_imports_nothing_that_a_fork_could_interrupt(server, tmp_path):
    script = "import sys\nbefore = set(sys.modules)\nreporter.run('r', [])\nreporter.flush()\n"
    assert run_with_a_copy(tmp_path, server, script + "print(set(sys.modules) - before)").stdout == "set()\n"


def test_a_stalled_server_does_not_hold_up_exit(server, tmp_path):
    server.is_open.clear()
    result = run_with_a_copy(tmp_path, server, "reporting.EXIT_SECONDS = 0.1\nreporter.run('r', [])")
    assert (result.returncode, result.stderr) == (0, "Firstfault left 1 record(s) unsent at exit.\n")


def test_it_is_written_for_python_3_9():
    assert ast.parse(Path(client.__file__).read_text(), feature_version=(3, 9)).body
