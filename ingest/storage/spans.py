"""Storing live spans. Assembling them into a run is left until the run is read, since more may follow."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

import msgspec
from django.utils import timezone

from ingest.formats.traces import live
from ingest.models import Import, SpanPack, StoredRun
from ingest.reading import finished
from ingest.redaction import apply_policy, redact
from ingest.storage import blobs, runs
from ingest.storage.bulk import insert_rows, update_rows
from ingest.storage.facts import CHANGE_FIELDS, mark_changed
from ingest.storage.privacy import policy_of
from ingest.storage.tally import Place, Tally
from ingest.trajectory import Run
from workspace.models import Project

PLACE = Place("/v1/traces")
# Written out, since every request makes it: see `workspace.lookups`.
LATEST_IMPORT = "SELECT * FROM ingest_import WHERE project_id = %s AND channel = %s ORDER BY id DESC LIMIT 1"


class SpanIndex(NamedTuple):
    span_ids: set[bytes]
    content_keys: set[bytes]

    @classmethod
    def of(cls, row: StoredRun) -> "SpanIndex":
        return msgspec.msgpack.decode(row.span_index, type=cls) if row.span_index else cls(set(), set())


def store_spans(project: Project, batch: live.Batch, screen: runs.ScreenOnArrival) -> None:
    """Everything is committed when this returns."""
    policy = policy_of(project)
    packs = [apply_policy(redact(pack), policy) for pack in batch.packs]
    arrivals = {}
    if project.metadata_only:
        arrivals = {pack.trace_id: runs.prepare(_run_of(pack), PLACE, project, policy, screen) for pack in packs}
    with project.locked():
        tally = Tally(_this_hours_import(project))
        for cause, spans in batch.rejected.items():
            tally.reject(PLACE, redact(cause), spans)
        rows = runs.rows_by_key(project, (pack.trace_id for pack in packs))
        fresh = [(row, new) for pack in packs if (new := _news(row := _row(project, rows, pack), pack, tally))]
        if project.metadata_only:
            _keep_skeletons(project, [(row, arrivals[row.key]) for row, _ in fresh], tally)
        else:
            _keep_packs(project, fresh)
        tally.save(finished=True)


def _run_of(pack: live.Pack) -> Run:
    run = finished(live.assemble([pack]))
    assert isinstance(run, Run)
    return run


def _this_hours_import(project: Project) -> Import:
    hour = timezone.now().replace(minute=0, second=0, microsecond=0)
    for latest in Import.objects.raw(LATEST_IMPORT, [project.pk, Import.Channel.OTLP.value]):
        if latest.started_at >= hour:
            return latest
    return Import.objects.create(project=project, channel=Import.Channel.OTLP, name="Live spans")


def _row(project: Project, rows: dict[str, StoredRun], pack: live.Pack) -> StoredRun:
    started = datetime.fromtimestamp(pack.start / 1e9, UTC) if pack.start else timezone.now()
    return rows.get(pack.trace_id) or StoredRun(
        project=project, key=pack.trace_id, format=pack.format, occurred_at=started
    )


def _news(row: StoredRun, pack: live.Pack, tally: Tally) -> live.Pack | None:
    """What the pack adds to the trace, which is noted in the row's index."""
    if row.content == StoredRun.Content.DELETED:
        tally.skip(PLACE, runs.WAS_DELETED, len(pack.spans))
        return None
    index = SpanIndex.of(row)
    unseen = {span.id: span for span in pack.spans if span.id not in index.span_ids}
    tally.count("stored", len(unseen))
    tally.count("duplicate", len(pack.spans) - len(unseen))
    if not unseen:
        return None
    pack = msgspec.structs.replace(pack.without(index.content_keys), spans=list(unseen.values()))
    index.span_ids.update(unseen)
    if not row.project.metadata_only:
        index.content_keys.update(pack.content_keys)
    row.span_index = msgspec.msgpack.encode(index)
    return pack


def _keep_packs(project: Project, fresh: list[tuple[StoredRun, live.Pack]]) -> None:
    for row, _ in fresh:
        row.content, row.arrival_screening = StoredRun.Content.SPANS, None
        mark_changed(row)
    update_rows([row for row, _ in fresh if row.pk], [*CHANGE_FIELDS, "content", "span_index", "arrival_screening"])
    insert_rows([row for row, _ in fresh if not row.pk])
    prompts = [_shared_blob(tuple(pack.shared)) if pack.shared else None for _, pack in fresh]
    shared_ids = blobs.share(project, prompts)
    packs = []
    for (row, pack), shared in zip(fresh, prompts, strict=True):
        digest, data = blobs.pack(msgspec.structs.replace(pack, shared=[]))
        packs.append(SpanPack(run_id=row.pk, digest=digest, data=data, shared_id=shared and shared_ids[shared.digest]))
    insert_rows(packs)


def _keep_skeletons(project: Project, fresh: list[tuple[StoredRun, runs.Arrival]], tally: Tally) -> None:
    """With no content kept, batches cannot be joined. Each model span repeats the history, so the longest stands."""
    writer = runs.RunWriter(project, tally)
    for row, arrival in fresh:
        if arrival.facts["step_count"] >= row.step_count:
            writer.put(row, arrival)
        else:
            row.save(update_fields=["span_index"])
    writer.flush()


@lru_cache(maxsize=64)
def _shared_blob(texts: tuple[str, ...]) -> blobs.Blob:
    return blobs.pack(texts)
