"""A run's content: writing it, reading it back, and pinning it as evidence."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from django.utils.translation import gettext

from ingest.formats.traces import live
from ingest.models import SharedContent, Snapshot, SpanPack, StoredRun
from ingest.storage import blobs
from ingest.storage.blobs import Blob
from ingest.storage.bulk import insert_rows
from ingest.trajectory import Run, Tool
from workspace.errors import ConflictError
from workspace.models import Project

# Takes secrets out of any value, and returns the value itself when it holds none.
Scrub = Callable[[Any], Any]


class Prompts(NamedTuple):
    system_prompts: dict[str, str]
    toolsets: list[list[Tool]]


class Frozen(NamedTuple):
    body: Blob
    # What many runs repeat.
    prompts: Blob | None

    @property
    def size(self) -> int:
        return len(self.body.data) + (len(self.prompts.data) if self.prompts else 0)


def freeze(run: Run) -> Frozen:
    prompts = blobs.pack(Prompts(run.system_prompts, run.toolsets)) if run.system_prompts or run.toolsets else None
    body = blobs.pack(msgspec.structs.replace(run, id="", system_prompts={}, toolsets=[]))
    # The address covers both parts, so it changes when either does.
    return Frozen(body._replace(digest=blobs.digest_of(f"{body.digest}{prompts and prompts.digest}".encode())), prompts)


def new_snapshot(row: StoredRun, frozen: Frozen, shared_ids: dict[str, int]) -> Snapshot:
    return Snapshot(run=row, **_columns(frozen, shared_ids))


def add_packs(project: Project, packs: list[tuple[StoredRun, live.Pack]]) -> None:
    frozen = [_freeze_pack(pack) for _, pack in packs]
    shared_ids = blobs.share(project, (prompts for _, prompts in frozen))
    insert_rows(
        [
            SpanPack(run_id=row.pk, **_columns(content, shared_ids))
            for (row, _), content in zip(packs, frozen, strict=True)
        ]
    )


def rewrite(row: StoredRun, scrub: Scrub) -> bool:
    """Scrub the run's packs and snapshots, pinned or not, while the project is locked. Returns whether any changed."""
    replaced_shared_ids = set()
    tables: Any = (row.spanpacks, thaw_pack, _freeze_pack), (row.snapshots, _thaw, freeze)
    for table, thaw, refreeze in tables:
        for pk, shared_id, *parts in table.values_list("pk", "shared", "data", "shared__data"):
            if (new := scrub(old := thaw(*parts))) is not old:
                frozen = refreeze(new)
                table.filter(pk=pk).update(**_columns(frozen, blobs.share(row.project, [frozen.prompts])))
                replaced_shared_ids.add(shared_id)
    if replaced_shared_ids:
        SharedContent.delete_unused(replaced_shared_ids)
    return bool(replaced_shared_ids)


class Content:
    """The stored bytes of some runs, fetched together and decoded one run at a time."""

    def __init__(self, rows: Sequence[StoredRun]) -> None:
        fields = ("run_id", "data", "shared__data")
        kept = [row.pk for row in rows if row.content != StoredRun.Content.NONE]
        live_ids = [row.pk for row in rows if row.content == StoredRun.Content.SPANS]
        newest_last = Snapshot.objects.filter(run__in=kept).order_by("pk").values_list(*fields)
        self._snapshots = {run_id: parts for run_id, *parts in newest_last}
        self._packs: dict[int, list[Any]] = defaultdict(list)
        for run_id, *parts in SpanPack.objects.filter(run__in=live_ids).values_list(*fields):
            self._packs[run_id].append(parts)

    def of(self, row: StoredRun) -> Run:
        states = [live.assemble(thaw_pack(*parts) for parts in self._packs[row.pk])] if self._packs[row.pk] else []
        if row.pk in self._snapshots:
            states.append(_thaw(*self._snapshots[row.pk]))
        # A trace may also have come as a file. The fuller record is the current one.
        return _with_row_facts(max(states, key=lambda run: len(run.steps), default=Run()), row)


def load(row: StoredRun) -> Run:
    """The run as it stands now. One with no content has no steps."""
    return Content([row]).of(row)


def load_pinned(snapshot: Snapshot) -> Run:
    run = _thaw(snapshot.data, snapshot.shared.data if snapshot.shared else None)
    return _with_row_facts(run, snapshot.run)


def pin(row: StoredRun, run: Run) -> Snapshot:
    """Keep `run`, as loaded from `row`, whatever arrives later. Call it while the project is locked."""
    now = StoredRun.objects.filter(pk=row.pk).values_list("content", "revision").get()
    if now != (row.content, row.revision):
        raise ConflictError(gettext("The run changed just now. Look at it again."))
    if row.content in (StoredRun.Content.SNAPSHOT, StoredRun.Content.WITHHELD):
        snapshot = row.snapshots.defer("data").latest("pk")
    else:
        frozen = freeze(run)
        snapshot = row.snapshots.filter(digest=frozen.body.digest).first() or new_snapshot(
            row, frozen, blobs.share(row.project, [frozen.prompts])
        )
    snapshot.pinned = True
    snapshot.save()
    return snapshot


def thaw_pack(data: bytes, shared: bytes | None) -> live.Pack:
    pack = blobs.unpack(data, live.Pack)
    return msgspec.structs.replace(pack, shared=blobs.unpack(shared, list[str])) if shared else pack


def _freeze_pack(pack: live.Pack) -> Frozen:
    prompts = _shared_blob(tuple(pack.shared)) if pack.shared else None
    return Frozen(blobs.pack(msgspec.structs.replace(pack, shared=[])), prompts)


@lru_cache(maxsize=64)
def _shared_blob(texts: tuple[str, ...]) -> Blob:
    return blobs.pack(texts)


def _columns(frozen: Frozen, shared_ids: dict[str, int]) -> dict[str, Any]:
    shared_id = frozen.prompts and shared_ids[frozen.prompts.digest]
    return {"digest": frozen.body.digest, "data": frozen.body.data, "shared_id": shared_id}


def _thaw(data: bytes | memoryview, prompts: bytes | memoryview | None) -> Run:
    run = blobs.unpack(data, Run)
    if prompts:
        run.system_prompts, run.toolsets = blobs.unpack(prompts, Prompts)
    return run


def _with_row_facts(run: Run, row: StoredRun) -> Run:
    """The row also knows what earlier states of the run, its events and its verifiers said."""
    run.id, run.format = row.key, run.format or row.format
    run.task_id, run.family = run.task_id or row.task_id or None, run.family or row.family or None
    run.version = run.version or row.version or None
    if run.outcome == "unknown":
        run.outcome = msgspec.convert({"outcome": row.outcome}, Run).outcome
    return run
