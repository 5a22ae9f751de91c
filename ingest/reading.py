"""From sources to redacted runs, events and signals. Every record ends as an item, a skip or a rejection."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from ingest.documents import Document, documents
from ingest.formats import FORMATS
from ingest.formats.gateway_log import DETAIL_LENGTH
from ingest.formats.protocol import Format, Gatherer, LogFormat
from ingest.items import BadRecordError, Item, ProblemEvent, Rejected, Skipped
from ingest.redaction import redact
from ingest.sources import Source
from ingest.trajectory import Run
from ingest.values import Json

# What a reader raises on a record whose fields have types that its format never has.
SHAPE_ERRORS = (AttributeError, LookupError, TypeError, ValueError, OverflowError)


class Located(NamedTuple):
    file: str
    line: int | None
    item: Item

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


def read(sources: Iterable[Source]) -> Iterator[Located]:
    for name, content in sources:
        file = redact(name)
        if isinstance(content, Rejected | Skipped):
            yield Located(file, None, content)
            continue
        is_empty = True
        for line, item in _group(documents(content)):
            is_empty = False
            yield Located(file, getattr(item, "line", None) or line, item)
        if is_empty:
            yield Located(file, None, Rejected(cause="it holds no records"))


def _group(entries: Iterable[Document]) -> Iterator[tuple[int, Item]]:
    """Read the records of one file or one array, which is as far as a log reaches."""
    logs: dict[LogFormat, tuple[int, Gatherer]] = {}
    for line, value in entries:
        if isinstance(value, list):
            yield from _group(Document(line, element) for element in value)
        elif isinstance(value, Iterator):
            yield from _group(value)
        else:
            yield from ((line, item) for item in _record(value, line, logs))
    for line, log in logs.values():
        yield from ((line, item) for item in _guarded(log.finish))


def _record(value: Any, line: int, logs: dict[LogFormat, tuple[int, Gatherer]]) -> Iterable[Item]:
    if isinstance(value, Rejected):
        return [value]
    if not isinstance(value, dict):
        return [Rejected(cause="a record must be a JSON object")]
    format_ = _recognise(value, logs) or next(reversed(logs), None)
    if format_ is None:
        keys = ", ".join(key[:30] for key in map(redact, list(value)[:6])) or "none"
        return [Rejected(cause=f"not a known format (its keys: {keys})")]
    if isinstance(format_, LogFormat):
        if format_ not in logs:
            logs[format_] = line, format_.open()
        return _guarded(lambda: logs[format_][1].add(value))
    return _guarded(lambda: format_.read(value))


def _recognise(record: Json, logs: Iterable[LogFormat]) -> Format | None:
    return next((format_ for format_ in (*logs, *FORMATS) if format_.recognises(record)), None)


def _guarded(produce: Callable[[], Iterable[Item] | None]) -> Iterator[Item]:
    try:
        yield from map(finished, produce() or ())
    except BadRecordError as error:
        yield Rejected(cause=redact(str(error)))
    except RecursionError:
        yield Rejected(cause="the JSON is nested too deeply")
    except SHAPE_ERRORS as error:
        yield Rejected(cause=f"a field is missing or has an unexpected type ({redact(str(error))[:120]})")


def finished(item: Item) -> Item:
    """An item as it may be stored or shown: redacted, and with an id."""
    item = redact(item)
    if isinstance(item, ProblemEvent):
        item.detail = " ".join(item.detail.split())[:DETAIL_LENGTH]
    if isinstance(item, Run) and not item.id:
        content = msgspec.json.encode((item.task_id, item.labels, item.started_at, item.system_prompts, item.steps))
        item.id = f"{(item.task_id or 'run')[:60]}-{hashlib.blake2b(content, digest_size=6).hexdigest()}"
    return item
