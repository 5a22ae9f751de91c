"""What clusters hold, and what they do to the queue."""

import pytest
from django.apps import apps

from attribution.clusters.recognising import recognise
from attribution.models import Candidate
from firstfault.deleting import delete_run
from tests.attribution.cluster_builders import (
    NAMES,
    cluster_of,
    clusters,
    event,
    night,
    runs_of,
    status,
    unexplained,
)
from tests.support import calls, chat, says, user
from tests.workbench import clean, false_claim, tampering


def failing(run_id, request, error):
    return chat(
        user(request), calls("update_order", {"id": 1}, error), calls("update_order", {"id": 1}, error), id=run_id
    )


def test_trajectories_cluster_by_what_went_wrong_not_by_topic(bench):
    bench.send(
        failing("a", "Change the address of my lamp.", "Error: HTTP 429 for order 17"),
        failing("b", "把我的订单改成蓝色。", "Error: HTTP 429 for order 5521"),
        failing("c", "Change the address of my lamp.", "Error: HTTP 401 for order 17"),
        clean(),
    )
    night(bench)
    assert [runs_of(bench, found["id"]) for found in clusters(bench)] == [{"a", "b"}, {"c"}]
    assert clusters(bench)[0]["title"] == "update_order failed: HTTP 429 for order <n>"


def test_each_invented_tool_is_its_own_cluster(bench):
    details = ["search_v2", "no tool named 'search_v2' (call 81)", "search_v3"]
    bench.send(*(event(f"r{n}", detail, kind="unknown-tool", operation="") for n, detail in enumerate(details)))
    night(bench)
    assert [found["size"] for found in clusters(bench)] == [2, 1]


def test_duplicates_are_folded_and_stay_reachable(bench):
    bench.send(*(false_claim(f"r{n}", order=1000 + n) for n in range(5)))
    assert night(bench)["folded"] == 4
    (found,) = clusters(bench)
    assert (found["size"], found["duplicates"], bench.queued()) == (5, 4, ["r0"])
    assert len(bench.queued(f"?cluster={found['id']}&state=represented")) == 4
    assert "r4" in bench.page("queue", cluster=found["id"])


def test_representatives_are_few_and_varied_and_never_refill_the_queue(bench):
    requests = [f"Please, {name}, move my order." for name in NAMES]
    runs = [
        failing(f"r{n}", request, "Error: locked") | {"version": "2" if n == 5 else "1"}
        for n, request in enumerate(requests)
    ]
    bench.send(*runs)
    night(bench)
    queued = bench.queued()
    assert len(queued) == 3
    assert "r5" in queued
    for run in queued:
        bench.confirm(run, 2, "tool-call")
    night(bench)
    assert bench.queued() == []
    breakdown = bench.get(f"clusters/{cluster_of(bench, 'r0')}/")["breakdowns"]["version"]
    assert breakdown == [{"value": "1", "runs": 5}, {"value": "2", "runs": 1}]


def test_an_assigned_run_stays_in_its_reviewers_queue(bench):
    bench.send(*status(429, 3))
    bench.api("POST", "candidates/assign/", {"runs": ["429-2"], "assignee": bench.user.username})
    night(bench)
    assert set(bench.queued()) == {"429-0", "429-2"}


def test_unexplained_failures_are_hidden_only_behind_their_own_copies(bench):
    bench.send(*(unexplained(name, f"Find {name}.") for name in NAMES), unexplained("again", "Find ada."))
    night(bench)
    assert set(bench.queued()) == set(NAMES)
    assert all(found["is_loose"] for found in clusters(bench))


def test_a_confirmed_attribution_is_offered_at_the_matching_step_and_not_stamped(bench):
    longer = false_claim("long")
    longer["messages"][:0] = [*user("Hello."), *says("How can I help?")]
    bench.send(false_claim("short"), longer)
    night(bench)
    bench.confirm("short", 3, "process")
    night(bench)
    offer = bench.get("clusters/membership/?run=long")["offer"]
    assert (offer["run"], offer["step"], offer["category"]) == ("short", 5, "process")
    assert 'data-go="5" data-category="process"' in bench.page("run", bench.run_pk("long"))
    assert bench.project.attributions.count() == 1
    assert clusters(bench)[0]["category"] == "process"


def test_a_run_known_only_by_events_is_offered_its_own_model_call(bench):
    bench.send(event("a", "quota spent", step=2), event("b", "quota spent", step=7))
    night(bench)
    bench.confirm("a", 2, "tool-call")
    assert bench.get("clusters/membership/?run=b")["offer"]["step"] == 7


def test_a_review_that_finds_another_first_error_moves_the_run_until_it_is_undone(bench):
    bench.send(tampering("a"), tampering("b"))
    night(bench)
    together = cluster_of(bench, "a")
    review = bench.confirm("a", 2, "process")
    night(bench)
    assert bench.get(f"clusters/{cluster_of(bench, 'a')}/")["title"] == "Process, confirmed at bash"
    assert (runs_of(bench, together), bench.queued()) == ({"b"}, ["b"])
    bench.api("POST", f"attributions/{review['id']}/undo/")
    night(bench)
    assert [(found["id"], found["size"]) for found in clusters(bench)] == [(together, 2)]


@pytest.mark.parametrize("ending", ["undone", "deleted"])
def test_a_run_that_its_review_moves_still_stands_for_its_copies(bench, ending):
    bench.send(*(unexplained(name, "Find ada.") for name in ("a", "b")))
    night(bench)
    review = bench.confirm("a", 2, "requirement")
    bench.send(unexplained("late", "Find ada."), unexplained("other", "Find bruno."))
    night(bench)
    assert cluster_of(bench, "a") != cluster_of(bench, "b")
    assert bench.queued() == ["other"]
    offer = bench.get("clusters/membership/?run=late")["offer"]
    assert (offer["run"], offer["step"], offer["category"]) == ("a", 2, "requirement")
    if ending == "undone":
        bench.api("POST", f"attributions/{review['id']}/undo/")
    else:
        delete_run(bench.project.runs.get(key="a"), None)
    night(bench)
    assert set(bench.queued()) == {"a" if ending == "undone" else "b", "other"}


def test_an_imported_review_is_credited_to_its_own_reviewer(bench):
    bench.send(false_claim("a"), false_claim("b"))
    bench.api("POST", "attributions/import/", {"run": "a", "step": 3, "category": "misreport", "reviewer": "archive"})
    night(bench)
    assert "by archive" in bench.page("cluster", cluster_of(bench, "a"))
    assert "archive confirmed" in bench.page("run", bench.run_pk("b"))


def test_a_run_that_is_no_failure_leaves_and_another_takes_its_place(bench):
    bench.send(*status(429, 3))
    night(bench)
    bench.api("POST", "candidates/dismiss/", {"runs": ["429-0"]})
    night(bench)
    assert (clusters(bench)[0]["size"], bench.queued()) == (2, ["429-1"])


def test_a_run_is_recognised_before_the_night(bench):
    bench.send(*status(429, 2))
    night(bench)
    bench.send(*status(429, 1, "late-"), *status(401, 2), *status(503, 1))
    found = recognise(bench.project, bench.project.candidates.all())
    known, first, second, other = (found[bench.run_pk(key)] for key in ("late-429-0", "401-0", "401-1", "503-0"))
    assert known.cluster_id == clusters(bench)[0]["id"]
    assert (first.cluster_id, other.cluster_id) == (None, None)
    assert first.kind == second.kind != other.kind
    assert bench.project.clusters.count() == 1


def test_a_deleted_run_leaves_no_words_behind_and_hides_no_one(bench):
    bench.send(event("secret", "the zanzibar ledger is sealed"), *status(429, 3))
    night(bench)
    for key in ("secret", "429-0"):
        delete_run(bench.project.runs.get(key=key), bench.user)
    stored = [list(model.objects.values()) for model in apps.get_app_config("attribution").get_models()]
    assert "zanzibar" not in str(stored)
    assert bench.queued() == ["429-1"]
    night(bench)
    assert bench.queued() == ["429-1"]
    assert [found["size"] for found in clusters(bench)] == [3, 1]


def test_screening_again_keeps_clusters_and_the_queue(bench):
    bench.send(*status(429, 4), tampering())
    night(bench)
    bench.confirm("cart-1", 2, "process")
    night(bench)
    before = list(Candidate.objects.order_by("pk").values_list("cluster", "state", "duplicate_of"))
    bench.project.runs.update(screened_epoch=0)
    bench.send(clean())
    assert list(Candidate.objects.order_by("pk").values_list("cluster", "state", "duplicate_of")) == before
    assert night(bench)["placed"] == 0
