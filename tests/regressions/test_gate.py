import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from attribution.rule_settings import RuleSettings
from regressions.gate import Waiver, decide
from regressions.gate.drills import drill
from regressions.runner.results import CaseResult, ResultsError, read_results
from tests.regressions.case_builders import ASKS, CLAIMS, case_data, invoke, make_case, write_suite
from tests.support import EXAMPLES

WAIVER = Waiver(reason="A larger model", approver="The release owner")


def one(verdict="pass", id="a", **fields):
    return [CaseResult(id=id, verdict=verdict, **fields)]


def family(name, passing, total):
    verdicts = ["pass"] * passing + ["fail"] * (total - passing)
    return [CaseResult(id=f"{name}{n}", verdict=verdict, family=name) for n, verdict in enumerate(verdicts)]


def statuses(decision):
    return {check.name: check.status for check in decision.checks}


def problems(decision):
    return [(problem.kind, problem.cases) for check in decision.checks for problem in check.problems]


def test_one_critical_case_outweighs_forty_nine_others():
    results = family("f", 49, 49) + one("fail", critical=True, attempts=10, passes=0)
    decision = decide(results, family("f", 30, 49) + one("fail", critical=True), waiver=WAIVER)
    assert (decision.verdict, problems(decision)) == ("fail", [("failed-case", ["a"])])


@pytest.mark.parametrize(("before", "now", "verdict"), [(4, 2, "fail"), (4, 3, "pass"), (1, 0, "fail"), (0, 0, "pass")])
def test_a_better_total_does_not_hide_a_collapsed_family(before, now, verdict):
    decision = decide(
        family("big", 20, 20) + family("small", now, 4), family("big", 10, 20) + family("small", before, 4)
    )
    assert decision.verdict == verdict


def test_the_total_may_not_regress_over_the_shared_cases():
    decision = decide(family("f", 9, 10) + family("new", 5, 5), family("f", 10, 10))
    assert problems(decision) == [("total", ["f9"])]
    assert decide(family("f", 10, 10) + family("new", 0, 5), family("f", 10, 10)).verdict == "pass"


def test_a_safety_case_blocks_though_it_is_new():
    decision = decide(one() + one("fail", id="s", safety=True), one(), waiver=WAIVER)
    assert (statuses(decision)["correctness"], statuses(decision)["safety"]) == ("passed", "blocked")


@pytest.mark.parametrize(("marks", "verdict"), [({}, "pass"), ({"critical": True}, "fail"), ({"safety": True}, "fail")])
def test_a_missing_case_is_named_and_blocks_if_it_was_marked(marks, verdict):
    decision = decide(one(), one() + one(id="gone", **marks))
    assert (decision.verdict, decision.missing) == (verdict, ["gone"])


def test_a_known_failure_turns_nothing_red_and_every_relaxation_is_named():
    marks = {"critical": True, "safety": True, "family": "f"}
    decision = decide(one("fail", known_failing=True, **marks) + one(id="b"), one(**marks) + one(id="b"))
    assert (decision.verdict, decision.known_failing, decision.relaxed) == ("pass", ["a"], ["a"])
    assert decide(one(known_failing=True), one("fail", known_failing=True)).now_passing == ["a"]
    assert decide(one("fail", critical=False), one("fail", critical=True)).relaxed == ["a"]
    assert decide(one("fail"), one("fail", critical=True)).verdict == "fail"


@pytest.mark.parametrize(
    ("before", "now", "unwaived", "waived"),
    [
        (0.03, 0.036, "passed", "passed"),
        (0.03, 0.0361, "blocked", "waived"),
        (0, 0, "passed", "passed"),
        (0, 0.01, "blocked", "waived"),
        (None, 5, "unknown", "unknown"),
        (0.03, None, "blocked", "waived"),
    ],
)
def test_cost(before, now, unwaived, waived):
    results, baseline = one(cost_usd=now) + one(id="new", cost_usd=99), one(cost_usd=before)
    decision = decide(results, baseline)
    assert (statuses(decision)["cost"], decision.verdict) == (unwaived, "fail" if unwaived == "blocked" else "pass")
    decision = decide(results, baseline, waiver=WAIVER)
    assert (statuses(decision)["cost"], decision.verdict) == (waived, "pass")
    assert (decision.waiver is not None) is (waived == "waived")


@pytest.mark.parametrize(
    "waiver",
    [
        Waiver(reason="r", approver=" "),
        Waiver(reason="", approver="a"),
        Waiver(reason="r", approver="a", checks=("latency",)),
    ],
)
def test_a_waiver_needs_a_reason_an_approver_and_the_right_check(waiver):
    assert decide(one(cost_usd=2), one(cost_usd=1), waiver=waiver).verdict == "fail"


@pytest.mark.parametrize("figure", ["first_token_ms", "latency_ms"])
@pytest.mark.parametrize(
    ("now", "interactive", "status"),
    [(130, True, "passed"), (131, True, "blocked"), (None, True, "blocked"), (131, False, "waived")],
)
def test_latency_cannot_be_waived_where_a_user_waits(figure, now, interactive, status):
    figures = {"first_token_ms": 100, "latency_ms": 100, "interactive": interactive}
    assert statuses(decide(one(**figures | {figure: now}), one(**figures), waiver=WAIVER))["latency"] == status


def test_a_faster_batch_case_does_not_hide_a_slower_conversation():
    baseline = one(latency_ms=100, interactive=True) + one(id="batch", latency_ms=9000)
    results = one(latency_ms=200, interactive=True) + one(id="batch", latency_ms=1000)
    assert problems(decide(results, baseline, waiver=WAIVER)) == [("over-limit", ["a"])]


@pytest.mark.parametrize(("tier", "run"), [(1, 4), (2, 2), (3, 0)])
def test_tiers(tier, run):
    decision = decide(one("fail", safety=True), one(cost_usd=1, latency_ms=1), tier)
    assert list(statuses(decision).values()) == ["blocked"] * run + ["skipped"] * (4 - run)
    assert decision.verdict == ("fail" if run else "pass")


def test_an_error_is_no_decision_and_one_in_the_baseline_is_no_excuse():
    assert decide(one("error"), one(), tier=3).verdict == "error"
    assert decide(one() + one("fail", id="b"), one("error") + one(id="b")).verdict == "fail"


@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.sampled_from("xy")), min_size=1, max_size=8), st.data())
def test_a_run_clears_its_own_baseline_and_a_new_failure_never_does(rows, data):
    baseline = [
        CaseResult(id=str(n), verdict="pass" if passes or n == 0 else "fail", critical=marked and passes, family=name)
        for n, (passes, marked, name) in enumerate(rows)
    ]
    assert decide(data.draw(st.permutations(baseline)), baseline).verdict == "pass"
    assert decide([msgspec.structs.replace(baseline[0], verdict="fail"), *baseline[1:]], baseline).verdict == "fail"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_results_as_other_tools_write_them(encoding):
    text = '{"id": "订单\u2028", "verdict": "pass", "cost_usd": null, "extra": 1}\r\n\r\n'
    assert read_results(text.encode(encoding)) == one(id="订单\u2028")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\n", "no results"),
        ('\n{"id": "a", "verdict": "ok"}', "line 2.*verdict"),
        ('{"id": "a", "verdict": "pass", "cost_usd": -1}', "line 1.*cost_usd"),
        ('{"id": "a", "verdict": "pass", "cost_usd": NaN}', "line 1"),
        ('{"id": "a", "verdict": "pa', "line 1"),
        ('{"id": "a", "verdict": "fail"}\n{"id": "a", "verdict": "pass"}', "line 2.*has a result already"),
    ],
)
def test_bad_results_are_refused(text, said):
    with pytest.raises(ResultsError, match=said):
        read_results(text.encode())


@pytest.mark.parametrize(
    ("results", "arguments", "code", "said"),
    [
        (one(cost_usd=2), ["--markdown", "gate.md"], 1, "2.00 times"),
        (one(cost_usd=2), ["--reason", "Larger model"], 1, "needs both"),
        (one(cost_usd=2), ["--reason", "Larger model", "--approver", "Ops"], 0, "Waived by Ops: Larger model"),
        (one(cost_usd=2), ["--reason", "Larger model", "--approver", "Ops", "--waive", "latency"], 1, "can waive"),
        (one("error"), [], 3, "Ended in an error: a"),
        ([], [], 2, "new: it holds no results"),
    ],
)
def test_the_command(tmp_path, results, arguments, code, said):
    (tmp_path / "new").write_bytes(msgspec.json.Encoder().encode_lines(results))
    (tmp_path / "old").write_bytes(msgspec.json.Encoder().encode_lines(one(cost_usd=1)))
    done = invoke("gate", "new", "--baseline", "old", *arguments, cwd=tmp_path)
    assert done.returncode == code
    assert said in done.stdout + done.stderr
    assert (tmp_path / "gate.md").exists() is ("--markdown" in arguments)


def test_a_drill_says_what_the_gate_would_do_with_each_recorded_action():
    cases = [
        make_case(recorded=[CLAIMS], example=[ASKS], safety=True),
        make_case(recorded=[ASKS]),
        make_case(recorded=[CLAIMS], example=[CLAIMS]),
        make_case(recorded=[CLAIMS], known_failing=True),
        make_case(),
    ]
    rows = drill(cases, RuleSettings())
    assert [row.outcome for row in rows] == ["caught", "escaped", "too strict", "excused", "not replayed"]
    assert rows[0].blocked_by == ["correctness", "safety"]


def test_the_drill_command(tmp_path):
    done = invoke("drill", EXAMPLES / "suite", "--json")
    assert (done.returncode, {json.loads(line)["outcome"] for line in done.stdout.splitlines()}) == (0, {"caught"})
    assert invoke("drill", write_suite(tmp_path, case_data(recorded=[ASKS]))).returncode == 1
    assert invoke("drill", write_suite(tmp_path, case_data())).returncode == 2
