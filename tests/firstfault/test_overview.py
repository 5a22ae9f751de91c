"""The overview: its definitions, and that each figure is exactly the runs that it links to."""

import html
import json
import random
import re
from datetime import date, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from attribution.clusters.nightly import run_nightly
from attribution.pools.due import screen_due
from firstfault.overview import counting
from firstfault.overview.counting import count_due
from tests.support import EXAMPLES
from tests.workbench import Workbench, clean, false_claim

DAY = "2026-03-10T12:00:00Z"


def summary(run_id, status, at=DAY, **fields):
    return {"runId": run_id, "finalStatus": status, "startedAt": at, "modelSpans": [], "toolSpans": [], **fields}


def problem(run_id, code, kind="invalid-input", at=DAY, **fields):
    return {"event": "agent.problem", "taskId": run_id, "kind": kind, "code": code, "timestamp": at, **fields}


def completed(run_id, at=DAY, **fields):
    return {"event": "gateway.request.completed", "taskId": run_id, "timestamp": at, **fields}


def overview(bench, query=""):
    count_due(bench.project)
    return bench.get(f"overview/?{query}")


def listed(bench, figure):
    return {run["id"] for run in bench.get(f"overview/runs/?{figure['query']}&limit=500")["results"]}


def figures(node):
    if isinstance(node, dict) and "query" in node:
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from figures(child)


def varied_records(runs, seed=1):
    pick = random.Random(seed).choice
    for number in range(runs):
        at = f"{date(2026, 1, 25) + timedelta(days=pick([0, 6, 7, 20, 34, 35, 40]))}T{pick(['00:00', '23:59'])}:00Z"
        yield summary(
            f"r{number}",
            pick(["succeeded", "succeeded", "failed", "blocked", None]),
            at,
            taskType=pick(["orders", "退款 & more", None]),
            version=pick(["1.9", "1.10", None]),
            latencyMs=pick([None, 0, 1000, 1999, 9e6]),
            estimatedCostUsd=pick([None, 0, 0.002, 0.0049]),
        )
        for request in range(pick([0, 1, 2])):
            line = {"requestId": f"q{request}", "version": pick(["1.10", None, None])}
            yield completed(f"r{number}", at, resolvedModel=pick(["small", "large", None]), **line)
            if pick([True, False]):
                kind, code = pick([("invalid-input", "BAD_DATE"), ("unknown-tool", "")])
                yield problem(f"r{number}", code, kind, at, model=pick(["small", None]), **line)


@pytest.mark.parametrize("query", ["period=all", "since=2026-02-01&until=2026-02-28"])
def test_every_figure_is_exactly_the_runs_that_it_links_to(bench, query):
    timeline = json.loads((EXAMPLES / "runs" / "stage-timeline.json").read_text()) | {"startedAt": "2026-02-03T10:00Z"}
    bench.send(*varied_records(60), timeline, false_claim(started_at="2026-02-03T10:00:00Z"))
    bench.confirm("refund-1", 3, "misreport")
    Workbench("other").send(*varied_records(10, seed=2))
    found = overview(bench, query)
    assert found["blockers"]
    assert found["release"]["codes"]
    claims = {(figure["query"], figure["runs"]) for figure in figures(found)}
    assert len([runs for _, runs in claims if runs]) > 60
    for figure_query, runs in claims:
        assert len(listed(bench, {"query": figure_query})) == runs, figure_query

    page = bench.browser.get(f"{bench.url('overview')}?{query}").text
    links = {html.unescape(link) for link in re.findall(r'href="[^"?]*/overview/runs/\?([^"]*)"', page)}
    assert len(links) > 60
    assert links <= {figure_query for figure_query, _ in claims}
    behind = bench.browser.get(f"{bench.url('overview-runs')}?{found['overall']['failed']['query']}").text
    assert behind.count("data-row") == found["overall"]["failed"]["runs"]


def test_unknown_results_stay_out_of_the_rate_and_a_review_outranks_the_outcome(bench):
    statuses = {"a": "succeeded", "b": "succeeded", "c": "failed", "d": "partial"}
    bench.send(*(summary(*pair) for pair in statuses.items()), clean(), false_claim())
    overall = overview(bench)["overall"]
    assert (overall["percent"], listed(bench, overall["failed"])) == (50, {"c", "d"})
    assert listed(bench, overall["not_known"]) == {"clean-1", "refund-1"}

    review = bench.confirm("refund-1", 3, "process")
    bench.api("POST", "candidates/dismiss/", {"runs": ["d"]})
    found = overview(bench)
    assert (found["overall"]["percent"], listed(bench, found["overall"]["failed"])) == (40, {"c", "refund-1"})
    assert {row["name"]: row["confirmed"]["runs"] for row in found["categories"]}["process"] == 1

    bench.api("POST", f"attributions/{review['id']}/undo/")
    found = overview(bench)
    assert found["overall"]["percent"] == 25
    assert "process" not in {row["name"] for row in found["categories"]}


def test_late_back_dated_rescreened_and_deleted_runs_are_counted_once(bench):
    bench.send(completed("late"), false_claim(started_at=DAY), clean(started_at=DAY))
    assert overview(bench)["overall"]["all"]["runs"] == 3

    bench.send(
        summary("late", "failed", "2025-11-02T08:00:00Z"),
        {"run_id": "clean-1", "signal": "verifier", "outcome": "failed"},
    )
    march, november = "since=2026-03-01", "until=2025-11-30"
    assert listed(bench, overview(bench, november)["overall"]["failed"]) == {"late"}
    assert overview(bench, november)["problems"]["overall"]["requests"]["lines"] == 1
    before = overview(bench, march)
    assert (before["overall"]["all"]["runs"], listed(bench, before["overall"]["failed"])) == (2, {"clean-1"})
    assert before["problems"]["overall"]["requests"]["lines"] == 0

    def flagged():
        return sum(row["suspect"]["runs"] for row in overview(bench, march)["categories"])

    assert flagged() == 1
    bench.api("PUT", "rules/settings/", {"muted": [rule["id"] for rule in bench.get("rules/")]})
    screen_due(bench.project)
    assert flagged() == 0

    before = overview(bench, "period=all")
    bench.api("DELETE", "runs/clean-1/")
    assert overview(bench, "period=all") == before


def test_a_counter_that_was_overtaken_adds_nothing(bench, monkeypatch):
    bench.send(summary("a", "failed"))
    read_facts = counting.read_facts

    def overtaken(*arguments):
        monkeypatch.undo()
        count_due(bench.project)
        return read_facts(*arguments)

    monkeypatch.setattr(counting, "read_facts", overtaken)
    assert overview(bench)["overall"]["all"]["runs"] == 1


def test_a_run_that_changes_while_it_is_counted_is_counted_again(bench, monkeypatch):
    bench.send(summary("a", "succeeded"))
    read_facts = counting.read_facts

    def disturbed(*arguments):
        monkeypatch.undo()
        facts = read_facts(*arguments)
        bench.send({"run_id": "a", "signal": "verifier", "outcome": "failed"})
        return facts

    monkeypatch.setattr(counting, "read_facts", disturbed)
    assert overview(bench)["overall"]["percent"] == 100


def test_problem_rates_are_over_each_models_completed_requests(bench):
    requests = [completed("a", requestId=str(n), resolvedModel="small" if n < 4 else "large") for n in range(20)]
    events = [problem("a", "NO_SUCH", "unknown-tool", model="small", step=step) for step in (1, 2)]
    bench.send(*requests, *events)
    problems = overview(bench)["problems"]
    assert problems["overall"]["per_hundred"] == 10
    assert {row["name"]: row["per_hundred"] for row in problems["models"]} == {"small": 50, "large": 0}
    assert "allow-list" in problems["kinds"][0]["fixed_in"]


def test_events_without_completed_requests_have_no_rate(bench):
    bench.send(problem("a", "X"))
    assert overview(bench)["problems"]["codes"][0]["per_hundred"] is None
    assert "No completed requests were logged" in bench.page("overview")


def test_a_code_is_said_to_have_moved_only_when_the_counts_show_it(bench):
    records = [completed(f"{version}-{n}", version=version) for version in ("1.9", "1.10") for n in range(60)]
    hits = {"FIXED": (20, 1), "WORSE": (0, 15), "FEW": (3, 0)}
    for code, counts in hits.items():
        for version, runs in zip(("1.9", "1.10"), counts, strict=True):
            records += [problem(f"{version}-{n}", code, version=version) for n in range(runs)]
    records += [problem("1.9-0", "ONE_STUCK_RUN", version="1.9", step=step) for step in range(40)]
    bench.send(*records, completed("another-agent", "2026-03-11T12:00:00Z", version="coder-3"))
    release = overview(bench)["release"]
    assert (release["before"], release["after"]) == ("1.9", "1.10")
    changes = {row["code"]: row["change"] for row in release["codes"]}
    assert changes == {"FIXED": "fell", "WORSE": "rose", "FEW": "unclear", "ONE_STUCK_RUN": "unclear"}
    assert overview(bench, "rows=3")["release"]["codes_left_out"] == 1
    swapped = overview(bench, "before=1.10&after=1.9")["release"]["codes"]
    assert {row["code"]: row["change"] for row in swapped}["FIXED"] == "rose"


def test_an_unknown_cost_is_left_out_and_counted(bench):
    costs = {"a": 0.0, "b": 0.3, "c": 0.3, "d": None, "absurd": 1e300}
    bench.send(*(summary(name, "succeeded", estimatedCostUsd=cost) for name, cost in costs.items()))
    found = overview(bench)
    assert found["cost_usd"]["mean"] == pytest.approx(0.2)
    assert (found["cost_usd"]["median"]["at_least"], found["cost_usd"]["median"]["below"]) == (0.2, 0.5)
    assert listed(bench, found["cost_usd"]["unknown"]) == {"d", "absurd"}
    assert found["latency_ms"]["mean"] is None


def test_the_default_period_ends_at_the_latest_run_and_widens_when_it_holds_few(bench):
    bench.send(summary("old", "failed", "2020-01-01T12:00:00Z"), summary("new", "failed"))
    assert overview(bench)["period"] == "all"
    bench.send(*(completed(f"r{n}") for n in range(100)), summary("fast-clock", "failed", "2999-01-01T00:00:00Z"))
    found = overview(bench)
    assert (found["since"], found["until"], found["overall"]["all"]["runs"]) == ("2026-02-09", "2026-03-10", 101)
    assert "2999-01-01" in bench.page("overview", period="all")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"since": "yesterday"}, "`since` is not valid"),
        ({"period": "8"}, "`period` is not valid"),
        ({"since": "2026-03-02", "until": "2026-03-01"}, "before it starts"),
        ({"since": "2030-01-01"}, "No runs in this period"),
        ({"since": "0001-01-01", "until": "9999-12-31"}, "Failures by version"),
    ],
)
def test_an_odd_period_gets_a_page_that_explains_itself(bench, query, message):
    bench.send(summary("a", "failed"))
    count_due(bench.project)
    assert message in bench.page("overview", **query)


def test_a_bad_filter_is_refused_by_name(bench):
    assert "`result`" in bench.api("GET", "overview/runs/?result=odd", expect=400)["detail"]
    assert "`cost` is not valid" in bench.page("overview-runs", cost="999")


def test_filters_that_no_figure_uses_find_their_runs_too(bench):
    bench.send(problem("a", "X", version="1.9"))
    count_due(bench.project)
    for query in ("blocker=", "logged=problem&logged_version=1.9"):
        assert listed(bench, {"query": query}) == {"a"}, query


def test_versions_that_cannot_be_compared_are_not_swapped_for_others(bench):
    bench.send(*(completed(version, version=version) for version in ("1", "2")))
    count_due(bench.project)
    for query in ("before=1&after=3", "before=1&after=1", "after=1"):
        assert "two versions" in bench.api("GET", f"overview/?{query}", expect=400)["detail"]


def test_the_home_page_leads_to_importing_and_then_to_reviewing(bench):
    assert ">Import runs</a>" in bench.browser.get("/", follow=True).text
    bench.send(false_claim(family="<b>orders</b>"), screen=False)
    page = bench.browser.get("/", follow=True).text
    assert f'data-key="r" href="{bench.url("next-run")}"' in page
    assert "1 run is still being screened" in page
    screen_due(bench.project)
    count_due(bench.project)
    assert "&lt;b&gt;orders" in bench.page("overview")
    assert "Start reviewing" not in bench.member("vera", "viewer").page("overview")


def test_new_and_uncovered_clusters_are_listed(bench):
    bench.send(*(false_claim(f"refund-{n}", 5000 + n) for n in range(3)))
    run_nightly(bench.project)
    found = overview(bench)
    assert [(row["trend"], row["runs"]) for row in found["attention"]] == [("new", 3)]
    assert [row["id"] for row in found["uncovered"]] == [found["attention"][0]["id"]]
    assert bench.url("cluster", found["uncovered"][0]["id"]) in bench.page("overview")


def test_the_number_of_queries_does_not_grow_with_the_runs(bench):
    def queries():
        count_due(bench.project)
        bench.page("overview")
        with CaptureQueriesContext(connection) as made:
            bench.page("overview")
        return len(made)

    bench.send(summary("a", "failed"))
    few = queries()
    bench.send(*varied_records(40))
    assert queries() == few


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans by the size of the table")
def test_asking_what_is_due_reads_no_counted_run(bench):
    assert "runs_to_count" in counting.uncounted(bench.project).explain()
