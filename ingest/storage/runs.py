"""Storing whole runs: each is new, a duplicate, an extension, or a different run under an id that is taken."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ingest.identity import Fingerprint, Relation, fingerprint, relation, separate_id
from ingest.models import Snapshot, StoredRun
from ingest.redaction import Policy, apply_policy
from ingest.storage import blobs, snapshots
from ingest.storage.bulk import insert_rows, update_rows
from ingest.storage.facts import CHANGE_FIELDS, FACT_FIELDS, apply_facts, facts_of, mark_changed
from ingest.storage.privacy import skeleton
from ingest.storage.snapshots import Frozen
from ingest.storage.tally import Place, Tally
from ingest.trajectory import Run
from workspace.lookups import rows_where
from workspace.models import Project

# Screens a run whose content will not be kept, and returns what may be kept of the result.
ScreenOnArrival = Callable[[Run], bytes]
# Where a sender gives every run one id, a new arrival is compared with this many of the latest.
NAMESAKES_COMPARED = 20
WAS_DELETED = "its run was deleted on request"


class Arrival(NamedTuple):
    """A run with all the slow work done, ready for a short transaction."""

    place: Place
    key: str
    marks: Fingerprint
    facts: dict[str, Any]
    frozen: Frozen


def prepare(run: Run, place: Place, project: Project, policy: Policy, screen: ScreenOnArrival) -> Arrival:
    # Taken before the project's own patterns apply, so that changing them makes no old run look new.
    marks = fingerprint(run)
    run = apply_policy(run, policy)
    kept: dict[str, Any] = {"content": StoredRun.Content.SNAPSHOT, "arrival_screening": None}
    if project.metadata_only:
        kept = {"content": StoredRun.Content.WITHHELD, "arrival_screening": screen(run)}
        run = skeleton(run)
    return Arrival(place, run.id, marks, facts_of(run) | kept, snapshots.freeze(run))


def rows_by_key(project: Project, keys: Iterable[str]) -> dict[str, StoredRun]:
    rows = rows_where(StoredRun, project_id=[project.pk], key=set(keys))
    for row in rows:
        row.project = project
    return {row.key: row for row in rows}


class RunWriter:
    """Use it while the project is locked."""

    def __init__(self, project: Project, tally: Tally) -> None:
        self.project, self.tally = project, tally
        self._pending: dict[str, tuple[StoredRun, Frozen]] = {}

    def write(self, arrivals: list[Arrival]) -> None:
        rows = rows_by_key(self.project, (arrival.key for arrival in arrivals))
        for arrival in arrivals:
            row = rows.get(arrival.key)
            if row is None or not row.fingerprint:
                row = rows[arrival.key] = row or StoredRun(project=self.project, key=arrival.key)
                self._take(row, arrival)
            elif not self._is_known(row, arrival):
                # Rare, and simpler against the database than against rows that are not saved yet.
                self.flush()
                self._take_namesake(row, arrival)
        self.flush()

    def _is_known(self, row: StoredRun, arrival: Arrival) -> bool:
        found = relation(arrival.marks, Fingerprint.unpack(bytes(row.fingerprint)))
        if found is Relation.DUPLICATE:
            self.tally.count("duplicate")
        elif found is Relation.EXTENSION:
            self._take(row, arrival)
        return found is not Relation.DIFFERENT

    def _take_namesake(self, first: StoredRun, arrival: Arrival) -> None:
        key = separate_id(arrival.key, arrival.marks)
        if StoredRun.objects.filter(project=self.project, key=key).exists():
            self.tally.count("duplicate")
            return
        latest = StoredRun.objects.filter(namesake=first).order_by("-pk")[:NAMESAKES_COMPARED]
        if not any(self._is_known(row, arrival) for row in latest):
            self._take(StoredRun(project=self.project, key=key, namesake=first), arrival)
            self.tally.rename(arrival.place, arrival.key, key)

    def _take(self, row: StoredRun, arrival: Arrival) -> None:
        if row.content == StoredRun.Content.DELETED:
            self.tally.skip(arrival.place, WAS_DELETED)
            return
        self.tally.count("updated" if row.fingerprint else "stored")
        self.put(row, arrival)

    def put(self, row: StoredRun, arrival: Arrival) -> None:
        """Make the arrival the run's current state, at the next `flush`."""
        marks = (
            arrival.marks.extending(Fingerprint.unpack(bytes(row.fingerprint))) if row.fingerprint else arrival.marks
        )
        is_live = row.content == StoredRun.Content.SPANS and not self.project.metadata_only
        apply_facts(row, arrival.facts | {"fingerprint": marks.pack()} | ({"content": row.content} if is_live else {}))
        mark_changed(row)
        self._pending[row.key] = row, arrival.frozen

    def flush(self) -> None:
        pending, self._pending = list(self._pending.values()), {}
        changed = [row for row, _ in pending if row.pk]
        update_rows(
            changed, [*FACT_FIELDS, *CHANGE_FIELDS, "content", "fingerprint", "span_index", "arrival_screening"]
        )
        Snapshot.objects.filter(run__in=changed, pinned=False).delete()
        insert_rows([row for row, _ in pending if not row.pk])
        shared_ids = blobs.share(self.project, (frozen.prompts for _, frozen in pending))
        new = [snapshots.new_snapshot(row, frozen, shared_ids) for row, frozen in pending]
        insert_rows(new)
