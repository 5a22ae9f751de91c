import json
import socket
import subprocess
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler

import pytest

from regressions.runner.agents import AgentError, AgentOptions, BusyError, SetupError, open_agent
from tests.processes import serving, wait_for
from tests.regressions.case_builders import ASKS, CLAIMS, case_data, run_command, tool, turn, write_suite
from tests.support import FIRSTFAULT, system, user

KEY = "key-for-the-mock"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.seen.append((self.path, self.headers, body))
        status, answer, headers = self.server.answer(body)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            for chunk in [json.dumps(answer).encode()] if isinstance(answer, dict) else answer:
                self.wfile.write(chunk)


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "FIRSTFAULT_AGENT_TOKEN"):
        monkeypatch.setenv(variable, KEY)


@pytest.fixture
def server():
    with serving(Handler) as mock:
        mock.seen = []
        yield mock


def in_turn(*answers):
    remaining = iter(answers)
    return lambda _: next(remaining)


def ask(url, timeout=10):
    with closing(open_agent(url, AgentOptions(timeout=timeout))) as agent:
        return agent.reply({"case_id": "case"})


def test_an_endpoint_gets_the_request_again_after_a_rate_limit(tmp_path, server):
    server.answer = in_turn((429, {}, {"Retry-After": "0"}), (200, ASKS, {}))
    done, _ = run_command(write_suite(tmp_path, case_data()), "--agent", f"{server.url}/turn")
    assert done.returncode == 0
    assert [(path, headers["authorization"], body["case_id"]) for path, headers, body in server.seen] == [
        ("/turn", f"Bearer {KEY}", "case")
    ] * 2


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((500, ASKS, {}), "HTTP 500"),
        ((401, {"error": f"bad key {KEY}"}, {}), r"HTTP 401.*bad key \[key\]"),
        ((200, {"error": {"message": f"bad key {KEY}"}}, {}), r"answered with an error.*bad key \[key\]"),
        ((307, {}, {"Location": "/elsewhere"}), "HTTP 307"),
        ((200, [b"<html>Sign in</html>"], {}), "other than one JSON message"),
        ((200, {"choices": [{"message": ASKS, "finish_reason": "error"}]}, {}), "answered with an error"),
    ],
)
def test_an_outage_is_an_error(server, answer, said):
    server.answer = in_turn(answer)
    with pytest.raises(AgentError, match=said) as raised:
        ask(server.url)
    assert not isinstance(raised.value, BusyError)
    assert len(server.seen) == 1


def test_a_port_that_nothing_listens_on_is_an_error():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(AgentError, match="could not be reached"):
            ask(f"http://127.0.0.1:{held.getsockname()[1]}")


def test_a_password_in_a_mistyped_address_is_not_shown():
    with pytest.raises(SetupError, match="needs --agent with") as raised:
        ask("http://me:hunter/2@127.0.0.1/")
    assert "hunter" not in str(raised.value)


def test_a_trickle_does_not_outlast_the_timeout(server):
    server.answer = in_turn((200, (time.sleep(0.05) or b" " for _ in range(100)), {}))
    with pytest.raises(AgentError, match=r"within 0\.3 s"):
        ask(server.url, timeout=0.3)


def test_a_cancelled_run_does_not_wait_for_its_requests(tmp_path, server):
    is_over = threading.Event()
    server.answer = lambda _: is_over.wait() and (200, ASKS, {})
    server.handle_error = lambda *_: None
    with subprocess.Popen([FIRSTFAULT, "run", write_suite(tmp_path, case_data()), "--agent", server.url]) as run:
        try:
            wait_for(lambda: server.seen, "the request")
            run.terminate()
            assert run.wait(10) == 130
        finally:
            is_over.set()


def test_a_prompt_fix_turns_a_case_green(tmp_path, server):
    def model(body):
        message = ASKS if "Ask first" in body["messages"][0]["content"] else CLAIMS
        return 200, {"choices": [{"message": message}], "usage": {"prompt_tokens": 900, "completion_tokens": 20}}, {}

    server.answer = model
    offered = tool("a")
    offered["function"]["parameters"] |= {"properties": {"n": {"$ref": "#/$defs/n", "minimum": 1}}}
    write_suite(tmp_path, case_data(messages=system("Be quick.") + user("{{ x }}"), tools=[offered]))
    (tmp_path / "prompt.md").write_text("Ask first.")
    options = ["--agent", "openai:m:1", "--base-url", f"{server.url}/v1/", "--model-option", "temperature=0"]
    assert run_command(tmp_path, *options)[0].returncode == 1
    done, rows = run_command(tmp_path, *options, "--system-prompt", tmp_path / "prompt.md", "--prices", 2, 10)
    assert (done.returncode, rows["case"]["cost_usd"]) == (0, 0.002)
    path, _, body = server.seen[-1]
    assert path == "/v1/chat/completions"
    assert body == {
        "model": "m:1",
        "temperature": 0,
        "messages": system("Ask first.") + user("{{ x }}"),
        "tools": [offered],
    }


def test_a_model_that_writes_code_blocks_is_offered_no_functions(tmp_path, server):
    server.answer = in_turn((200, {"choices": [{"message": turn(text="```bash\nls\n```")}]}, {}))
    write_suite(tmp_path, case_data(call_fence="bash", tools=[tool("bash")], acceptable=[{"tool": "bash"}]))
    assert run_command(tmp_path, "--agent", "openai:m", "--base-url", server.url)[0].returncode == 0
    assert "tools" not in server.seen[0][2]


def test_an_anthropic_model_gets_a_conversation_that_its_api_accepts(tmp_path, server):
    thinking = {"type": "thinking", "thinking": "Look.", "signature": "signed"}
    use = {"type": "tool_use", "id": "toolu_x", "name": "get", "input": {"id": 9}}
    usage = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5}
    server.answer = in_turn(
        (200, {"content": [thinking, use], "usage": usage}, {}),
        (200, {"content": [{"type": "text", "text": "Which order?"}], "usage": usage}, {}),
    )
    recorded = turn(("get", {"id": 7}), text="")
    recorded["tool_calls"][0]["id"] = "get:0"
    exchange = [recorded, {"role": "tool", "tool_call_id": "get:0", "content": "seven"}]
    picture = user([{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}])
    messages = system("Be kind.") + user("Hi") + exchange * 2 + picture
    write_suite(tmp_path, case_data(messages=messages, tools=[tool("get")], responses=[{"tool": "get"}], max_steps=2))

    _, rows = run_command(tmp_path, "--agent", "anthropic:m", "--base-url", server.url)

    assert (rows["case"]["verdict"], rows["case"]["input_tokens"]) == ("pass", 200)
    path, headers, body = server.seen[-1]
    assert (path, headers["x-api-key"], body["system"], body["max_tokens"]) == ("/v1/messages", KEY, "Be kind.", 4096)
    assert body["tools"] == [{"name": "get", "description": "", "input_schema": {"type": "object"}}]
    assert [message["role"] for message in body["messages"]] == ["user", "assistant"] * 3 + ["user"]
    blocks = [block for message in body["messages"] for block in message["content"]]
    assert [block["type"] for block in blocks] == [
        *["text", "tool_use", "tool_result", "tool_use", "tool_result"],
        *["image", "thinking", "tool_use", "tool_result"],
    ]
    assert thinking in blocks
    ids = [block.get("id") or block["tool_use_id"] for block in blocks if block["type"].startswith("tool")]
    assert ids == ["toolu_1", "toolu_1", "toolu_2", "toolu_2", "toolu_3", "toolu_3"]
