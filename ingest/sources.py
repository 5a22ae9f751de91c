"""Finding the streams to read."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from ingest.items import Rejected, Skipped

SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", ".log")


class Source(NamedTuple):
    name: str
    # A stream is open only until the next source is asked for.
    content: IO[bytes] | Rejected | Skipped


def from_paths(paths: Iterable[Path]) -> Iterator[Source]:
    """Files, folders, and `-` for standard input."""
    for path in paths:
        if str(path) == "-":
            yield from from_stream("standard input", sys.stdin.buffer)
        elif path.is_dir():
            for file in sorted(entry for entry in path.rglob("*") if entry.is_file()):
                if file.suffix.lower() in SUFFIXES:
                    yield from _from_file(file)
                else:
                    yield Source(str(file), Skipped(cause="not a trajectory file"))
        else:
            yield from _from_file(path)


def from_stream(name: str, stream: IO[bytes]) -> Iterator[Source]:
    yield Source(name, stream)


def _from_file(path: Path) -> Iterator[Source]:
    try:
        with path.open("rb") as stream:
            yield from from_stream(str(path), stream)
    except OSError as error:
        yield Source(str(path), Rejected(cause=f"cannot be read: {error.strerror}"))
