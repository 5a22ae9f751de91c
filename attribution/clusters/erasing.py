"""Removing what clusters quote of runs whose content goes. The runs are still counted."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from attribution.clusters.membership import mark_changed, mark_copies_changed
from attribution.clusters.settling import retitle
from attribution.models import Candidate
from attribution.models.clusters import Cluster, Pattern


def forget_members(candidates: QuerySet[Candidate], title: str) -> None:
    """Call it while the project is locked. A cluster with nothing left to name it after gets this title."""
    rows = list(candidates.values_list("pk", "project", "cluster", "state"))
    mark_changed(cluster_id for _, _, cluster_id, _ in rows)
    mark_copies_changed([run_id for run_id, *_ in rows])
    for run_id, _, cluster_id, state in rows:
        if cluster_id and state == Candidate.State.QUEUED:
            _queue_a_stand_in(run_id, cluster_id, candidates)
    candidates.update(symptom="", wording="", likeness="", signed_review=None, duplicate_of=None)
    # Every changed cluster, since a run that was screened again may just have left its pattern behind.
    changed = Cluster.objects.filter(project__in={project_id for _, project_id, _, _ in rows}, changes__gt=0)
    is_quoted = Exists(Candidate.objects.filter(pattern=OuterRef("pk"), symptom__gt=""))
    # A symptom with no wording, which several runs had, says nothing of any one of them.
    orphans = Pattern.objects.filter(~is_quoted, ~Q(wording="", size__gt=1), cluster__in=changed)
    affected = {*orphans.values_list("cluster", flat=True), *changed.filter(patterns=None).values_list("pk", flat=True)}
    orphans.delete()
    for cluster in Cluster.objects.filter(pk__in=affected).prefetch_related("patterns"):
        cluster.title = title
        retitle(cluster, list(cluster.patterns.all()))
        cluster.save(update_fields=["title"])


def _queue_a_stand_in(run_id: int, cluster_id: int, leaving: QuerySet[Candidate]) -> None:
    hidden = Candidate.objects.filter(cluster=cluster_id, state=Candidate.State.REPRESENTED).exclude(pk__in=leaving)
    if stand_in := hidden.filter(duplicate_of=run_id).first() or hidden.first():
        hidden.filter(pk=stand_in.pk).update(state=Candidate.State.QUEUED)
