"""Storing live spans. Assembling them into a run is left until the run is read, since more may follow."""

from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

import msgspec
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from ingest.formats.traces import live
from ingest.models import Import, ImportNote, StoredRun
from ingest.reading import finished
from ingest.redaction import apply_policy, redact
from ingest.redaction.echoes import Digests, Spellings
from ingest.redaction.policy import as_stored
from ingest.redaction.secrets import redact_again
from ingest.storage import runs, snapshots, waiting
from ingest.storage.bulk import insert_rows, update_rows
from ingest.storage.erasing import flush_erased_pages
from ingest.storage.facts import CHANGE_FIELDS, facts_of, mark_changed
from ingest.storage.privacy import policy_of
from ingest.storage.snapshots import Scrub
from ingest.storage.tally import Place, Tally
from ingest.storage.waiting import Waiting
from ingest.trajectory import Run
from workspace.lookups import select
from workspace.models import Project

PLACE = Place("/v1/traces")
# Written out, since every request makes it: see `workspace.lookups`.
LATEST_IMPORT = "WHERE project_id = %s AND channel = %s ORDER BY id DESC LIMIT 1"
# A look-up names each trace, and a statement takes only so many parameters.
TRACES_AT_ONCE = 5000
# Takes a secret out of what other apps have quoted from a run.
ScrubQuotes = Callable[[StoredRun, Scrub], None]


class SpanIndex(msgspec.Struct, array_like=True):
    """What a trace's earlier batches held."""

    span_ids: set[bytes] = set()
    content_keys: set[bytes] = set()
    secrets: Digests | None = None


class _Part(NamedTuple):
    """One trace's share of a batch, with the slow work done before the project is locked."""

    sent: live.Pack
    redacted: live.Pack
    secrets: Spellings
    # In a metadata-only project.
    skeleton: runs.Arrival | None


def store_spans(project: Project, batch: live.Batch, screen: runs.ScreenOnArrival, scrub_quotes: ScrubQuotes) -> None:
    """Everything is committed when this returns."""
    intake = _Intake(project, screen, scrub_quotes)
    parts = [intake.prepare(pack) for pack in batch.packs]
    with project.locked():
        tally = Tally(_this_hours_import(project))
        for cause, spans in batch.rejected.items():
            tally.reject(PLACE, redact(cause), spans)
        for first in range(0, len(parts), TRACES_AT_ONCE):
            intake.store(parts[first : first + TRACES_AT_ONCE], tally)
        tally.save(finished=True)
        intake.recount_waited()


class _Intake:
    """The storing of one batch."""

    def __init__(self, project: Project, screen: runs.ScreenOnArrival, scrub_quotes: ScrubQuotes) -> None:
        self.project, self.screen, self.scrub_quotes = project, screen, scrub_quotes
        self.policy = policy_of(project)
        self._packs: list[tuple[StoredRun, live.Pack]] = []
        self._skeletons: list[tuple[StoredRun, runs.Arrival]] = []
        self._waiting: dict[str, Waiting] = {}
        # Spans that waited and are stored now, by the import that counted them as skipped.
        self._waited: Counter[int] = Counter()

    def prepare(self, sent: live.Pack, known: Spellings | None = None) -> _Part:
        redacted, secrets = live.redact_pack(sent, known)
        redacted, skeleton = apply_policy(redacted, self.policy), None
        if self.project.metadata_only:
            run = finished(live.assemble([redacted]))
            assert isinstance(run, Run)
            skeleton = runs.prepare(run, PLACE, self.project, self.policy, self.screen)
        return _Part(sent, redacted, secrets, skeleton)

    def store(self, parts: list[_Part], tally: Tally) -> None:
        trace_ids = [part.sent.trace_id for part in parts]
        rows = runs.rows_by_key(self.project, trace_ids)
        waited = waiting.take(self.project, [key for key in trace_ids if key not in rows or not rows[key].span_index])
        for key, part in zip(trace_ids, parts, strict=True):
            row = rows.get(key)
            if row and row.content == StoredRun.Content.DELETED:
                tally.skip(PLACE, runs.WAS_DELETED, len(part.sent.spans))
            else:
                self._add(part, row, waited.get(key) or Waiting(), tally)
        waiting.put(self.project, self._waiting)
        _keep_packs(self.project, self._packs)
        _keep_skeletons(self.project, self._skeletons, tally)
        self._waiting, self._packs, self._skeletons = {}, [], []

    def recount_waited(self) -> None:
        for batch in Import.objects.filter(pk__in=self._waited) if self._waited else ():
            tally = Tally(batch)
            tally.skip(PLACE, live.NO_AGENT, -self._waited[batch.pk])
            tally.count("stored", self._waited[batch.pk])
            tally.save(finished=True)
            ImportNote.objects.filter(batch=batch, count=0).delete()

    def _add(self, part: _Part, row: StoredRun | None, earlier: Waiting, tally: Tally) -> None:
        run_index = row.span_index if row else b""
        encoded = run_index or earlier.span_index
        index = msgspec.msgpack.decode(encoded, type=SpanIndex) if encoded else SpanIndex()
        unseen = {span.id for span in part.sent.spans} - index.span_ids
        tally.count("duplicate", len(part.sent.spans) - len(unseen))
        if not unseen:
            if not run_index:
                self._waiting[part.sent.trace_id] = earlier
            return
        if part.secrets or index.secrets:
            part = self._share_secrets(part, index, row, earlier)
        pack = part.redacted.without(index.content_keys).only(unseen)
        index.span_ids |= unseen
        packs = [] if part.skeleton else [*earlier.packs, pack]
        if not (run_index or pack.shows_an_agent):
            tally.skip(PLACE, live.NO_AGENT, len(unseen))
            skipped = Counter(earlier.skipped) + Counter({tally.batch.pk: len(unseen)})
            self._waiting[pack.trace_id] = Waiting(msgspec.msgpack.encode(index), packs, skipped)
            return
        tally.count("stored", len(unseen))
        self._waited.update(earlier.skipped)
        row = row or _new_row(self.project, pack)
        if part.skeleton:
            self._skeletons.append((row, part.skeleton))
        for kept in packs:
            index.content_keys |= kept.content_keys
            self._packs.append((row, kept))
        row.span_index = msgspec.msgpack.encode(index)

    def _share_secrets(self, part: _Part, index: SpanIndex, row: StoredRun | None, earlier: Waiting) -> _Part:
        """Take the part's secrets out of the trace's earlier batches, and theirs out of the part."""
        key = salted_hmac(__name__, f"{self.project.pk}/{part.sent.trace_id}", algorithm="sha256").digest()
        digests = index.secrets = index.secrets or Digests()
        # A skeleton is made of the whole part, where a pack leaves out the texts that are stored.
        to_store = part.sent if part.skeleton else part.sent.without(index.content_keys)
        known = digests.found_in((to_store, list(part.secrets)), key)
        if not known.items() <= part.secrets.items():
            part = self.prepare(part.sent, known)
        if new := digests.add(part.secrets, key):
            scrub = partial(redact_again, known=as_stored(new, known, self.policy))
            earlier.packs = list(map(scrub, earlier.packs))
            if row and snapshots.rewrite(row, scrub):
                _describe_again(row)
                self.scrub_quotes(row, scrub)
                transaction.on_commit(flush_erased_pages, robust=True)
        return part


def _this_hours_import(project: Project) -> Import:
    hour = timezone.now().replace(minute=0, second=0, microsecond=0)
    for latest in select(Import, LATEST_IMPORT, [project.pk, Import.Channel.OTLP.value]):
        if latest.started_at >= hour:
            return latest
    return Import.objects.create(project=project, channel=Import.Channel.OTLP, name="Live spans")


def _new_row(project: Project, pack: live.Pack) -> StoredRun:
    started = datetime.fromtimestamp(pack.start / 1e9, UTC) if pack.start else timezone.now()
    return StoredRun(project_id=project.pk, key=pack.trace_id, format=pack.format, occurred_at=started)


def _describe_again(row: StoredRun) -> None:
    """The row quotes the run, perhaps with a secret cut in half."""
    facts, quoting = facts_of(snapshots.load(row)), ("goal", "session", "environment")
    for name in quoting:
        setattr(row, name, facts.get(name, ""))
    mark_changed(row)
    row.save(update_fields=[*quoting, *CHANGE_FIELDS])


def _keep_packs(project: Project, packs: list[tuple[StoredRun, live.Pack]]) -> None:
    rows = {row.key: row for row, _ in packs}.values()
    for row in rows:
        row.content, row.arrival_screening = StoredRun.Content.SPANS, None
        mark_changed(row)
    update_rows([row for row in rows if row.pk], [*CHANGE_FIELDS, "content", "span_index", "arrival_screening"])
    insert_rows([row for row in rows if not row.pk])
    snapshots.add_packs(project, packs)


def _keep_skeletons(project: Project, fresh: list[tuple[StoredRun, runs.Arrival]], tally: Tally) -> None:
    """With no content kept, batches cannot be joined. Each model span repeats the history, so the longest stands."""
    if not fresh:
        return
    writer = runs.RunWriter(project, tally)
    for row, arrival in fresh:
        if arrival.facts["step_count"] >= row.step_count:
            writer.put(row, arrival)
        else:
            row.save(update_fields=["span_index"])
    writer.flush()
