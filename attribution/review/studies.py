"""Reading a run once. A review asks for the same run many times: for its page, for each window of steps, to save."""

from collections.abc import Sequence
from functools import lru_cache

# Before Python 3.12 the standard one has a lock, behind which one slow run would hold up every page.
from django.utils.functional import cached_property

from attribution.actions import Activity, read_activity
from attribution.chains import Diagnosis
from attribution.findings import Unchecked
from attribution.models import KeptReading, Reason
from attribution.pools.candidates import UNREADABLE
from attribution.pools.examining import Reading, read_content
from attribution.pools.rulebook import catch_up_on_rules, settings_of
from attribution.screening import Screening
from ingest.models import Snapshot, StoredRun
from ingest.storage import blobs, snapshots
from ingest.trajectory import Run
from workspace.models import Project

READABLE = (StoredRun.Content.SNAPSHOT, StoredRun.Content.SPANS)
# A shorter run is screened again in less time than a page takes to draw.
KEPT_FROM_STEPS = 200
# In each process: the open run and the next one, for a few reviewers.
REMEMBERED = 16


class Study:
    """One state of a run. It is shared between requests, so nothing may change it."""

    def __init__(self, row: StoredRun, snapshot: Snapshot | None) -> None:
        self._row, self._snapshot, self._settings = row, snapshot, settings_of(row.project)
        self.run = snapshots.load_pinned(snapshot) if snapshot else snapshots.load(row)

    @cached_property
    def obstacle(self) -> str | None:
        """Why the run could not be screened. What stopped a worker would stop the server, so no page tries again."""
        return Reason.objects.filter(candidate=self._row.pk, name=UNREADABLE).values_list("summary", flat=True).first()

    @property
    def is_comparable(self) -> bool:
        """Whether `activity` may be asked for."""
        return self._row.content in READABLE and not self.obstacle

    @cached_property
    def reading(self) -> Reading:
        row = self._row
        if self.obstacle:
            unchecked = [Unchecked(rule=UNREADABLE, step=None, summary=self.obstacle)]
            nothing = Screening(
                suspicion=0,
                findings=[],
                unchecked=unchecked,
                suggestions=[],
                diagnosis=Diagnosis(terminal_blocker="unknown"),
            )
            return Reading(nothing, {}, [])
        if self._snapshot or len(self.run.steps) < KEPT_FROM_STEPS:
            return read_content(row, self.run, self._settings)
        kept = KeptReading.objects.filter(run=row, revision=row.revision, rules_epoch=row.project.rules_epoch).first()
        if kept:
            return blobs.unpack(kept.data, Reading)
        reading = read_content(row, self.run, self._settings)
        keep_reading(row.project, row, self.run, reading)
        return reading

    @cached_property
    def activity(self) -> Activity:
        return read_activity(self.run, self._settings)


def study(row: StoredRun, snapshot: Snapshot | None = None) -> Study:
    catch_up_on_rules(row.project)
    facts = (row.content, row.outcome, row.task_id, row.family, row.version)
    return _remembered(
        row, snapshot, (row.received_at, row.revision, row.screened_epoch, row.project.rules_epoch, *facts)
    )


def keep_reading(project: Project, row: StoredRun, run: Run, reading: Reading) -> None:
    """Does nothing for a short run, or for one that has changed or been erased since `row` was read."""
    if len(run.steps) < KEPT_FROM_STEPS:
        return
    kept = KeptReading(run=row, revision=row.revision, rules_epoch=project.rules_epoch, data=blobs.pack(reading).data)
    with project.locked():
        if project.runs.filter(pk=row.pk, revision=row.revision, content__in=READABLE).exists():
            kept.save()


def forget_readings(rows: Sequence[StoredRun]) -> None:
    KeptReading.objects.filter(run__in=rows).delete()
    _remembered.cache_clear()


@lru_cache(REMEMBERED)
def _remembered(row: StoredRun, snapshot: Snapshot | None, state: tuple[object, ...]) -> Study:
    """Rows compare by their key alone, so `state` holds whatever else makes a study stale."""
    return Study(row, snapshot)
