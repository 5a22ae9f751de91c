"""What a format is. Adding one is a module here and a line in `FORMATS`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from ingest.items import Item
from ingest.values import Json


@dataclass(frozen=True)
class RecordFormat:
    """Each record stands alone, so a file of any length streams."""

    recognises: Callable[[Json], bool]
    read: Callable[[Json], Iterable[Item]]


class Gatherer(Protocol):
    """Collects the records of one file or array. It keeps what it has decoded, not the records themselves."""

    def add(self, record: Json) -> None:
        """Take one record. `BadRecordError` rejects that record alone."""

    def finish(self) -> Iterable[Item]: ...


@dataclass(frozen=True)
class LogFormat:
    """Many records make a run. Once a log is open, it is also given the records that no format recognises."""

    recognises: Callable[[Json], bool]
    open: Callable[[], Gatherer]


Format = RecordFormat | LogFormat
