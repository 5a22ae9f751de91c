"""What a format is. Adding one is a module here and a line in `FORMATS`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from ingest.items import BadRecordError, Item, Rejected
from ingest.values import Json, as_dict


@dataclass(frozen=True)
class RecordFormat:
    """Each record stands alone, so a file of any length streams."""

    recognises: Callable[[Json], bool]
    read: Callable[[Json], Iterable[Item]]


class Gatherer(Protocol):
    """Collects the records of one file or array. It keeps what it has decoded, not the records themselves."""

    def add(self, record: Json) -> Iterable[Item] | None:
        """Take one record, and give any items that are now complete. `BadRecordError` rejects that record alone."""

    def finish(self) -> Iterable[Item]: ...


@dataclass(frozen=True)
class LogFormat:
    """Many records make a run."""

    recognises: Callable[[Json], bool]
    open: Callable[[], Gatherer]
    # Which further records an open log takes. Without it, the log takes those that no format recognises.
    continues: Callable[[Json], bool] | None = None


Format = RecordFormat | LogFormat


def each_alone(noun: str, records: Any, read: Callable[[Json], Item]) -> Iterator[Item]:
    """Read the runs that one record lists, so that a bad one costs only itself."""
    if not isinstance(records, list):
        raise BadRecordError(f"the {noun}s must be a list")
    for place, record in enumerate(records):
        try:
            yield read(as_dict(record))
        except BadRecordError as error:
            yield Rejected(cause=f"{noun} {place}: {error}")
