"""One import, from items to committed rows."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import NamedTuple

from ingest.items import Rejected, RunNote, Signal, Skipped
from ingest.models import LABEL_LENGTH, Import
from ingest.reading import Located
from ingest.redaction import redact
from ingest.storage import notes, runs
from ingest.storage.facts import short
from ingest.storage.privacy import policy_of
from ingest.storage.tally import Place, Tally
from ingest.trajectory import Run
from workspace.models import Project

# Small enough that a transaction never keeps other writers waiting long.
BATCH_RECORDS = 500
BATCH_BYTES = 8 * 2**20


class Defaults(NamedTuple):
    """For records that lack their own."""

    version: str | None = None
    family: str | None = None
    time: datetime | None = None


def start_import(project: Project, channel: Import.Channel, name: str) -> Import:
    return Import.objects.create(project=project, channel=channel, name=short(redact(name)))


class Importer:
    def __init__(self, batch: Import, defaults: Defaults, screen: runs.ScreenOnArrival) -> None:
        self.project, self.defaults, self.screen = batch.project, defaults, screen
        self.tally = Tally(batch)
        self.policy = policy_of(self.project)
        self._runs: list[runs.Arrival] = []
        self._notes: list[notes.NoteArrival] = []
        self._bytes = 0

    def store(self, items: Iterable[Located], on_progress: Callable[[Import], None] | None = None) -> None:
        for number, located in enumerate(items, start=1):
            self._add(located)
            if number % BATCH_RECORDS == 0 or self._bytes > BATCH_BYTES:
                self._commit()
                if on_progress:
                    on_progress(self.tally.batch)
        self._commit(finished=True)

    def _add(self, located: Located) -> None:
        item, place = located.item, Place(located.file, located.line)
        if isinstance(item, Rejected):
            self.tally.reject(place, item.cause)
        elif isinstance(item, Skipped):
            self.tally.skip(place, item.cause)
        elif len(item.id if isinstance(item, Run) else item.run_id) > LABEL_LENGTH:
            self.tally.reject(place, f"the run id is longer than {LABEL_LENGTH} characters")
        elif isinstance(item, Run):
            item.started_at = item.started_at or self.defaults.time
            self._fill_labels(item)
            self._runs.append(runs.prepare(item, place, self.project, self.policy, self.screen))
            self._bytes += self._runs[-1].frozen.size
        else:
            # Taken first: the same line is a duplicate whichever defaults it is sent with.
            digest = notes.note_digest(item)
            item.at = item.at or self.defaults.time
            self._fill_labels(item)
            self._notes.append(notes.prepare(item, digest, place, self.project, self.policy))

    def _fill_labels(self, item: Run | RunNote) -> None:
        if not isinstance(item, Signal):
            item.version, item.family = item.version or self.defaults.version, item.family or self.defaults.family

    def _commit(self, *, finished: bool = False) -> None:
        with self.project.locked():
            runs.RunWriter(self.project, self.tally).write(self._runs)
            notes.write(self.project, self._notes, self.tally)
            self.tally.save(finished=finished)
        self._runs, self._notes, self._bytes = [], [], 0
