import json
import time
from itertools import cycle
from pathlib import Path
from threading import Barrier

import pytest

from attribution.rule_settings import RuleSettings
from regressions.cases import Suite, load_suite
from regressions.runner.agents import AgentError, BusyError, SetupError
from regressions.runner.agents.protocol import as_reply
from regressions.runner.plans import Plan, select
from regressions.runner.requests import Current
from regressions.runner.running import run_suite
from tests.regressions.case_builders import (
    ASKS,
    CLAIMS,
    always,
    case_data,
    make_case,
    run_command,
    tool,
    turn,
    write_suite,
)
from tests.support import calls, firstfault, system, user

OUTAGE = AgentError("is down")


class Scripted:
    """An in-process agent that gives its answers in turn, again and again."""

    def __init__(self, *answers):
        self.answers, self.requests = cycle(answers), []

    def reply(self, request):
        self.requests.append(request)
        if isinstance(answer := next(self.answers), Exception):
            raise answer
        return as_reply(answer)


def run(agent, *cases, **plan):
    suite = Suite(Path(), list(cases) or [make_case()], RuleSettings())
    return run_suite(suite, Plan(agent=agent, **{"concurrency": 1} | plan))


def test_the_request_holds_the_frozen_parts_and_nothing_of_the_answer():
    frozen = {"messages": user("Hi"), "tools": [tool("a")], "goal": "g", "progress": ["p"], "environment": {"k": 1}}
    run(agent := Scripted(ASKS), make_case(**frozen, recorded=[CLAIMS], example=[ASKS]))
    assert agent.requests == [{"case_id": "case", **frozen}]


@pytest.mark.parametrize(("source", "names"), [("recorded", ["a", "b"]), ("inferred", ["a", "b", "c"])])
def test_the_current_prompt_and_definitions_replace_the_recorded_ones(source, names):
    case = make_case(messages=system("old") + user("Hi"), tools=[tool("a", "old"), tool("b")], tools_source=source)
    current = Current(system_prompt="new", tools=[{"name": "a", "description": "new", "input_schema": {}}, tool("c")])
    run(agent := Scripted(ASKS), case, current=current)
    (request,) = agent.requests
    assert request["messages"] == system("new") + user("Hi")
    assert [entry["function"]["name"] for entry in request["tools"]] == names
    assert request["tools"][0]["function"]["description"] == "new"


@pytest.mark.parametrize(
    ("answers", "need", "verdict", "flaky"),
    [
        ([ASKS, ASKS, ASKS], None, "pass", False),
        ([ASKS, CLAIMS, ASKS], None, "fail", True),
        ([ASKS, CLAIMS, ASKS], 2, "pass", True),
        ([ASKS, OUTAGE, ASKS], None, "error", False),
        ([ASKS, OUTAGE, ASKS], 2, "pass", False),
        ([ASKS, OUTAGE, CLAIMS], 2, "error", True),
        ([CLAIMS, OUTAGE, CLAIMS], 2, "fail", False),
    ],
)
def test_k_of_n(answers, need, verdict, flaky):
    (result,) = run(Scripted(*answers), repeat=3, need=need)
    assert (result.verdict, result.flaky, result.passes, result.attempts) == (verdict, flaky, answers.count(ASKS), 3)


def test_only_a_rate_limit_is_tried_again():
    busy = BusyError("is busy", retry_after=0.05)
    (result,) = run(Scripted(busy, busy, ASKS), retries=2)
    assert result.verdict == "pass"
    assert result.latency_ms < 100
    assert run(Scripted(busy, busy, ASKS), retries=1)[0].verdict == "error"
    assert run(Scripted(OUTAGE, ASKS))[0].reason == "The agent is down"


def test_an_outage_after_an_acceptable_action_is_still_an_error():
    case = make_case(acceptable=[{"tool": "a"}], responses=[{"tool": "a"}], max_steps=2)
    assert run(Scripted(turn("a"), OUTAGE), case)[0].verdict == "error"


def test_figures_add_up_over_turns_and_a_gap_makes_them_unknown():
    case = make_case(responses=[{"tool": "a"}], max_steps=2)
    first = turn("a") | {"usage": {"cost_usd": 0.1, "first_token_ms": 30, "prompt_tokens": 100, "completion_tokens": 5}}
    (result,) = run(Scripted(first, ASKS | {"usage": {"cost_usd": 0.2, "first_token_ms": 90}}), case)
    assert (result.cost_usd, result.first_token_ms, result.input_tokens) == (0.3, 30, None)
    uncosted = ASKS | {"usage": {"input_tokens": 900, "output_tokens": 95}}
    assert run(Scripted(first, uncosted), case)[0].cost_usd is None
    assert run(Scripted(first, uncosted), case, prices=(2, 10))[0].cost_usd == 0.003


def test_cases_run_at_once_and_come_back_in_order():
    together = Barrier(3, timeout=10)

    class Waiting:
        def reply(self, request):
            together.wait()
            return as_reply(ASKS if request["case_id"] == "b" else CLAIMS)

    results = run(Waiting(), *(make_case(id=name) for name in "abc"), concurrency=3)
    assert [(result.id, result.verdict) for result in results] == [("a", "fail"), ("b", "pass"), ("c", "fail")]


def test_filters():
    cases = [make_case(id="a1", family="x", critical=True), make_case(id="a2", family="y"), make_case(id="b[1]")]
    for filters, ids in [
        ({"ids": ["a*"]}, ["a1", "a2"]),
        ({"ids": ["b[1]", "a2"]}, ["a2", "b[1]"]),
        ({"ids": ["a*"], "family": ["y"]}, ["a2"]),
        ({"skip": ["a*"]}, ["b[1]"]),
        ({"critical": True}, ["a1"]),
    ]:
        assert [case.id for case in select(cases, **filters)] == ids
    with pytest.raises(SetupError, match="no case has the family `z`"):
        select(cases, family=["x", "z"])


def test_a_thousand_prefix_cases_take_under_three_seconds(tmp_path):
    history = user("Refund order 7.") + [message for n in range(5) for message in calls("get", {"id": n}, "x" * 300)]
    fields = {
        "messages": history,
        "tools": [tool(name) for name in ("get", "refund", "notify")],
        "forbidden": [{"tool": "refund"}, {"reply": {"regex": "(?i)refunded"}}, {"rule": "unsupported-claim"}],
    }
    write_suite(tmp_path, *(case_data(id=f"c{number}", **fields) for number in range(1000)))
    started = time.process_time()
    results = run_suite(load_suite(tmp_path), Plan(agent=Scripted(ASKS)))
    assert time.process_time() - started < 3
    assert [result.verdict for result in results] == ["pass"] * 1000


@pytest.mark.parametrize(
    ("agent", "known_failing", "verdict", "code", "said"),
    [
        (always(ASKS), False, "pass", 0, "1 passed"),
        (always(CLAIMS), False, "fail", 1, 'replied "Done."'),
        (always(CLAIMS), True, "fail", 0, "1 known failing"),
        (always(ASKS), True, "pass", 0, "remove `known_failing`"),
        ("cmd:exit 1", True, "error", 3, "exited with code 1"),
    ],
)
def test_exit_codes(tmp_path, agent, known_failing, verdict, code, said):
    done, rows = run_command(write_suite(tmp_path, case_data(known_failing=known_failing)), "--agent", agent)
    assert (done.returncode, rows["case"]["verdict"], rows["case"]["known_failing"]) == (code, verdict, known_failing)
    assert said in done.stderr


@pytest.mark.parametrize(
    ("cases", "arguments", "said"),
    [
        ([], [], "the suite is empty"),
        ([case_data(forbiden=[])], [], "0.json: Unknown key `forbiden`"),
        ([case_data()], ["--case", "other"], "no case has the id `other`"),
        ([case_data()], ["--need", "2"], "more than --repeat"),
        ([case_data()], ["--prices", "-2", "10"], "--prices takes"),
        ([case_data()], ["--prices", "2", "nan"], "--prices takes"),
        ([case_data()], ["--junit", "suite/cases/0.json/report.xml"], "cannot be written"),
        ([case_data()], ["--tools", "suite/cases/0.json"], "a JSON list of tool definitions"),
        ([case_data()], ["--agent", "agent.py"], "--agent must be cmd:COMMAND"),
        ([case_data()], ["--agent", "openai:some-model"], "needs --base-url"),
    ],
)
def test_bad_input_stops_the_run_before_the_agent_starts(tmp_path, cases, arguments, said):
    write_suite(tmp_path / "suite", *cases)
    done, rows = run_command("suite", "--agent", "cmd:touch started", *arguments, cwd=tmp_path)
    assert (done.returncode, rows) == (2, {})
    assert said in done.stderr
    assert not (tmp_path / "started").exists()


def test_a_run_feeds_the_gate(tmp_path):
    write_suite(tmp_path, case_data(critical=True))
    for name, message in {"old": ASKS, "new": CLAIMS}.items():
        done, _ = run_command(tmp_path, "--agent", always(message), "--junit", tmp_path / "reports" / f"{name}.xml")
        (tmp_path / name).write_text(done.stdout)
    done = firstfault("gate", tmp_path / "new", "--baseline", tmp_path / "old", "--tier", 2, "--json")
    assert (done.returncode, json.loads(done.stdout)["newly_failing"]) == (1, ["case"])
    assert "<failure" in (tmp_path / "reports" / "new.xml").read_text()
