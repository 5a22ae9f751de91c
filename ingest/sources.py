"""Finding the streams to read in files, folders and archives. A container is told by its content, not its name."""

import io
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from ingest import archives
from ingest.archives import Content, Member
from ingest.bundles import Bundle, bundled, is_trajectory_file
from ingest.items import Rejected, Skipped
from ingest.unpacking import (
    CHUNK_BYTES,
    DECOMPRESSORS,
    MAX_CONTAINER_DEPTH,
    STREAM_ERRORS,
    Allowance,
    ChunkStream,
    chunks_of,
    failure_cause,
)

__all__ = ["Allowance", "Source", "from_paths", "from_stream"]

NOTHING_TO_READ = "holds no trajectory files, such as .json, .jsonl, .log or .csv"
WORKBOOK_MEMBER = "xl/workbook.xml"
IS_A_WORKBOOK = 'an Excel workbook is not read; save its sheet as "CSV UTF-8"'


class Source(NamedTuple):
    name: str
    # A stream is open only until the next source is asked for.
    content: io.BufferedReader | Rejected | Skipped


def from_paths(paths: Iterable[Path]) -> Iterator[Source]:
    """Files, folders, and `-` for standard input."""
    for path in paths:
        if str(path) == "-":
            yield from from_stream("standard input", sys.stdin.buffer)
        elif path.is_dir():
            yield from _from_folder(path)
        else:
            yield from _from_chunks(str(path), archives.file_content(path), Allowance())


def from_stream(name: str, stream: IO[bytes], allowance: Allowance | None = None) -> Iterator[Source]:
    """A stream needs only `read`. Pass `Allowance(max_bytes)` to cap what it unpacks to, and ask it afterwards."""
    return _from_chunks(name, chunks_of(stream), allowance or Allowance())


def _from_folder(folder: Path) -> Iterator[Source]:
    members = dict(archives.folder_members(folder))
    entries = list(bundled(members))
    if not _any_is_read(entries):
        yield Source(str(folder), Rejected(cause=f"the folder {NOTHING_TO_READ}"))
        return
    for entry in entries:
        yield from _within(str(folder), allowance := Allowance(), _entry(str(folder), entry, members, allowance, 0))


def _from_chunks(name: str, chunks: Iterator[bytes], allowance: Allowance) -> Iterator[Source]:
    return _within(name, allowance, _unpacked(name, chunks, allowance, 0))


def _within(name: str, allowance: Allowance, sources: Iterator[Source]) -> Iterator[Source]:
    for source in sources:
        # Past the limit every open stream looks cut off, which is not the cause to report.
        if not (allowance.exceeded and isinstance(source.content, Rejected)):
            yield source
    if allowance.exceeded:
        cause = f"it unpacks to more than the limit of {allowance.limit:,} bytes, and was read only up to there"
        yield Source(name, Rejected(cause=cause))


def _unpacked(name: str, chunks: Iterator[bytes], allowance: Allowance, depth: int) -> Iterator[Source]:
    raw = ChunkStream(chunks, allowance, depth)
    head = raw.head(archives.HEAD_BYTES)
    stream: io.BufferedReader = io.BufferedReader(raw, CHUNK_BYTES)
    decompress, list_members = _decompressor(head), archives.archive_lister(head)
    if (decompress or list_members) and depth >= MAX_CONTAINER_DEPTH:
        yield Source(name, Rejected(cause=f"archives are nested more than {MAX_CONTAINER_DEPTH} deep"))
    elif decompress:
        yield from _unpacked(name, decompress(stream), allowance, depth + 1)
    elif list_members:
        yield from _archive(name, stream, list_members, allowance, depth + 1)
    elif head or not raw.failure:
        yield Source(name, stream)
    if raw.failure:
        yield Source(name, Rejected(cause=raw.failure))


def _decompressor(head: bytes) -> Callable[[IO[bytes]], Iterator[bytes]] | None:
    return next((decompress for magic, decompress in DECOMPRESSORS.items() if head.startswith(magic)), None)


def _archive(
    name: str,
    stream: IO[bytes],
    list_members: Callable[[IO[bytes]], Iterator[Member]],
    allowance: Allowance,
    depth: int,
) -> Iterator[Source]:
    members: dict[str, Content] = {}
    failure = None
    with tempfile.SpooledTemporaryFile(16 * 2**20) as seekable:
        try:
            shutil.copyfileobj(stream, seekable)
            # A name that comes again replaces the earlier file, as it would on extraction.
            for count, (member, content) in enumerate(list_members(seekable), start=1):
                if count > archives.MAX_MEMBERS:
                    members, failure = {}, f"the archive holds more than {archives.MAX_MEMBERS:,} files"
                    break
                members[member.removeprefix("./")] = content
        except STREAM_ERRORS as error:
            failure = failure_cause(error)
        entries = list(bundled(members))
        if not _any_is_read(entries):
            is_workbook = WORKBOOK_MEMBER in members
            entries, failure = [], failure or (IS_A_WORKBOOK if is_workbook else f"the archive {NOTHING_TO_READ}")
        for entry in entries:
            yield from _entry(name, entry, members, allowance, depth)
            if allowance.exceeded:
                break
    if failure:
        yield Source(name, Rejected(cause=failure))


def _any_is_read(entries: list[Bundle | str]) -> bool:
    return any(isinstance(entry, Bundle) or is_trajectory_file(entry) for entry in entries)


def _entry(
    parent: str, entry: Bundle | str, members: dict[str, Content], allowance: Allowance, depth: int
) -> Iterator[Source]:
    if isinstance(entry, Bundle):
        failures: list[Source] = []
        lines = _one_a_line(parent, {name: members[name] for name in entry.files}, failures)
        yield from _unpacked(f"{parent}/{entry.folder}".rstrip("/"), lines, allowance, depth)
        yield from failures
    elif is_trajectory_file(entry):
        yield from _unpacked(f"{parent}/{entry}", members[entry](), allowance, depth)
    else:
        yield Source(f"{parent}/{entry}", Skipped(cause="not a trajectory file"))


def _one_a_line(parent: str, files: dict[str, Content], failures: list[Source]) -> Iterator[bytes]:
    """JSON files as one JSON Lines stream. A line break in JSON is only ever spacing."""
    for name, content in files.items():
        raw = ChunkStream(content(), Allowance(), 0)
        decompress = _decompressor(raw.head(archives.HEAD_BYTES))
        try:
            for chunk in decompress(io.BufferedReader(raw)) if decompress else chunks_of(raw):
                yield chunk.replace(b"\n", b" ")
        except STREAM_ERRORS as error:
            raw.failure = failure_cause(error)
        if raw.failure:
            failures.append(Source(f"{parent}/{name}", Rejected(cause=raw.failure)))
        yield b"\n"
