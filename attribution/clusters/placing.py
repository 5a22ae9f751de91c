"""Putting the runs that wait into clusters, a batch at a time. Each transaction leaves a state that can be resumed."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import F

from attribution.clusters.catalogues import Catalogues
from attribution.clusters.grouping import Placement, Shape
from attribution.clusters.membership import mark_changed
from attribution.models import Candidate
from attribution.models.candidates import UNPLACED
from attribution.models.clusters import Cluster, NightlyRun, Pattern
from ingest.storage.bulk import update_rows
from workspace.models import Project

LEARNED_AT_ONCE = 20_000
WRITTEN_AT_ONCE = 1000


class Waiting(NamedTuple):
    run_id: int
    symptom: str
    wording: str


def place_waiting(project: Project, night: NightlyRun) -> None:
    catalogues, last = Catalogues(project), 0
    unplaced = project.candidates.filter(UNPLACED).order_by("pk").values_list("pk", "symptom", "wording")
    while waiting := [Waiting(*row) for row in unplaced.filter(pk__gt=last)[:LEARNED_AT_ONCE]]:
        placements = catalogues.place((run.symptom, run.wording) for run in waiting)
        symptoms = {shape: symptom for symptom, placed in placements.items() for shape in placed.shapes.values()}
        absorbed = {narrow: wider for placed in placements.values() for narrow, wider in placed.absorbed.items()}
        wider = {shape: symptoms.pop(shape) for shape in dict.fromkeys(absorbed.values())}
        night.created += _store(project, symptoms)
        # Together, since a later job would find the wider patterns stored and see nothing left to learn.
        with project.locked():
            night.created += _store(project, wider) - _absorb(absorbed, night)
        for start in range(0, len(waiting), WRITTEN_AT_ONCE):
            night.placed += _assign(project, waiting[start : start + WRITTEN_AT_ONCE], placements)
        night.save(update_fields=["created", "placed"])
        last = waiting[-1].run_id


def _store(project: Project, symptoms: dict[Shape, str]) -> int:
    """Save the new patterns and their clusters. Gives the number of new clusters."""
    unsaved, created = [shape for shape in symptoms if shape.id is None], 0
    for start in range(0, len(unsaved), WRITTEN_AT_ONCE):
        shapes = unsaved[start : start + WRITTEN_AT_ONCE]
        clusters = {shape.group: Cluster(project=project) for shape in shapes if shape.group.id is None}
        with project.locked():
            mark_changed(shape.group.id for shape in shapes)
            Cluster.objects.bulk_create(clusters.values())
            for group, cluster in clusters.items():
                group.id = cluster.pk
            patterns = Pattern.objects.bulk_create(
                Pattern(project=project, cluster_id=shape.group.id or 0, symptom=symptoms[shape], wording=shape.wording)
                for shape in shapes
            )
        for shape, pattern in zip(shapes, patterns, strict=True):
            shape.id = pattern.pk
        created += len(clusters)
    return created


def _absorb(absorbed: dict[Shape, Shape], night: NightlyRun) -> int:
    """Move the members of patterns that a wider one replaces. Gives how many of tonight's clusters that ended."""
    instances: dict[Shape, list[Shape]] = defaultdict(list)
    for instance, wider in absorbed.items():
        instances[wider].append(instance)
    ended = 0
    for wider, narrow in instances.items():
        pattern_ids, sources = [shape.id or 0 for shape in narrow], {shape.group.id or 0 for shape in narrow}
        if not Pattern.objects.filter(pk=wider.id or 0).exists():
            continue
        members = Candidate.objects.filter(pattern__in=pattern_ids)
        members.filter(is_set_apart=False).update(cluster=wider.group.id)
        members.update(pattern=wider.id)
        Pattern.objects.filter(pk__in=pattern_ids).delete()
        mark_changed([*sources, wider.group.id])
        emptied = list(Cluster.objects.filter(pk__in=sources, patterns=None).values_list("pk", flat=True))
        retire(emptied, wider.group.id or 0)
        ended += Cluster.objects.filter(pk__in=emptied, created_at__gte=night.started_at).count()
    return ended


def retire(cluster_ids: list[int], heir_id: int) -> None:
    """Their ids, and those that led to them, now lead to the heir."""
    Candidate.objects.filter(cluster__in=cluster_ids).update(cluster=heir_id)
    Cluster.objects.filter(merged_into__in=cluster_ids).update(merged_into=heir_id)
    Cluster.objects.filter(pk__in=cluster_ids).update(merged_into=heir_id, name="", changes=F("changes") + 1)


def _assign(project: Project, waiting: list[Waiting], placements: dict[str, Placement]) -> int:
    shapes = {run: placements[run.symptom].shapes[run.wording] for run in waiting}
    with project.locked():
        # Asked again under the lock, since a run may have been screened again or deleted meanwhile.
        rows = Candidate.objects.filter(pk__in=[run.run_id for run in waiting])
        unchanged = set(rows.values_list("pk", "symptom", "wording"))
        stored = Pattern.objects.filter(pk__in={shape.id or 0 for shape in shapes.values()})
        clusters = dict(stored.values_list("pk", "cluster"))
        members = [
            Candidate(run_id=run.run_id, pattern_id=shape.id, cluster_id=clusters[shape.id])
            for run, shape in shapes.items()
            if run in unchanged and shape.id in clusters
        ]
        update_rows(members, ["pattern", "cluster"])
        mark_changed(clusters.values())
    return len(members)
