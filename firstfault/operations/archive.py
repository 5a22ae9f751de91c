"""The backup file: Zstandard, holding a line of JSON and then MessagePack records, each after its length."""

import io
import struct
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import IO, Any

import msgspec
import zstandard

from workspace.errors import RefusalError

FORMAT_NAME = "firstfault.backup"
FORMAT = f"{FORMAT_NAME}/1"
LENGTH = struct.Struct(">I")
MAX_HEADER_BYTES = 2**20
# PostgreSQL stores no larger value.
MAX_RECORD_BYTES = 2**30


class Header(msgspec.Struct):
    format: str
    release: str
    created_at: datetime
    # Pairs of app and name. They decide the tables and columns that follow.
    migrations: list[tuple[str, str]]


class Rows(msgspec.Struct, tag="rows"):
    model: str
    columns: list[str]
    values: list[list[Any]]


class End(msgspec.Struct, tag="end"):
    """Without it, a file cut off between two records would look whole."""


class _Format(msgspec.Struct):
    format: str


def write(file: IO[bytes], header: Header, batches: Iterable[Rows]) -> None:
    stream = zstandard.ZstdCompressor(write_checksum=True).stream_writer(file, closefd=False)
    stream.write(msgspec.json.encode(header) + b"\n")
    stream.flush()
    for rows in batches:
        stream.write(_framed(rows))
    # In a frame of its own, so that whoever reads it has passed the checksum of all that came before.
    stream.flush(zstandard.FLUSH_FRAME)
    stream.write(_framed(End()))
    stream.flush(zstandard.FLUSH_FRAME)


def read(file: IO[bytes]) -> tuple[Header, Iterator[Rows]]:
    """The rows are read as they are asked for. Damage may come to light only at their end."""
    stream = io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False))
    try:
        line = stream.readline(MAX_HEADER_BYTES)
        found = msgspec.json.decode(line, type=_Format).format
        if found != FORMAT and found.startswith(FORMAT_NAME):
            raise RefusalError(f"the backup's format is {found}, and this release reads {FORMAT}. Upgrade first")
        return msgspec.json.decode(line, type=Header), _batches(stream)
    except (zstandard.ZstdError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise RefusalError("the file is not a Firstfault backup, or its start is damaged") from error


def _framed(record: Rows | End) -> bytes:
    encoded = msgspec.msgpack.encode(record)
    return LENGTH.pack(len(encoded)) + encoded


def _batches(stream: IO[bytes]) -> Iterator[Rows]:
    decoder = msgspec.msgpack.Decoder(Rows | End)
    try:
        while True:
            (length,) = LENGTH.unpack(stream.read(LENGTH.size))
            record = decoder.decode(stream.read(min(length, MAX_RECORD_BYTES)))
            if isinstance(record, End):
                return
            yield record
    except (zstandard.ZstdError, msgspec.DecodeError, UnicodeDecodeError, struct.error) as error:
        raise RefusalError("the backup is cut short or damaged") from error
