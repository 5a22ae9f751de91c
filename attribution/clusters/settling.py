"""Bringing changed clusters up to date: their duplicates, figures, representatives and share of the queue."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef
from django.utils import timezone

from attribution.clusters import members as choosing
from attribution.clusters.members import Member
from attribution.clusters.membership import mark_changed
from attribution.clusters.offering import confirmed_in
from attribution.clusters.recurrence import Versions, recurrences
from attribution.models import Candidate
from attribution.models.clusters import Cluster, Pattern
from ingest.models import LABEL_LENGTH
from ingest.storage.bulk import update_rows
from workspace import audit
from workspace.models import Project

CLUSTERS_AT_ONCE = 100
WRITTEN_AT_ONCE = 1000
DAYS_KEPT = 60
BREAKDOWNS = ("version", "model", "family")
BREAKDOWN_ROWS = 12
DERIVED = (
    *("title", "category", "is_loose", "size", "duplicates", "first_seen", "last_seen"),
    *("representatives", "daily", "breakdowns", "decision", "reopened_at", "reopened_in", "changes"),
)
QUEUED, REPRESENTED = Candidate.State.QUEUED, Candidate.State.REPRESENTED


class Settled(NamedTuple):
    folded: int
    reopened: int


def settle(project: Project, only: Sequence[int] | None = None) -> Settled:
    changed = project.clusters.filter(changes__gt=0)
    ids = list((changed if only is None else changed.filter(pk__in=only)).order_by("pk").values_list("pk", flat=True))
    if not ids:
        return Settled(0, 0)
    versions, reviewed, folded, reopened = Versions(project), choosing.Reviewed(project), 0, 0
    for start in range(0, len(ids), CLUSTERS_AT_ONCE):
        clusters = list(Cluster.objects.filter(pk__in=ids[start : start + CLUSTERS_AT_ONCE]))
        sizes: Counter[int | None] = Counter()
        back, moves = [], _Moves()
        confirmed = confirmed_in(project.pk, *(cluster.pk for cluster in clusters))
        categories = dict(confirmed.values_list("run", "category"))
        for group in _by_weight(clusters):
            members = choosing.members_of([cluster.pk for cluster in group])
            for cluster in group:
                own = members[cluster.pk]
                if _reopen(cluster, own, versions):
                    back.append(cluster)
                originals = choosing.originals(own) | reviewed.elsewhere(own)
                _describe(cluster, own, len(originals))
                cluster.category = _category(own, categories)
                moves.plan(cluster, own, originals)
                sizes.update(member.pattern_id for member in own)
        moves.write(project)
        folded += moves.folded
        _save(project, clusters, sizes, back)
        reopened += len(back)
    return Settled(folded, reopened)


def retitle(cluster: Cluster, patterns: Sequence[Pattern]) -> None:
    if patterns:
        cluster.title = str(max(patterns, key=lambda pattern: (pattern.size, -pattern.pk)))[:LABEL_LENGTH]


def _by_weight(clusters: list[Cluster]) -> Iterator[list[Cluster]]:
    """Small clusters together, and each large one alone, so that few members are in memory at a time."""
    sizes = Candidate.objects.filter(cluster__in=clusters).values_list("cluster").annotate(size=Count("*"))
    large = {cluster_id for cluster_id, size in sizes.order_by() if size > WRITTEN_AT_ONCE}
    yield [cluster for cluster in clusters if cluster.pk not in large]
    yield from ([cluster] for cluster in clusters if cluster.pk in large)


def _reopen(cluster: Cluster, members: list[Member], versions: Versions) -> bool:
    if cluster.decision != Cluster.State.RESOLVED or not (again := recurrences(cluster, members, versions)):
        return False
    cluster.decision, cluster.reopened_at, cluster.reopened_in = Cluster.State.ACTIVE, timezone.now(), again[0].version
    cluster.representatives = choosing.representatives(again, ())
    return True


def _describe(cluster: Cluster, members: list[Member], duplicates: int) -> None:
    cluster.size, cluster.duplicates = len(members), duplicates
    times = [member.occurred_at for member in members]
    cluster.first_seen, cluster.last_seen = min(times, default=None), max(times, default=None)
    cluster.is_loose = not any(member.is_explained for member in members)
    cluster.representatives = choosing.representatives(members, cluster.representatives)
    zone = timezone.get_default_timezone()
    days = Counter(time.astimezone(zone).date() for time in times)
    cluster.daily = {day.isoformat(): days[day] for day in sorted(days)[-DAYS_KEPT:]}
    cluster.breakdowns = {
        name: _ranked(Counter(map(attrgetter(name), members)))[:BREAKDOWN_ROWS] for name in BREAKDOWNS
    }


def _category(members: list[Member], confirmed: dict[int, str]) -> str:
    """The commonest that reviewers have confirmed, or else the commonest suggestion."""
    votes = Counter(confirmed[member.run_id] for member in members if member.run_id in confirmed)
    votes = votes or Counter(member.category for member in members if member.category)
    return _ranked(votes)[0][0] if votes else ""


def _ranked(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))


class _Moves:
    """The changes to members, of which a settled cluster has none."""

    def __init__(self) -> None:
        self.originals: list[tuple[int, int | None]] = []
        self.states: dict[str, list[int]] = {QUEUED: [], REPRESENTED: []}
        self.folded = 0

    def plan(self, cluster: Cluster, members: list[Member], originals: dict[int, int]) -> None:
        is_closed = cluster.is_closed
        for member in members:
            original = originals.get(member.run_id)
            if original != member.duplicate_of:
                self.originals.append((member.run_id, original))
                self.folded += member.duplicate_of is None
            if member.state in self.states:
                if member.is_explained:
                    is_shown = not is_closed and member.run_id in cluster.representatives
                else:
                    is_shown = original is None and cluster.decision != Cluster.State.IGNORED
                if is_shown != (member.state == QUEUED):
                    self.states[QUEUED if is_shown else REPRESENTED].append(member.run_id)

    def write(self, project: Project) -> None:
        # In the table's own order. Cluster by cluster, every page would be rewritten once for each cluster on it.
        self.originals.sort()
        for run_ids in self.states.values():
            run_ids.sort()
        for start in range(0, len(self.originals), WRITTEN_AT_ONCE):
            pairs = self.originals[start : start + WRITTEN_AT_ONCE]
            with project.locked():
                named = Candidate.objects.filter(pk__in={original for _, original in pairs if original})
                there = {None, *named.values_list("pk", flat=True)}
                rows = [
                    Candidate(run_id=copy, duplicate_of_id=original) for copy, original in pairs if original in there
                ]
                update_rows(rows, ["duplicate_of"])
        for state, run_ids in self.states.items():
            for start in range(0, len(run_ids), WRITTEN_AT_ONCE):
                with project.locked():
                    _move(run_ids[start : start + WRITTEN_AT_ONCE], state)


def _move(run_ids: list[int], to_state: str) -> None:
    """Judged here and not in SQL, where SQLite would answer `assignee IS NULL` by reading that whole index."""
    rows = Candidate.objects.filter(pk__in=run_ids).values_list("pk", "state", "cluster", "assignee", "leased_until")
    if to_state == QUEUED:
        movable = [run_id for run_id, state, *_ in rows if state == REPRESENTED]
    else:
        # A run that someone has been given stays in their queue. One that they have open waits for the next job.
        now, movable, unfinished = timezone.now(), [], []
        for run_id, state, cluster_id, assignee_id, leased_until in rows:
            if state == QUEUED and cluster_id and not assignee_id:
                if leased_until and leased_until > now:
                    unfinished.append(cluster_id)
                else:
                    movable.append(run_id)
        mark_changed(unfinished)
    Candidate.objects.filter(pk__in=movable).update(state=to_state)


def _save(project: Project, clusters: list[Cluster], sizes: Counter[int | None], reopened: list[Cluster]) -> None:
    ids = [cluster.pk for cluster in clusters]
    with project.locked():
        own = Pattern.objects.filter(cluster__in=ids)
        # A pattern quotes its members, so it goes with the last of them.
        own.filter(~Exists(Candidate.objects.filter(pattern=OuterRef("pk")))).delete()
        patterns: dict[int, list[Pattern]] = defaultdict(list)
        for pattern in own:
            pattern.size = sizes[pattern.pk]
            patterns[pattern.cluster_id].append(pattern)
        update_rows([pattern for group in patterns.values() for pattern in group], ["size"])
        now = Cluster.objects.only("changes", "title").in_bulk(ids)
        for cluster in clusters:
            cluster.changes = now[cluster.pk].changes - cluster.changes
            cluster.title = now[cluster.pk].title if cluster.size else ""
            retitle(cluster, patterns[cluster.pk])
        update_rows(clusters, DERIVED)
        for cluster in reopened:
            audit.record(project, None, "cluster.reopen", f"cluster {cluster.pk}")
