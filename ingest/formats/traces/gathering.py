"""Collecting the spans of one file into runs. Any line may add to any trace, so none is whole before the file ends."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import IO

import msgspec

from ingest.formats.traces.assembly import assemble
from ingest.formats.traces.compacting import Batch
from ingest.formats.traces.pack import NO_AGENT, Pack
from ingest.formats.traces.redacting import redact_pack
from ingest.items import BadRecordError, Item, Rejected, Skipped
from ingest.redaction.echoes import Spellings
from ingest.redaction.policy import Policy, as_stored
from ingest.redaction.secrets import redact_again
from ingest.values import Json

# Past this, packs wait in a temporary file.
MAX_HELD_BYTES = 96 * 2**20
_SPANS_BETWEEN_WEIGHINGS = 500
_BYTES_PER_RECORD = 500


class Traces:
    def __init__(
        self,
        name: str,
        recognises: Callable[[Json], bool],
        add: Callable[[Json, Batch], None],
        finish: Callable[[Batch], None] | None = None,
    ) -> None:
        self._batch, self._recognises, self._add, self._finish = Batch(name), recognises, add, finish
        self._next_weighing = _SPANS_BETWEEN_WEIGHINGS
        self._file: IO[bytes] | None = None
        # The offset and length of each pack in the file, by trace.
        self._places: dict[str, list[tuple[int, int]]] = {}
        # By trace, since one pack may name a secret that stands bare in another.
        self._secrets: dict[str, Spellings] = {}

    def add(self, record: Json) -> None:
        batch, before = self._batch, self._batch.spans
        if not self._recognises(record):
            raise BadRecordError(f"not a known format, among records of {batch.format} spans")
        self._add(record, batch)
        if batch.spans >= self._next_weighing:
            packs = batch.packs
            # Further apart as more is held, so that weighing stays a small part of the work.
            self._next_weighing = batch.spans + _SPANS_BETWEEN_WEIGHINGS + len(packs) // 8
            if sum(map(_weight, packs)) > MAX_HELD_BYTES:
                self._set_aside()
        if batch.rejected:
            raise BadRecordError(self._rejections(batch.spans - before))

    def finish(self) -> Iterator[Item]:
        if self._finish:
            before = self._batch.spans
            self._finish(self._batch)
            if self._batch.rejected:
                yield Rejected(cause=self._rejections(self._batch.spans - before))
        if not self._batch.spans:
            yield Skipped(cause="an export with no spans")
        held = {pack.trace_id: pack for pack in self._batch.packs}
        self._batch.by_trace.clear()
        with self._file or nullcontext():
            for trace_id in list(self._places | dict.fromkeys(held)):
                packs = [self._redacted(held.pop(trace_id))] if trace_id in held else []
                packs = self._taken_back(trace_id) + packs
                yield assemble(packs) if any(pack.shows_an_agent for pack in packs) else Skipped(cause=NO_AGENT)

    def _rejections(self, total: int) -> str:
        rejected = self._batch.rejected
        cause = f"{rejected.total()} of {total} spans left out: {'; '.join(list(rejected)[:3])}"
        rejected.clear()
        return cause

    def _set_aside(self) -> None:
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 (closed by `finish`)
        for pack in self._batch.packs:
            data = msgspec.msgpack.encode(self._redacted(pack))
            self._places.setdefault(pack.trace_id, []).append((self._file.tell(), len(data)))
            self._file.write(data)
        self._batch.by_trace.clear()

    def _redacted(self, pack: Pack) -> Pack:
        known = self._secrets.get(pack.trace_id, {})
        pack, secrets = redact_pack(pack, known)
        if new := {secret: kind for secret, kind in secrets.items() if secret not in known}:
            self._secrets[pack.trace_id] = known | as_stored(new, known, Policy())
        return pack

    def _taken_back(self, trace_id: str) -> list[Pack]:
        packs, secrets = [], self._secrets.pop(trace_id, {})
        for offset, length in self._places.pop(trace_id, ()):
            assert self._file
            self._file.seek(offset)
            packs.append(redact_again(msgspec.msgpack.decode(self._file.read(length), type=Pack), secrets))
        return packs


def _weight(pack: Pack) -> int:
    texts = sum(map(sys.getsizeof, pack.texts.values())) + sum(map(sys.getsizeof, pack.shared))
    return texts + _BYTES_PER_RECORD * (2 + len(pack.spans) + len(pack.messages))
