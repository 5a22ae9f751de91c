"""No page or list asks the database more often because there is more to show."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from attribution.clusters.nightly import run_nightly
from attribution.models import KeptReading
from attribution.pools import listing
from attribution.review.studies import KEPT_FROM_STEPS
from benchmarks.scale_pages import addresses
from firstfault.overview.counting import count_due
from tests.support import chat, says, user
from tests.workbench import clean, false_claim, tampering


def add_one_of_everything(bench, number):
    facts = {"family": f"family-{number}", "version": f"v{number}", "model": f"model-{number}"}
    log = {"taskId": f"log-{number}", "requestId": "req-1", "model": facts["model"], "version": facts["version"]}
    bench.send(
        false_claim(f"refund-{number}", order=5000 + number, **facts),
        false_claim(f"reviewed-{number}", order=6000 + number, **facts),
        tampering(f"cart-{number}", **facts),
        clean(f"clean-{number}", **facts),
        log | {"event": "agent.problem", "kind": "unknown-tool", "code": f"CODE_{'X' * number}", "step": 1},
        log | {"event": "gateway.request.completed", "steps": 2},
        {"run_id": f"clean-{number}", "signal": "correction", "text": "不是这个订单。"},
    )
    reviewer = bench.member(f"reviewer-{number}")
    reviewer.confirm(f"reviewed-{number}", 3, "misreport")
    bench.api("POST", "candidates/assign/", {"runs": [f"refund-{number}"], "assignee": reviewer.user.username})


def query_counts(bench):
    run_nightly(bench.project)
    count_due(bench.project)
    cluster = bench.project.candidates.get(run__key="refund-1").cluster_id
    counts = {}
    for address in addresses(bench.project.slug, bench.run_pk("cart-1"), "cart-1", cluster):
        # The first request may fill a cache.
        for _ in range(2):
            with CaptureQueriesContext(connection) as queries:
                response = bench.browser.get(address, headers={"Authorization": f"Bearer {bench.token}"})
        assert response.status_code == 200, address
        counts[address] = len(queries)
    return counts


def test_the_number_of_queries_does_not_grow_with_the_project(bench):
    for number in range(1, 4):
        add_one_of_everything(bench, number)
    few = query_counts(bench)
    for number in range(4, 16):
        add_one_of_everything(bench, number)
    assert query_counts(bench) == few


def test_only_a_long_queue_keeps_the_counts_of_its_saved_pools(bench, monkeypatch):
    monkeypatch.setattr(listing, "LONG_QUEUE", 2)
    bench.api("POST", "pools/", {"name": "Refunds", "filters": {"q": "refund"}})
    seen = []
    for number in range(4):
        bench.send(false_claim(f"refund-{number}"))
        everything, *_, saved = bench.get("pools/")
        seen.append((everything["size"], saved["size"]))
    assert seen == [(1, 1), (2, 2), (3, 3), (4, 3)]


def test_screening_keeps_what_it_found_in_a_long_run(bench):
    turns = [part for number in range(KEPT_FROM_STEPS) for part in (user(f"Item {number}?"), says("In stock."))]
    bench.send(chat(*turns, id="long"), clean("short"))
    assert [kept.run.key for kept in KeptReading.objects.all()] == ["long"]
