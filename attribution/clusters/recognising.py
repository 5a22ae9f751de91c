"""Saying at once, without waiting for the night, what kind of failure a screened run is."""

from collections.abc import Iterable
from typing import NamedTuple

from attribution.clusters.catalogues import Catalogues
from attribution.clusters.grouping import Group
from attribution.models import Candidate
from attribution.models.clusters import Pattern
from workspace.models import Project


class Recognition(NamedTuple):
    # None for a kind that no cluster holds yet.
    cluster_id: int | None
    # Equal for runs of one kind within one call, whether or not they have a cluster.
    kind: str
    # False where the kind is only a guess at the cause, which is no ground for an alarm.
    is_explained: bool


def recognise(project: Project, candidates: Iterable[Candidate]) -> dict[int, Recognition]:
    """By run id, leaving out those that are not failures. It writes nothing.

    Runs that have not been clustered yet are grouped as the night would group them. So to learn whether a kind
    with no cluster is new to a version, pass the other versions' unclustered runs too, and compare `kind`.
    """
    failures = [candidate for candidate in candidates if candidate.cluster_id or candidate.symptom]
    waiting = [(candidate.symptom, candidate.wording) for candidate in failures if not candidate.cluster_id]
    placements = Catalogues(project).place(waiting)
    titles: dict[Group, str] = {}
    found = {}
    for candidate in failures:
        if not (cluster_id := candidate.cluster_id):
            shape = placements[candidate.symptom].shapes[candidate.wording]
            titles.setdefault(shape.group, str(Pattern(symptom=candidate.symptom, wording=shape.wording)))
            cluster_id = shape.group.id
        kind = f"cluster {cluster_id}" if cluster_id else titles[shape.group]
        found[candidate.pk] = Recognition(cluster_id, kind, candidate.is_explained)
    return found
