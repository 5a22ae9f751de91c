"""What people do to clusters: merging, splitting, naming and deciding."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext

from attribution.clusters.grouping import Catalogue, Group, Shape
from attribution.clusters.growth import measure_growth
from attribution.clusters.locking import alone
from attribution.clusters.membership import mark_changed
from attribution.clusters.placing import retire
from attribution.clusters.settling import settle
from attribution.clusters.wording import common_wording, tokens
from attribution.models import Candidate
from attribution.models.clusters import Cluster, Pattern
from attribution.review import leases
from ingest.storage.facts import short
from ingest.storage.privacy import storable
from workspace import audit
from workspace.errors import ConflictError, RefusalError
from workspace.models import Project

DECISIONS = (Cluster.State.ACTIVE, Cluster.State.RESOLVED, Cluster.State.IGNORED)
MOST_AT_ONCE = 500


def decide(cluster: Cluster, user: User, decision: str, fixed_in: str = "") -> None:
    if decision not in DECISIONS:
        raise RefusalError(
            gettext("A cluster can be marked active, resolved or ignored. The other states follow by themselves.")
        )
    if fixed_in and decision != Cluster.State.RESOLVED:
        raise RefusalError(gettext("Only a resolved cluster has a version that fixes it."))
    with _editing(cluster.project, user, f"cluster.{decision}", [cluster.pk]):
        seen = cluster.members.exclude(run__version="").values_list("run__version", flat=True).distinct()
        # They have often just come from one of its runs, which their lease would keep in the queue.
        leases.release(cluster.members.all(), user)
        Cluster.objects.filter(pk=cluster.pk).update(
            decision=decision,
            decided_at=timezone.now(),
            fixed_in=short(fixed_in),
            resolved_versions=sorted(seen) if decision == Cluster.State.RESOLVED else [],
            reopened_at=None,
            reopened_in="",
        )
        mark_changed([cluster.pk])


def rename(cluster: Cluster, user: User, name: str) -> None:
    """An empty name brings back the derived title."""
    with alone(cluster.project, wait=False), _changing(cluster.project, user, "cluster.rename", [cluster.pk]):
        name = storable(name, cluster.project)
        Cluster.objects.filter(pk=cluster.pk).update(name=short(name))


def merge(target: Cluster, user: User, source_ids: Collection[int]) -> None:
    """The target keeps its id, name and decision. The others' ids lead to it."""
    sources = sorted(set(source_ids) - {target.pk})
    if not sources:
        raise RefusalError(gettext("Choose at least two clusters to merge."))
    with _editing(target.project, user, "cluster.merge", [target.pk, *sources]):
        Pattern.objects.filter(cluster__in=sources).update(cluster=target)
        retire(sources, target.pk)
        mark_changed([target.pk])


def split(cluster: Cluster, user: User, run_ids: Collection[int] = (), pattern_ids: Collection[int] = ()) -> Cluster:
    """Move patterns, or runs and all that are worded like them, to a new cluster."""
    if not run_ids and not pattern_ids:
        raise RefusalError(gettext("Choose the runs or the wordings to split off."))
    if max(len(run_ids), len(pattern_ids)) > MOST_AT_ONCE:
        raise RefusalError(gettext("Split off at most {most_at_once} at once.").format(most_at_once=MOST_AT_ONCE))
    touched = [cluster.pk]
    with _editing(cluster.project, user, "cluster.split", touched):
        patterns, runs = cluster.patterns.filter(pk__in=pattern_ids), list(cluster.members.filter(pk__in=run_ids))
        if patterns.count() < len(set(pattern_ids)) or len(runs) < len(set(run_ids)):
            raise RefusalError(gettext("Not all that you chose is in cluster {number}.").format(number=cluster.pk))
        part = Cluster.objects.create(project=cluster.project, decision=Cluster.State.ACTIVE, title=cluster.title)
        touched.append(part.pk)
        mark_changed(touched)
        cluster.members.filter(pattern__in=pattern_ids).update(cluster=part)
        patterns.update(cluster=part)
        _carve(cluster, part, [run for run in runs if run.pattern_id not in pattern_ids])
        if not cluster.members.exists():
            raise RefusalError(gettext("That would leave the cluster empty. Choose a part of it."))
    part.refresh_from_db()
    return part


def _carve(cluster: Cluster, part: Cluster, runs: list[Candidate]) -> None:
    by_pattern: dict[int | None, list[Candidate]] = defaultdict(list)
    for run in runs:
        by_pattern[run.pattern_id if run.symptom else None].append(run)
    for pattern in cluster.patterns.filter(pk__in=[pattern_id for pattern_id in by_pattern if pattern_id]):
        alike = pattern.members.filter(cluster=cluster, symptom__gt="")
        wordings = set(alike.values_list("wording", flat=True).distinct())
        chosen = {run.wording for run in by_pattern[pattern.pk]}
        for wording, taken in _narrower(pattern, chosen, wordings).items():
            narrow = Pattern.objects.create(
                project=cluster.project, cluster=part, symptom=pattern.symptom, wording=wording
            )
            for start in range(0, len(taken), MOST_AT_ONCE):
                alike.filter(wording__in=taken[start : start + MOST_AT_ONCE]).update(cluster=part, pattern=narrow)
        is_one_wording = {tokens(wording) for wording in wordings} == {tokens(pattern.wording)}
        if is_one_wording and cluster.patterns.exclude(pk=pattern.pk).exists():
            # Erased runs too, which have no wording of their own any more.
            pattern.members.filter(cluster=cluster).update(cluster=part)
            Pattern.objects.filter(pk=pattern.pk).update(cluster=part)
    # Nothing tells these from the runs that stay, so they alone move.
    cluster.members.filter(pk__in=[run.pk for run in runs]).update(cluster=part, is_set_apart=True)


def _narrower(pattern: Pattern, chosen: set[str], wordings: set[str]) -> dict[str, list[str]]:
    """Patterns for the chosen wordings, each with the members' wordings that it fits."""
    shared = common_wording(chosen)
    narrow = [shared] if shared and tokens(shared) != tokens(pattern.wording) else sorted(chosen)
    catalogue = Catalogue(
        Shape(wording, 0, Group()) for wording in narrow if tokens(wording) != tokens(pattern.wording)
    )
    taken: dict[str, list[str]] = defaultdict(list)
    for wording in wordings:
        if shape := catalogue.find(wording):
            taken[shape.wording].append(wording)
    return taken


@contextmanager
def _editing(project: Project, user: User, action: str, cluster_ids: list[int]) -> Iterator[None]:
    if len(cluster_ids) > MOST_AT_ONCE:
        raise RefusalError(gettext("Change at most {most_at_once} clusters at once.").format(most_at_once=MOST_AT_ONCE))
    with alone(project, wait=False):
        with _changing(project, user, action, cluster_ids):
            yield
        settle(project, cluster_ids)
        measure_growth(project, cluster_ids)


@contextmanager
def _changing(project: Project, user: User, action: str, cluster_ids: list[int]) -> Iterator[None]:
    with project.locked():
        heirs = dict(project.clusters.filter(pk__in=cluster_ids).values_list("pk", "merged_into"))
        for cluster_id in cluster_ids:
            if cluster_id not in heirs:
                raise RefusalError(
                    gettext("There is no cluster {cluster_id} in this project.").format(cluster_id=cluster_id)
                )
            if heirs[cluster_id]:
                raise ConflictError(
                    gettext("Cluster {cluster_id} has been merged into cluster {name}.").format(
                        cluster_id=cluster_id, name=heirs[cluster_id]
                    )
                )
        yield
        Cluster.objects.filter(pk__in=cluster_ids).update(is_curated=True)
        audit.record(project, user, action, f"cluster {', '.join(map(str, cluster_ids))}")
