import json
import signal
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from regressions.runner import processes
from regressions.runner.agents import AgentError, AgentOptions, BusyError, open_agent
from tests.regressions.case_builders import ASKS, always, case_data, script, write_suite
from tests.support import FIRSTFAULT

REQUEST = {"case_id": "订单; $(touch x)", "messages": [{"role": "user", "content": "x" * 200_000}]}
# One child begins a session of its own, and one is orphaned.
SPAWNS = """
    apart = subprocess.Popen(["sleep", "60"], start_new_session=True)
    orphan = subprocess.check_output("sleep 60 >/dev/null 2>&1 & echo $!", shell=True)
    pathlib.Path("pids.tmp").write_text(json.dumps([os.getpid(), apart.pid, int(orphan)]))
    os.rename("pids.tmp", "pids")
    time.sleep(60)
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def opened(name, timeout=20):
    return closing(open_agent(name, AgentOptions(timeout=timeout, interpreter=sys.executable)))


def ask(name, **options):
    with opened(name, **options) as agent:
        return agent.reply(REQUEST)


def function(folder, source):
    script(folder, source)
    return "python:agent_script:reply"


def soon(condition):
    deadline = time.monotonic() + 10
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def have_ended(folder):
    pids = json.loads((folder / "pids").read_text())
    return soon(lambda: not any(map(is_alive, pids)))


def test_a_command_reads_the_request_and_prints_a_message(tmp_path):
    source = """
        print("a log line", file=sys.stderr)
        usage = {"cost_usd": 0.5, "first_token_ms": 12}
        print(json.dumps({"role": "assistant", "content": json.load(sys.stdin)["case_id"], "usage": usage}, indent=2))
    """
    message, usage = ask(f"cmd:{script(tmp_path, source)}")
    assert (message["content"], usage.cost_usd, usage.first_token_ms) == (REQUEST["case_id"], 0.5, 12)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("cmd:./no-such-agent", "exited with code 127"),
        (f"{always(ASKS)}; echo broke >&2; exit 2", "exited with code 2: broke"),
        ("cmd:true", "other than one JSON message"),
        ("cmd:echo Which order?", "other than one JSON message"),
        (always({"status": "ok"}), "other than an assistant message"),
        (always({"error": {"message": "quota"}}), "answered with an error.*quota"),
        ("cmd:yes", "printed more than"),
        ("python:no_such_module:reply", "No module named 'no_such_module'"),
    ],
)
def test_no_answer_is_an_error_that_says_why(name, said):
    with pytest.raises(AgentError, match=said):
        ask(name)


def test_a_flood_that_is_over_at_once_is_not_cut_short_in_silence(monkeypatch):
    monkeypatch.setattr(processes, "MAX_OUTPUT_BYTES", len(json.dumps(ASKS)))
    assert ask(always(ASKS)).message == ASKS
    with pytest.raises(AgentError, match="printed more than"):
        ask(f"{always(ASKS)}; echo more")


def test_a_command_says_that_it_is_busy_with_its_exit_code():
    with pytest.raises(BusyError):
        ask("cmd:exit 75")


def test_a_child_left_in_the_background_neither_holds_up_the_turn_nor_outlives_it(tmp_path):
    assert ask(f'{always(ASKS)}; sleep 60 & echo "[$!]" > pids').message == ASKS
    assert have_ended(tmp_path)


@pytest.mark.parametrize("kind", ["cmd", "python"])
def test_a_timeout_ends_the_whole_tree(tmp_path, kind):
    name = f"cmd:{script(tmp_path, SPAWNS)}" if kind == "cmd" else function(tmp_path, f"def reply(request):{SPAWNS}")
    with pytest.raises(AgentError, match="did not finish within 2 s"):
        ask(name, timeout=2)
    assert have_ended(tmp_path)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_cancelled_run_ends_its_agents(tmp_path, sent):
    command = [FIRSTFAULT, "run", write_suite(tmp_path, case_data()), "--agent", f"cmd:{script(tmp_path, SPAWNS)}"]
    # A test run that was started in the background would pass on its deafness to SIGINT.
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
        assert soon((tmp_path / "pids").exists)
        run.send_signal(sent)
        assert run.wait(10) == 130
    assert have_ended(tmp_path)


def test_a_callable_is_loaded_once_and_may_print_and_import_the_users_modules(tmp_path):
    for name in ("protocol", "regressions"):
        (tmp_path / f"{name}.py").write_text("WORD = 'mine'")
    source = """
        import protocol, regressions
        print("loading")
        seen = []
        def reply(request):
            print("working", sys.stdin.read())
            seen.append(request)
            return f"{protocol.WORD} {regressions.WORD} {len(seen)} {request['case_id'][:2]}"
    """
    with opened(function(tmp_path, source)) as agent:
        assert [agent.reply(REQUEST).message["content"] for _ in range(2)] == ["mine mine 1 订单", "mine mine 2 订单"]


def test_a_callable_in_a_file_may_be_asynchronous_and_return_the_clients_own_message(tmp_path):
    (tmp_path / "src").mkdir()
    source = """
        from openai.types.chat import ChatCompletionMessage
        class Agent:
            async def reply(self, request):
                return ChatCompletionMessage(role="assistant", content="Which order?")
        agent = Agent()
    """
    script(tmp_path / "src", source)
    assert ask("python:src/agent_script.py:agent.reply", timeout=60).message == ASKS


def test_a_callable_that_raises_or_dies_costs_only_that_turn(tmp_path):
    source = """
        class RateLimitError(Exception):
            status_code = 429
        def reply(request):
            if request == "busy":
                raise RateLimitError("slow down")
            if request == "die":
                os._exit(1)
            return str(1 / request)
    """
    with opened(function(tmp_path, source)) as agent:
        with pytest.raises(BusyError, match="slow down"):
            agent.reply("busy")
        with pytest.raises(AgentError, match=r"ZeroDivisionError at agent_script\.py:\d+"):
            agent.reply(0)
        with pytest.raises(AgentError, match="stopped without an answer"):
            agent.reply("die")
        assert agent.reply(2).message["content"] == "0.5"
