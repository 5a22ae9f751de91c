"""Merges, splits, states and trends, by API and by page."""

from datetime import timedelta

import pytest
from django.utils import timezone

from attribution.clusters import trends
from regressions.models import StoredCase
from tests.attribution.cluster_builders import NAMES, cluster_of, clusters, event, night, runs_of, status
from tests.workbench import Workbench, false_claim


def test_a_merge_holds_for_later_arrivals_and_the_old_id_leads_on(bench):
    bench.send(*status(502, 3), *status(503, 2))
    night(bench)
    kept, gone = (found["id"] for found in clusters(bench))
    assert bench.api("POST", f"clusters/{kept}/merge/", {"clusters": [gone]})["size"] == 5
    bench.send(*status(503, 1, "late-"))
    night(bench)
    assert [(found["id"], found["size"]) for found in clusters(bench)] == [(kept, 6)]
    assert bench.get(f"clusters/{gone}/")["id"] == kept
    assert "has been merged" in bench.page("cluster", gone)
    bench.api("POST", f"clusters/{kept}/merge/", {"clusters": [gone]}, expect=409)


@pytest.mark.parametrize("by", ["patterns", "runs"])
def test_a_split_undoes_a_merge(bench, by):
    bench.send(*status(502, 3), *status(503, 2))
    night(bench)
    kept, gone = (found["id"] for found in clusters(bench))
    merged = bench.api("POST", f"clusters/{kept}/merge/", {"clusters": [gone]})
    chosen = {"patterns": [merged["patterns"][1]["id"]], "runs": ["503-0"]}[by]
    part = bench.api("POST", f"clusters/{kept}/split/", {by: chosen})
    bench.send(*status(503, 1, "late-"))
    night(bench)
    assert runs_of(bench, part["id"]) == {"503-0", "503-1", "late-503-0"}


def test_a_split_learns_what_the_chosen_runs_share(bench):
    def denied(run_id, who, what):
        return event(run_id, f"access for {who} was denied on the {what} database")

    places = ["alpha", "beta", "gamma", "delta", "omega", "sigma"]
    everyone = [denied(f"{who}-{what}", who, what) for who in [*NAMES, "root", "zoe"] for what in [*places, "x", "y"]]
    bench.send(*everyone)
    night(bench)
    (whole,) = clusters(bench)
    part = bench.api("POST", f"clusters/{whole['id']}/split/", {"runs": ["root-alpha", "root-beta"]})
    assert part["size"] == 8
    bench.send(denied("late-root", "root", "kappa"), denied("late-other", "yuri", "kappa"))
    night(bench)
    assert (cluster_of(bench, "late-root"), cluster_of(bench, "late-other")) == (part["id"], whole["id"])


def test_runs_that_nothing_tells_apart_stay_where_they_were_put(bench):
    bench.send(*status(429, 3))
    night(bench)
    whole = clusters(bench)[0]["id"]
    assert "Nothing tells these runs from the rest" in bench.submit("split-cluster", whole, run=bench.run_pk("429-2"))
    bench.send(event("429-2", "a second event"), *status(429, 1, "late-"))
    night(bench)
    assert runs_of(bench, whole) == {"429-0", "429-1", "late-429-0"}
    assert set(bench.queued()) == {"429-0", "429-2"}


def test_bad_edits_are_refused_and_change_nothing(bench):
    other = Workbench("other")
    for place in (bench, other):
        place.send(*status(429, 2))
        night(place)
    mine, theirs = clusters(bench)[0]["id"], clusters(other)[0]["id"]
    bench.api("GET", f"clusters/{theirs}/", expect=404)
    bench.api("POST", f"clusters/{mine}/merge/", {"clusters": [theirs]}, expect=400)
    bench.api("POST", f"clusters/{mine}/split/", {"runs": ["429-0", "429-1"]}, expect=400)
    bench.api("PATCH", f"clusters/{mine}/", {"decision": "covered"}, expect=400)
    bench.member("vi", "viewer").api("PATCH", f"clusters/{mine}/", {"decision": "ignored"}, expect=403)
    assert (bench.project.clusters.count(), clusters(bench)[0]["size"], clusters(bench)[0]["state"]) == (1, 2, "new")


@pytest.mark.parametrize(
    ("seen", "fixed_in", "arrival", "is_back"),
    [
        ("1.9", "", {"version": "1.10"}, True),
        ("1.9", "", {"version": "1.9"}, False),
        ("1.9", "", {"version": "1.8"}, False),
        ("1.9", "2.0", {"version": "1.10"}, False),
        ("1.9", "2.0", {"version": "2.0"}, True),
        ("f00d", "", {"version": "beef"}, True),
        ("f00d", "", {"version": "beef", "days_ago": 9}, False),
        (None, "", {}, True),
        (None, "", {"days_ago": 9}, False),
    ],
)
def test_a_resolved_cluster_reopens_only_in_a_later_version(bench, seen, fixed_in, arrival, is_back):
    bench.send(*status(429, 2, version=seen, days_ago=2))
    night(bench)
    cluster_id = clusters(bench)[0]["id"]
    bench.api("PATCH", f"clusters/{cluster_id}/", {"decision": "resolved", "fixed_in": fixed_in})
    assert bench.queued() == []
    bench.send(*status(429, 1, "late-", **arrival))
    assert night(bench)["reopened"] == is_back
    (found,) = clusters(bench)
    assert (found["state"], found["trend"]) == (("active", "back") if is_back else ("resolved", ""))
    assert bench.queued() == ["late-429-0"] * is_back


def test_an_ignored_cluster_stays_out_of_the_queue_until_it_is_reopened(bench):
    bench.send(*status(429, 2))
    night(bench)
    cluster_id = clusters(bench)[0]["id"]
    bench.submit("change-cluster", cluster_id, state="ignored")
    bench.send(*status(429, 2, "late-", version="9"))
    night(bench)
    assert (bench.queued(), trends.needing_attention(bench.project)) == ([], [])
    bench.submit("change-cluster", cluster_id, state="active")
    assert len(bench.queued()) == 1


def test_a_closed_cluster_keeps_a_run_in_the_queue_only_while_someone_else_has_it_open(bench):
    bench.send(*status(429, 2))
    night(bench)
    bench.page("run", bench.run_pk("429-0"))
    cluster_id = clusters(bench)[0]["id"]
    bench.submit("change-cluster", cluster_id, state="ignored")
    assert bench.queued() == []

    bench.submit("change-cluster", cluster_id, state="active")
    bench.member("two").page("run", bench.run_pk("429-0"))
    bench.submit("change-cluster", cluster_id, state="ignored")
    assert bench.queued() == ["429-0"]
    bench.project.candidates.update(leased_until=timezone.now())
    night(bench)
    assert bench.queued() == []


def test_an_active_case_covers_its_cluster_at_once(bench):
    bench.send(false_claim(), *status(429, 1))
    night(bench)
    review = bench.confirm("refund-1", 3, "verification-hack")
    case = StoredCase.objects.create(project=bench.project, key="refund", attribution_id=review["id"])
    assert len(trends.largest_uncovered(bench.project)) == 2
    StoredCase.objects.filter(pk=case.pk).update(status="active")
    assert [found["id"] for found in clusters(bench, "?state=covered")] == [cluster_of(bench, "refund-1")]
    assert [found.pk for found in trends.largest_uncovered(bench.project)] == [cluster_of(bench, "429-0")]


@pytest.mark.parametrize(("others_today", "growing"), [(3, ["429"]), (40, ["401"])])
def test_growth_is_a_rising_share_of_the_traffic(bench, others_today, growing):
    before = [line for day in range(3, 13) for code in (429, 401) for line in status(code, 2, f"d{day}-", days_ago=day)]
    bench.send(*before, *status(429, 40 if others_today < 40 else 3), *status(401, others_today))
    bench.send(
        *(
            {
                "event": "gateway.request.completed",
                "taskId": f"fine-{day}-{n}",
                "timestamp": event("", "", day)["timestamp"],
            }
            for day in (0, 5, 9)
            for n in range(60)
        )
    )
    night(bench)
    bench.project.clusters.update(created_at=timezone.now() - timedelta(days=10))
    assert [found.title.split("HTTP ")[1][:3] for found in trends.growing(bench.project)] == growing


def test_the_pages_show_text_as_text_in_a_constant_number_of_queries(bench, django_assert_max_num_queries):
    assert "No clusters yet" in bench.page("clusters")
    bench.send(
        event("x", "<script>alert</script> broke"), *(line for code in range(400, 419) for line in status(code, 2))
    )
    assert "New clusters: 20" in bench.submit("nightly-job")
    with django_assert_max_num_queries(20):
        assert bench.page("clusters").count("data-row") == 12
    assert bench.page("clusters", all="").count("data-row") == 20
    assert "<script>alert" not in bench.page("cluster", cluster_of(bench, "x")) + bench.page("clusters", q="alert")
    renaming = bench.url("change-cluster", cluster_of(bench, "x"))
    assert "Rate limits" in bench.browser.post(renaming, {"name": "Rate limits"}, follow=True).text
    assert "not valid" in bench.page("clusters", state="lost")
