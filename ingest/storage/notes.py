"""Storing events and signals, which join their run whichever comes first."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec
from django.db.models import F
from django.utils import timezone

from ingest.formats import gateway_log
from ingest.items import CompletedRequest, ProblemEvent, RunNote, Signal
from ingest.models import Completion, Problem, StoredRun, StoredSignal
from ingest.redaction import Policy, apply_policy
from ingest.storage.blobs import digest_of
from ingest.storage.bulk import insert_rows
from ingest.storage.facts import short
from ingest.storage.runs import WAS_DELETED, rows_by_key
from ingest.storage.tally import Place, Tally
from workspace.models import Project

SIGNAL_TEXT_LENGTH = 2000
NoteRow = Problem | Completion | StoredSignal


class NoteArrival(NamedTuple):
    place: Place
    digest: str
    note: RunNote


def note_digest(note: RunNote) -> str:
    return digest_of(type(note).__name__.encode() + msgspec.json.encode(note))


def prepare(note: RunNote, digest: str, place: Place, project: Project, policy: Policy) -> NoteArrival:
    if project.metadata_only and isinstance(note, Signal):
        note = msgspec.structs.replace(note, text="")
    return NoteArrival(place, digest, apply_policy(note, policy))


def write(project: Project, arrivals: list[NoteArrival], tally: Tally) -> None:
    """Call it while the project is locked."""
    runs = rows_by_key(project, (arrival.note.run_id for arrival in arrivals))
    seen = _stored_digests(project, runs.values(), arrivals)
    fresh: list[NoteArrival] = []
    for arrival in arrivals:
        run = runs.get(arrival.note.run_id)
        if run and run.content == StoredRun.Content.DELETED:
            tally.skip(arrival.place, WAS_DELETED)
        elif arrival.digest in seen:
            tally.count("duplicate")
        else:
            seen.add(arrival.digest)
            fresh.append(arrival)
            tally.count("stored")
    _mark_due({runs[arrival.note.run_id].pk for arrival in fresh if arrival.note.run_id in runs})
    _describe_runs(project, runs, [arrival.note for arrival in fresh])
    rows = [_row(project, runs, arrival) for arrival in fresh]
    for table in (Problem, Completion, StoredSignal):
        insert_rows([row for row in rows if isinstance(row, table)])


def _mark_due(run_ids: Iterable[int]) -> None:
    StoredRun.objects.filter(pk__in=run_ids).update(revision=F("revision") + 1, screened_epoch=0, attempts=0)


def _stored_digests(project: Project, runs: Iterable[StoredRun], arrivals: list[NoteArrival]) -> set[str]:
    run_ids, digests = [run.pk for run in runs], [arrival.digest for arrival in arrivals]
    signalled = {arrival.note.run_id for arrival in arrivals if isinstance(arrival.note, Signal)}
    tables = (
        Problem.objects.filter(run__in=run_ids),
        Completion.objects.filter(run__in=run_ids),
        StoredSignal.objects.filter(project=project, run_key__in=signalled),
    )
    # Not filtered by digest as well: SQLite would try every pair of run and digest.
    return {digest for rows in tables for digest in rows.values_list("digest", flat=True)}.intersection(digests)


def _describe_runs(project: Project, runs: dict[str, StoredRun], notes: list[RunNote]) -> None:
    """Log lines make a run where there is none, and fill in what its row lacks. A signal waits for its run."""
    for note in notes:
        if isinstance(note, Signal):
            continue
        if note.run_id not in runs:
            runs[note.run_id] = StoredRun(
                project=project, key=note.run_id, format=gateway_log.NAME, occurred_at=note.at or timezone.now()
            )
        run = runs[note.run_id]
        lacking = [name for name in ("model", "version", "family") if getattr(note, name) and not getattr(run, name)]
        for name in lacking:
            setattr(run, name, short(getattr(note, name)))
        if lacking and run.pk:
            run.save(update_fields=lacking)
    insert_rows([run for run in runs.values() if not run.pk])


def _row(project: Project, runs: dict[str, StoredRun], arrival: NoteArrival) -> NoteRow:
    note = arrival.note
    common: dict[str, Any] = {"project_id": project.pk, "digest": arrival.digest, "at": note.at or timezone.now()}
    if isinstance(note, Signal):
        text, outcome = note.text[:SIGNAL_TEXT_LENGTH], note.outcome or ""
        return StoredSignal(run_key=note.run_id, kind=note.kind, text=text, outcome=outcome, step=note.step, **common)
    common |= {"run_id": runs[note.run_id].pk, **_labels(note, "request_id", "model", "version")}
    if isinstance(note, CompletedRequest):
        return Completion(steps=note.steps, **_labels(note, "error_code", "stop_reason"), **common)
    return Problem(step=note.step, **_labels(note, "kind", "code", "operation", "detail"), **common)


def _labels(note: ProblemEvent | CompletedRequest, *names: str) -> dict[str, str]:
    return {name: short(getattr(note, name)) for name in names}
