"""Whatever people and new runs do between two nights, the job leaves the clusters and the queue consistent."""

import random

import pytest

from attribution.models import Candidate
from tests.attribution.cluster_builders import NAMES, event, night, unexplained
from tests.workbench import false_claim, screen_due_runs, tampering

State = Candidate.State


def new_run(chance, key):
    version = chance.choice(["1", "2", "3"])
    return chance.choice(
        [
            event(key, f"the mailbox of {chance.choice(NAMES)} is full", version=version),
            event(key, f"the mailbox of {chance.choice(NAMES)} is full"),
            event(key, f"order 7 gave HTTP {chance.choice([429, 503])}", version=version),
            false_claim(key, version=version),
            tampering(key),
            unexplained(key, f"Find {chance.choice(NAMES[:2])}."),
        ]
    )


def act(bench, chance):
    """One thing that someone might do. It may be refused, but must not break."""
    project = bench.project
    run = chance.choice(project.runs.order_by("pk"))
    review = run.attributions.filter(is_current=True).first()
    clusters = list(project.clusters.order_by("pk").values_list("pk", flat=True))
    home = project.candidates.filter(run=run).values_list("cluster", flat=True).first() or clusters[0]
    patterns = list(project.patterns.filter(cluster=home).order_by("pk").values_list("pk", flat=True))
    verdict = {"step": chance.randint(1, 3), "category": "process", "confidence": chance.choice([0.3, 0.9])}
    method, path, body = chance.choice(
        [
            ("POST", "attributions/", {"run": run.key, "based_on": review and review.pk, **verdict}),
            ("POST", "attributions/", {"run": run.key, "verdict": "cannot-tell"}),
            ("POST", f"attributions/{review.pk if review else 0}/undo/", {}),
            ("POST", "candidates/dismiss/", {"runs": [run.key]}),
            ("DELETE", f"runs/{run.key}/", b""),
            ("POST", "imports/", event(run.key, "a later problem")),
            ("POST", f"clusters/{home}/merge/", {"clusters": [chance.choice(clusters)]}),
            ("POST", f"clusters/{home}/split/", {"runs": [run.key]}),
            ("POST", f"clusters/{home}/split/", {"patterns": patterns[:1]}),
            ("PATCH", f"clusters/{home}/", {"decision": chance.choice(["active", "resolved", "ignored"])}),
        ]
    )
    assert bench.request(method, f"/api/{path}", body).status_code < 500


def check(project):
    for run in project.candidates.select_related("cluster", "pattern", "duplicate_of"):
        assert run.cluster or not run.symptom
        if run.cluster:
            assert run.cluster.merged_into_id is None
            assert run.is_set_apart or not run.pattern or run.pattern.cluster_id == run.cluster_id
        if run.duplicate_of:
            was_moved = run.duplicate_of.state == "reviewed" and run.duplicate_of.symptom != run.symptom
            assert was_moved or run.duplicate_of.cluster_id == run.cluster_id
        if run.state == State.REPRESENTED and not run.cluster.is_closed:
            standing = run.cluster.representatives if run.is_explained else [run.duplicate_of_id]
            peers = run.cluster.members if run.is_explained else project.candidates
            assert peers.filter(pk__in=standing).exclude(state__in=(State.REPRESENTED, State.QUIET))
    for cluster in project.clusters.all():
        assert (cluster.size, cluster.changes) == (cluster.members.count(), 0)
        assert cluster.title or not cluster.size
    signatures = list(project.patterns.values_list("symptom", "wording"))
    assert len(signatures) == len(set(signatures))


@pytest.mark.parametrize("seed", [5, 24, 25, 26])
def test_no_run_is_hidden_with_nothing_to_stand_for_it(bench, seed):
    chance = random.Random(seed)
    for day in range(5):
        bench.send(*(new_run(chance, f"run-{day}-{number}") for number in range(8)))
        night(bench)
        check(bench.project)
        for _ in range(12):
            act(bench, chance)
        screen_due_runs()
