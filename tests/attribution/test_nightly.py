"""The job itself: when it is due, and that it can be repeated, doubled and killed."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from attribution.clusters import nightly, placing, settling
from attribution.models import Candidate
from attribution.models.clusters import Cluster, Pattern
from tests.attribution.cluster_builders import NAMES, cluster_of, clusters, event, night, status, unexplained
from tests.support import json_lines
from tests.workbench import false_claim, tampering


def everything():
    return [list(model.objects.order_by("pk").values()) for model in (Cluster, Pattern, Candidate)]


def test_a_second_run_with_no_new_data_changes_nothing(bench):
    bench.send(*status(429, 5), false_claim(), tampering(), unexplained("u", "Find it."))
    bench.confirm("cart-1", 2, "process")
    night(bench)
    before = everything()
    again = night(bench)
    assert (again["placed"], again["folded"], again["created"]) == (0, 0, 0)
    assert everything() == before


def test_late_and_back_dated_runs_join_the_cluster_that_is_there(bench):
    bench.send(*status(429, 2))
    night(bench)
    (first,) = clusters(bench)
    bench.send(*status(429, 1, "old-", days_ago=400))
    assert night(bench)["placed"] == 1
    (second,) = clusters(bench)
    assert (second["id"], second["size"], second["last_seen"]) == (first["id"], 3, first["last_seen"])
    assert second["first_seen"] < first["first_seen"]


def test_names_are_learned_across_nights_and_the_oldest_id_is_kept(bench):
    ids = []
    for name in NAMES:
        bench.send(event(name, f"the mailbox of {name} is full"))
        night(bench)
        ids.append(cluster_of(bench, name))
    (found,) = clusters(bench)
    assert (found["id"], found["size"]) == (ids[0], len(NAMES))
    assert found["title"].endswith("the mailbox of <*> is full")
    assert {bench.get(f"clusters/{old}/")["id"] for old in ids} == {ids[0]}


def test_a_job_that_stops_as_it_learns_a_name_still_joins_the_earlier_clusters(bench, monkeypatch):
    bench.send(*(event(name, f"the mailbox of {name} is full") for name in NAMES[:2]))
    night(bench)
    bench.send(*(event(name, f"the mailbox of {name} is full") for name in NAMES[2:]))
    with monkeypatch.context() as patch:
        patch.setattr(placing, "_absorb", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            nightly.run_nightly(bench.project)
    night(bench)
    assert [found["size"] for found in clusters(bench)] == [len(NAMES)]


def test_a_missed_night_is_caught_up_once(bench):
    assert not nightly.is_due(bench.project)
    bench.project.created_at -= timedelta(days=3)
    assert nightly.is_due(bench.project)
    nightly.run_nightly(bench.project)
    assert not nightly.is_due(bench.project)
    bench.project.nightly_runs.update(started_at=timezone.now() - timedelta(days=2))
    assert nightly.is_due(bench.project)


def test_much_work_is_left_to_the_background(bench, monkeypatch):
    monkeypatch.setattr(nightly, "QUICK", 2)
    bench.send(*status(429, 3))
    asked = bench.api("POST", "nightly-runs/", expect=202)
    assert nightly.is_due(bench.project)
    assert "starts within a minute" in bench.page("clusters")
    assert nightly.run_nightly(bench.project).pk == asked["id"]
    assert not nightly.is_due(bench.project)


def test_many_new_reviews_are_left_to_the_background_too(bench, monkeypatch):
    monkeypatch.setattr(nightly, "QUICK_REVIEWS", 2)
    bench.send(*status(429, 2))
    bench.api("POST", "candidates/dismiss/", {"runs": ["429-0", "429-1"]})
    bench.api("POST", "nightly-runs/", expect=202)


@pytest.mark.parametrize(
    ("module", "step"), [(placing, "update_rows"), (settling, "update_rows"), (settling, "retitle")]
)
@pytest.mark.parametrize(("error", "result"), [(KeyboardInterrupt, "interrupted"), (OSError, "failed")])
def test_a_job_that_stops_half_way_is_shown_and_finished_by_the_next(bench, monkeypatch, module, step, error, result):
    def stop(*_):
        raise error("quoted content")

    bench.send(*status(429, 4), *status(401, 2))
    with monkeypatch.context() as patch:
        patch.setattr(module, step, stop)
        with pytest.raises(error):
            nightly.run_nightly(bench.project)
    assert nightly.is_due(bench.project) == (result == "interrupted")
    night(bench)
    assert [(found["size"], found["duplicates"]) for found in clusters(bench)] == [(4, 3), (2, 1)]
    assert (len(bench.queued()), bench.project.clusters.count()) == (2, 2)
    history = bench.page("nightly-job")
    assert result in history
    assert "quoted content" not in history


@pytest.mark.parametrize("where", ["installation", pytest.param("team", marks=pytest.mark.services)])
def test_two_commands_at_once_agree(request, where, tmp_path):
    installed = request.getfixturevalue(where)
    (tmp_path / "log.jsonl").write_bytes(json_lines(*status(429, 600), *status(401, 300)))
    installed.run("ingest", "log.jsonl")
    jobs = [installed.start("cluster", "--json") for _ in range(2)]
    assert [job.process.wait(120) for job in jobs] == [0, 0]
    first, second = ([json.loads(line) for line in job.output.splitlines() if line[0] == "{"] for job in jobs)
    assert first == second
    assert [(found["id"], len(found["runs"])) for found in first] == [(1, 600), (2, 300)]
    assert sorted(job.output.count("Clustered 900 runs") for job in jobs) == [0, 1]
