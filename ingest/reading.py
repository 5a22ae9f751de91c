"""From sources to redacted runs, events and signals. Every record ends as an item, a skip or a rejection."""

import hashlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from ingest.documents import TEXT_LINE, Document, documents
from ingest.formats import FORMATS, LOOSE_FORMATS, gateway_log
from ingest.formats.protocol import Format, Gatherer, LogFormat
from ingest.items import SHAPE_ERRORS, BadRecordError, Item, ProblemEvent, Rejected, RunNote, Skipped
from ingest.plausibility import forget_impossible
from ingest.redaction import redact
from ingest.sources import Source
from ingest.trajectory import Run
from ingest.values import TOO_DEEP, Json, is_too_deep

# Keys under which exports and API pages list their records.
LIST_KEYS = ("runs", "data", "records", "results", "items", "events", "trajectories", "conversations", "signals")
SERVICE_LOG_FORMATS = (gateway_log.FORMAT, gateway_log.OTHER_LINES)
MAX_REJECTIONS_IN_A_ROW = 10_000
MAX_LIST_DEPTH = 10
UNREADABLE = "not JSON, and not a CSV table with a `run_id` column"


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
            yield Located(file, None, redact(content))
            continue
        is_empty, rejections = True, 0
        for line, item in _Group().read(documents(content)):
            is_empty, rejections = False, rejections + 1 if isinstance(item, Rejected) else 0
            yield Located(file, getattr(item, "line", None) or line, item)
            if rejections == MAX_REJECTIONS_IN_A_ROW:
                cause = f"{rejections:,} records in a row were rejected, so the rest of the file was not read"
                yield Located(file, line, Rejected(cause=cause))
                break
        if is_empty:
            yield Located(file, None, Rejected(cause="it holds no records"))


class _Group:
    """The records of one file or one array, which is as far as a log reaches."""

    def __init__(self, depth: int = 0) -> None:
        self._depth = depth
        self._logs: dict[LogFormat, tuple[int, Gatherer]] = {}
        self._is_service_log = False

    def read(self, entries: Iterable[Document]) -> Iterator[tuple[int, Item]]:
        # Whether a line of words is an error depends on the first record, so those before it wait.
        entries = iter(entries)
        waiting: list[Document] = []
        while (entry := next(entries, None)) and entry.value is TEXT_LINE and len(waiting) < MAX_REJECTIONS_IN_A_ROW:
            waiting.append(entry)
        if entry is None or entry.value is TEXT_LINE:
            yield from ((line, Rejected(cause=UNREADABLE)) for line, _ in waiting[:1])
            return
        if waiting and isinstance(entry.value, dict):
            self._is_service_log = self._recognise(entry.value) in SERVICE_LOG_FORMATS
        for line, value in itertools.chain(waiting, [entry], entries):
            yield from self._value(value, line)
        for line, log in self._logs.values():
            yield from ((line, item) for item in _guarded(log.finish))

    def _value(self, value: Any, line: int) -> Iterator[tuple[int, Item]]:
        if isinstance(value, Rejected):
            yield line, gateway_log.OTHER_LINE if value is TEXT_LINE and self._is_service_log else value
        elif isinstance(value, list | Iterator):
            yield from self._nested(value, line)
        elif not isinstance(value, dict):
            yield line, Rejected(cause="a record must be a JSON object")
        elif format_ := self._recognise(value):
            yield from ((line, item) for item in _guarded(lambda: self._record(format_, value, line)))
        elif listed := next((value[key] for key in LIST_KEYS if _lists_records(value.get(key))), None):
            yield from self._nested(listed, line)
        elif self._is_service_log:
            yield line, gateway_log.OTHER_LINE
        else:
            keys = ", ".join(key[:30] for key in map(redact, list(value)[:6])) or "none"
            yield line, Rejected(cause=f"not a known format (its keys: {keys})")

    def _nested(self, values: list[Any] | Iterator[Document], line: int) -> Iterator[tuple[int, Item]]:
        if self._depth > MAX_LIST_DEPTH:
            return iter([(line, Rejected(cause=TOO_DEEP))])
        entries = (Document(line, value) for value in values) if isinstance(values, list) else values
        return _Group(self._depth + 1).read(entries)

    def _recognise(self, record: Json) -> Format | None:
        def first_of(formats: Iterable[Format]) -> Format | None:
            return next((format_ for format_ in formats if _asks(format_.recognises, record)), None)

        return (
            first_of((*self._logs, *FORMATS))
            or next((log for log in reversed(self._logs) if log.continues and _asks(log.continues, record)), None)
            or first_of(LOOSE_FORMATS)
            or next((log for log in reversed(self._logs) if log.continues is None), None)
        )

    def _record(self, format_: Format, record: Json, line: int) -> Iterable[Item] | None:
        self._is_service_log |= format_ in SERVICE_LOG_FORMATS
        if not isinstance(format_, LogFormat):
            return format_.read(record)
        if format_ not in self._logs:
            self._logs[format_] = line, format_.open()
        return self._logs[format_][1].add(record)


def _lists_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(entry, dict | list) for entry in value)


def _asks(recognises: Callable[[Json], bool], record: Json) -> bool:
    try:
        return recognises(record)
    except (*SHAPE_ERRORS, RecursionError):
        return False


def _guarded(produce: Callable[[], Iterable[Item] | None]) -> Iterator[Item]:
    try:
        for item in produce() or ():
            yield Rejected(cause=TOO_DEEP) if isinstance(item, Run) and _holds_deep_json(item) else finished(item)
    except BadRecordError as error:
        yield Rejected(cause=redact(str(error)))
    except RecursionError:
        yield Rejected(cause=TOO_DEEP)
    except SHAPE_ERRORS as error:
        yield Rejected(cause=f"a field is missing or has an unexpected type ({redact(str(error))[:120]})")


def _holds_deep_json(run: Run) -> bool:
    schemas = [tool.parameters for tools in run.toolsets for tool in tools]
    return is_too_deep([run.environment_state, *schemas, *(call.arguments for _, call in run.calls())])


def finished(item: Item) -> Item:
    """An item as it may be stored or shown: redacted, and with an id."""
    item = redact(item)
    forget_impossible(item)
    if isinstance(item, ProblemEvent):
        item.detail = " ".join(item.detail.split())[: gateway_log.DETAIL_LENGTH]
    if isinstance(item, Run) and not item.id:
        parts = item.task_id, item.labels, item.started_at, item.system_prompts, item.steps
        # Whatever the order of its keys, which a database's export changes.
        content = msgspec.json.encode(parts, order="deterministic")
        item.id = f"{(item.task_id or 'run')[:60]}-{hashlib.blake2b(content, digest_size=6).hexdigest()}"
    # No address in the API can hold a line break.
    if isinstance(item, Run):
        item.id = item.id.replace("\n", " ")
    elif isinstance(item, RunNote):
        item.run_id = item.run_id.replace("\n", " ")
    return item
