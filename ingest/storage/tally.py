"""Accounting for every record of an import."""

from collections import Counter
from functools import cached_property
from typing import Literal, NamedTuple

from django.db import connections
from django.utils import timezone

from ingest.models import Import, ImportNote

Fate = Literal["stored", "updated", "duplicate", "skipped", "rejected"]
FATES: tuple[Fate, ...] = ("stored", "updated", "duplicate", "skipped", "rejected")
LISTED_NOTES = 1000
UNLISTED = "further records, not listed one by one"
# Written out, since every batch of live spans makes it: see `workspace.lookups`.
ADD_COUNTS = f"""
    UPDATE ingest_import SET {", ".join(f"{fate} = {fate} + %s" for fate in FATES)}, updated_at = %s, finished = %s
    WHERE id = %s
"""


class Place(NamedTuple):
    file: str
    line: int | None = None


NoteKey = tuple[str, Place | None, str]


def _key(kind: str, place: Place, cause: str) -> NoteKey:
    return kind, None if kind == ImportNote.Kind.SKIPPED or cause == UNLISTED else place, cause


class Tally:
    """Counts in memory, and adds to the import's row in the transaction that stores the records."""

    def __init__(self, batch: Import) -> None:
        self.batch = batch
        self._counts: Counter[Fate] = Counter()
        self._changed: dict[int, ImportNote] = {}

    def count(self, fate: Fate, records: int = 1) -> None:
        self._counts[fate] += records

    def reject(self, place: Place, cause: str, records: int = 1) -> None:
        self.count("rejected", records)
        self._note(ImportNote.Kind.REJECTED, place, cause, records)

    def skip(self, place: Place, cause: str, records: int = 1) -> None:
        self.count("skipped", records)
        self._note(ImportNote.Kind.SKIPPED, place, cause, records)

    def rename(self, place: Place, old: str, new: str) -> None:
        self._note(ImportNote.Kind.RENAMED, place, f"a different run already has the id {old}; this one is {new}", 1)

    def save(self, *, finished: bool = False) -> None:
        connection = connections["default"]
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        with connection.cursor() as cursor:
            cursor.execute(ADD_COUNTS, [*(self._counts[fate] for fate in FATES), now, finished, self.batch.pk])
        for fate, records in self._counts.items():
            setattr(self.batch, fate, getattr(self.batch, fate) + records)
        self.batch.finished = finished
        if notes := list(self._changed.values()):
            ImportNote.objects.bulk_update([note for note in notes if note.pk], ["count"])
            ImportNote.objects.bulk_create([note for note in notes if not note.pk])
        self._counts, self._changed = Counter(), {}

    @cached_property
    def _notes(self) -> dict[NoteKey, ImportNote]:
        return {_key(note.kind, Place(note.file, note.line), note.cause): note for note in self.batch.notes.all()}

    def _note(self, kind: ImportNote.Kind, place: Place, cause: str, records: int) -> None:
        if _key(kind, place, cause) not in self._notes and len(self._notes) >= LISTED_NOTES:
            cause = UNLISTED
        key = _key(kind, place, cause)
        if key not in self._notes:
            self._notes[key] = ImportNote(
                batch=self.batch, kind=kind, file=place.file, line=place.line, cause=cause, count=0
            )
        note = self._notes[key]
        note.count += records
        self._changed[id(note)] = note
