"""One state of a run, with everything that is known about it."""

from typing import NamedTuple

import msgspec
from django.core.cache import cache

from attribution.locator import Suggestion
from attribution.pools.examining import Examination, Heard, Reading, examine, hear, read_content
from attribution.pools.rulebook import settings_of
from ingest.models import Snapshot, StoredRun
from ingest.storage import snapshots
from ingest.storage.facts import apply_facts, facts_of
from ingest.trajectory import Run
from workspace.errors import RefusalError
from workspace.models import Project

# Long runs are read a window at a time, and would otherwise be screened again for each.
CACHED_FROM_STEPS = 100
CACHE_SECONDS = 600
WORTH_A_GLANCE = 0.05


class Viewing(NamedTuple):
    row: StoredRun
    # None for the run as it stands now.
    snapshot: Snapshot | None
    run: Run
    reading: Reading
    heard: Heard
    examination: Examination

    @property
    def suggestions(self) -> list[Suggestion]:
        """The best one, and the others that are worth a glance."""
        ranked = self.reading.screening.suggestions
        return ranked[:1] + [other for other in ranked[1:] if other.confidence >= WORTH_A_GLANCE]


def find_run(project: Project, key: str) -> StoredRun:
    if row := project.runs.filter(key=key).first():
        return row
    raise RefusalError(f"There is no run {key!r} in this project. Ingest it first.")


def load(row: StoredRun, snapshot: Snapshot | None) -> Run:
    return snapshots.load_pinned(snapshot) if snapshot else snapshots.load(row)


def view(row: StoredRun, snapshot: Snapshot | None = None) -> Viewing:
    run = load(row, snapshot)
    if row.content == StoredRun.Content.SPANS and not snapshot:
        # The row of a live trace lags behind its spans until the run is screened.
        apply_facts(row, facts_of(run))
    reading = _reading(row, snapshot, run)
    heard = hear(row.project, [row])[row.pk]
    return Viewing(row, snapshot, run, reading, heard, examine(run, reading.screening, heard))


def _reading(row: StoredRun, snapshot: Snapshot | None, run: Run) -> Reading:
    state = (row.pk, row.received_at.timestamp(), row.revision, snapshot and snapshot.pk, row.project.rules_epoch)
    key = ":".join(map(str, ("reading", *state)))
    if cached := cache.get(key):
        return msgspec.msgpack.decode(cached, type=Reading)
    reading = read_content(row, run, settings_of(row.project))
    if len(run.steps) >= CACHED_FROM_STEPS:
        cache.set(key, msgspec.msgpack.encode(reading), CACHE_SECONDS)
    return reading
