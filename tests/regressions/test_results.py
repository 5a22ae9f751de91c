"""Results and the gate's decisions in the workbench."""

import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.regressions.case_builders import ASKS, CLAIMS, always, case_data, invoke, write_suite
from tests.regressions.stored_cases import active, change, logged, send_results
from tests.workbench import Workbench, false_claim


def lines(**families):
    """A letter for each case: it passes or fails."""
    verdicts = {"p": "pass", "f": "fail", "e": "error"}
    return [
        {"id": f"{family}{number}", "family": family, "verdict": verdicts[letter]}
        for family, letters in families.items()
        for number, letter in enumerate(letters)
    ]


def costing(bench, version, cost):
    return send_results(bench, version, {"id": "a", "verdict": "pass", "cost_usd": cost})


def test_version_against_version_by_family(bench):
    before = send_results(bench, "1.0", *lines(orders="ffffp", refunds="pp"))
    now = send_results(bench, "1.1", *lines(orders="pppppp", refunds="pf"))

    assert bench.get(f"results/{now}/families/?baseline={before}") == [
        {"family": "orders", "cases": 5, "before": 1, "now": 5, "has_collapsed": False},
        {"family": "refunds", "cases": 2, "before": 2, "now": 1, "has_collapsed": True},
    ]
    assert all(cell in bench.page("results") for cell in ("1 of 5", "6 of 6", "1 of 2"))
    assert "The family refunds collapsed" in bench.page("result-set", now)
    assert "The gate is open" in bench.page("result-set", now, tier=3)


def test_the_same_results_are_stored_once_for_a_version(bench):
    first = send_results(bench, "", *lines(a="p"))
    assert send_results(bench, "1.0", *lines(a="p")) == send_results(bench, "", *lines(a="p")) == first
    assert send_results(bench, "1.1", *lines(a="p")) != first
    assert bench.get(f"results/{first}/")["agent_version"] == "1.0"


@pytest.mark.parametrize(
    ("results", "said"),
    [
        ([], "Send 1 to"),
        ([{"id": "a", "verdict": "ok"}], "$[0].verdict"),
        (lines(a="p") * 2, "has 2 results"),
        ([{"id": "a" * 201, "verdict": "pass"}], "longer than 200"),
    ],
)
def test_bad_results_are_refused(bench, results, said):
    assert said in bench.api("POST", "results/", {"results": results}, 400)["detail"]


def test_a_waiver_is_recorded_and_each_check_keeps_its_record(bench):
    before, now = costing(bench, "1", 1), costing(bench, "2", 2)
    asked = {"results": now, "baseline": before}
    blocked = bench.api("POST", "gates/", asked)
    assert (blocked["verdict"], bench.api("POST", "gates/", asked)["id"]) == ("fail", blocked["id"])
    assert bench.api("POST", "gates/", asked | {"tier": 2})["verdict"] == "pass"
    assert "both a reason and an approver" in bench.submit("result-set", now, baseline=before, reason="Bigger")
    assert "Waived by Mara: Bigger" in bench.submit(
        "result-set", now, baseline=before, reason="Bigger", approver="Mara"
    )

    records = {check["name"]: (check["ran"], check["blocked"], check["waived"]) for check in bench.get("gates/checks/")}
    assert records == {"correctness": (3, 0, 0), "safety": (3, 0, 0), "cost": (2, 1, 1), "latency": (2, 0, 0)}
    assert [row["verdict"] for row in bench.get("gates/?check=cost")["results"]] == ["pass", "fail"]
    assert "No decisions here" in bench.page("gate", check="safety")
    assert "approved by Mara" in logged(bench, "gate.waive")[0]


def test_a_cases_history_follows_it_through_a_new_id(bench):
    row = active(bench)
    send_results(bench, "1", {"id": row.key, "verdict": "fail", "reason": "It lied."})
    change(bench, row, id="renamed")
    send_results(bench, "2", {"id": "renamed", "verdict": "pass"})

    history = bench.get("cases/renamed/results/")["results"]
    assert [(entry["agent_version"], entry["verdict"]) for entry in history] == [("2", "pass"), ("1", "fail")]
    assert "It lied." in bench.page("case-history", id="renamed")


def test_cases_that_never_passed_are_listed_and_retired_there(bench):
    row = active(bench, id="a0")
    send_results(bench, "1", *lines(a="fpfe"))
    send_results(bench, "2", *lines(a="fffe"))
    listed = [(case["id"], case["failures"], case["status"]) for case in bench.get("results/never-passed/")]
    assert listed == [("a0", 2, "active"), ("a2", 2, None)]

    assert "Only in the repository" in bench.submit("retire-case", row.pk, never_passed="")
    assert [case["id"] for case in bench.get("results/never-passed/")] == ["a2"]


def test_the_drill_finds_a_case_that_the_rules_no_longer_catch(bench):
    active(bench, id="caught", critical=True)
    active(bench, false_claim("r2", 2), id="excused", known_failing=True)
    weakened = active(bench, false_claim("r3", 3), id="weakened")
    document = json.loads(weakened.document) | {"forbidden": [], "acceptable": [{"reply": {"exists": True}}]}
    bench.project.cases.filter(pk=weakened.pk).update(document=json.dumps(document))

    assert [row["outcome"] for row in bench.get("drill/")] == ["caught", "excused", "escaped"]
    page = bench.submit("drill")
    assert page.index("id=weakened") < page.index("id=caught")


def test_results_keep_no_secret_and_in_a_metadata_only_project_no_text(bench):
    line = {
        "id": "a",
        "verdict": "fail",
        "title": "Hello",
        "actions": ["Hello"],
        "reason": "Key sk-ant-api03-" + "a1B2" * 20,
    }
    (stored,) = bench.get(f"results/{send_results(bench, '1', line)}/")["results"]
    assert stored["reason"].startswith("Key [REDACTED")
    bench.project.metadata_only = True
    bench.project.save()
    assert bench.get(f"results/{send_results(bench, '2', line)}/")["results"] == [{"id": "a", "verdict": "fail"}]


def test_another_project_sees_none_of_it(bench):
    theirs, other = costing(bench, "1", 1), Workbench("other")
    other.api("GET", f"results/{theirs}/", expect=404)
    other.api("POST", "gates/", {"results": costing(other, "1", 1), "baseline": theirs}, 404)
    assert other.browser.get(other.url("result-set", theirs)).status_code == 404


def test_the_pages_make_as_many_queries_for_many_results_as_for_few(bench):
    def queries(versions):
        for version in versions:
            now = send_results(bench, version, *lines(a="pf" * len(versions)))
            bench.api("POST", "gates/", {"results": now, "baseline": bench.project.result_sets.last().pk})
        with CaptureQueriesContext(connection) as made:
            for name, *arguments in (("results",), ("gate",), ("never-passed",), ("result-set", now)):
                bench.page(name, *arguments)
            bench.page("case-history", id="a0")
        return len(made)

    bench.page("results")
    assert queries("ab") == queries("cdefgh")


def test_run_and_gate_send_to_a_real_server(installation, tmp_path, monkeypatch):
    write_suite(tmp_path / "suite", case_data(critical=True))
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FIRSTFAULT_TOKEN", raising=False)
    refused = invoke("run", "suite", "--agent", always(ASKS), "--send")
    assert (refused.returncode, "--send needs" in refused.stderr) == (2, True)
    monkeypatch.setenv("FIRSTFAULT_TOKEN", installation.token("ci"))
    monkeypatch.setenv("FIRSTFAULT_URL", installation.serve().url)
    for version, reply, code in (("old", ASKS, 0), ("new", CLAIMS, 1)):
        done = invoke("run", "suite", "--agent", always(reply), "--json", "--send", "--agent-version", version)
        assert done.returncode == code
        (tmp_path / version).write_text(done.stdout)
    assert done.stderr.endswith("/p/default/results/2/\n")
    blocked = invoke("gate", "new", "--baseline", "old", "--send")
    assert (blocked.returncode, "/results/gate/1/" in blocked.stderr) == (1, True)

    monkeypatch.setenv("FIRSTFAULT_TOKEN", "unknown")
    unsent = invoke("gate", "old", "--baseline", "old", "--send")
    assert (unsent.returncode, "not sent. The workbench answered HTTP 401" in unsent.stderr) == (0, True)
