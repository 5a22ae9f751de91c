"""A cluster's members, read lightly, and the choice of those that stand for the rest."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from heapq import nlargest
from typing import NamedTuple

from attribution.models import Candidate
from workspace.models import Project

REPRESENTATIVES = 3
# Representatives are chosen among the most suspicious of each variety.
VARIETIES_CONSIDERED = 200
COLUMNS = (
    *("pk", "cluster", "pattern", "state", "suspicion", "category", "is_explained", "likeness", "duplicate_of"),
    *("run__occurred_at", "run__version", "run__model", "run__family"),
)


class Member(NamedTuple):
    run_id: int
    cluster_id: int
    pattern_id: int | None
    state: str
    suspicion: float
    category: str
    is_explained: bool
    likeness: str
    duplicate_of: int | None
    occurred_at: datetime
    version: str
    model: str
    family: str

    @property
    def variety(self) -> tuple[object, ...]:
        return self.pattern_id, self.version, self.model, self.family


def members_of(cluster_ids: Collection[int]) -> dict[int, list[Member]]:
    """In order of arrival."""
    members: dict[int, list[Member]] = defaultdict(list)
    for row in Candidate.objects.filter(cluster__in=cluster_ids).values_list(*COLUMNS).iterator(5000):
        members[row[1]].append(Member(*row))
    for rows in members.values():
        rows.sort()
    return members


class Reviewed:
    """A review can move a run to another cluster. It still stands for the copies that it leaves behind."""

    def __init__(self, project: Project) -> None:
        rows = project.candidates.filter(signed_review__isnull=False, state=Candidate.State.REVIEWED, likeness__gt="")
        # By likeness, the earliest in each cluster and pattern.
        self._alike: dict[str, dict[tuple[int | None, int | None], int]] = defaultdict(dict)
        for run_id, likeness, cluster_id, pattern_id in sorted(
            rows.values_list("pk", "likeness", "cluster", "pattern")
        ):
            self._alike[likeness].setdefault((cluster_id, pattern_id), run_id)

    def elsewhere(self, members: Sequence[Member]) -> dict[int, int]:
        """For each unreviewed member that has one, its original in another cluster."""
        return {
            member.run_id: run_id
            for member in members
            if member.state != Candidate.State.REVIEWED
            for (cluster_id, pattern_id), run_id in reversed(self._alike.get(member.likeness, {}).items())
            # With the same pattern, it was someone's split that parted them.
            if cluster_id != member.cluster_id and pattern_id != member.pattern_id
        }


def originals(members: Sequence[Member]) -> dict[int, int]:
    """For each duplicate, the earliest run that it is a copy of."""
    first: dict[str, int] = {}
    pairs = ((member.run_id, first.setdefault(member.likeness, member.run_id)) for member in members if member.likeness)
    return {copy: original for copy, original in pairs if copy != original}


def representatives(members: Sequence[Member], earlier: Collection[int]) -> list[int]:
    """Those chosen earlier stay, reviewed or not, so that a cluster never refills the queue."""
    able = [member for member in members if member.is_explained and member.state != Candidate.State.QUIET]
    chosen = [member for member in able if member.run_id in earlier][:REPRESENTATIVES]
    best: dict[tuple[object, ...], list[Member]] = defaultdict(list)
    for member in sorted(able, key=_merit, reverse=True):
        peers = best[member.variety]
        if len(peers) < REPRESENTATIVES and all(peer.likeness != member.likeness for peer in peers):
            peers.append(member)
    pool = nlargest(VARIETIES_CONSIDERED, (member for peers in best.values() for member in peers), key=_merit)
    while len(chosen) < REPRESENTATIVES:
        pool = [member for member in pool if all(member.likeness != other.likeness for other in chosen)]
        if not pool:
            break
        chosen.append(max(pool, key=lambda member: (_novelty(member, chosen), _merit(member))))
    return sorted(member.run_id for member in chosen)


def _merit(member: Member) -> tuple[bool, float, int]:
    return member.state == Candidate.State.REVIEWED, member.suspicion, -member.run_id


def _novelty(member: Member, chosen: list[Member]) -> int:
    return sum(all(other.variety[place] != trait for other in chosen) for place, trait in enumerate(member.variety))
