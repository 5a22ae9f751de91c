"""Decompressing streams within a limit. A damaged stream ends early and says why; what came before it is kept."""

import gzip
import io
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO

CHUNK_BYTES = 2**16
MAX_CONTAINER_DEPTH = 4
# A file may unpack to the greater of these.
FREE_EXPANSION_BYTES = 2 * 2**30
MAX_EXPANSION_RATIO = 200
# Zstandard has no cap on the output of one call, and a kilobyte of input gives at most 32 MB.
_ZSTD_SLICE = 2**10
# zipfile raises RuntimeError for an encrypted member or an unknown method.
STREAM_ERRORS = (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile, tarfile.TarError)


class Allowance:
    """How many bytes one file or request body may unpack to. After reading, `exceeded` says whether it was too few."""

    def __init__(self, max_bytes: int | None = None) -> None:
        self.max_bytes = max_bytes
        self.exceeded = False
        # By depth, or the files of a .tar.gz would count twice.
        self._spent: Counter[int] = Counter()

    @property
    def limit(self) -> int:
        if self.max_bytes is not None:
            return self.max_bytes
        return max(FREE_EXPANSION_BYTES, MAX_EXPANSION_RATIO * self._spent[0])

    def take(self, size: int, depth: int) -> int:
        """How many of `size` more bytes may be read."""
        self._spent[depth] += size
        excess = max(0, self._spent[depth] - self.limit)
        self.exceeded |= excess > 0
        return max(0, size - excess)


class ChunkStream(io.RawIOBase):
    """Chunks as a stream that never raises: it ends, and `failure` holds the cause."""

    def __init__(self, chunks: Iterator[bytes], allowance: Allowance, depth: int) -> None:
        self.failure: str | None = None
        self._chunks, self._allowance, self._depth = chunks, allowance, depth
        self._pending = memoryview(b"")
        self._is_over = False

    def readable(self) -> bool:
        return True

    def head(self, size: int) -> bytes:
        """The first bytes, without consuming them."""
        while len(self._pending) < size and (chunk := self._next()):
            self._pending = memoryview(bytes(self._pending) + chunk)
        return bytes(self._pending[:size])

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        pending = self._pending or memoryview(self._next())
        size = min(len(buffer), len(pending))
        buffer[:size], self._pending = pending[:size], pending[size:]
        return size

    def _next(self) -> bytes:
        if self._is_over:
            return b""
        try:
            chunk = next(filter(None, self._chunks), b"")
        except STREAM_ERRORS as error:
            self.failure, chunk = failure_cause(error), b""
        allowed = self._allowance.take(len(chunk), self._depth)
        self._is_over = not chunk or allowed < len(chunk)
        return chunk[:allowed]


def failure_cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"cannot be read: {error.strerror}"
    return f"it is damaged or cut off, and was read only up to there ({str(error)[:100]})"


def chunks_of(stream: IO[bytes] | io.RawIOBase | io.BufferedIOBase) -> Iterator[bytes]:
    # `read1` hands over what is there, where `read` would lose it to an error further on.
    read = getattr(stream, "read1", stream.read)
    while chunk := read(CHUNK_BYTES):
        yield chunk


def _gzip(stream: IO[bytes]) -> Iterator[bytes]:
    with gzip.GzipFile(fileobj=stream) as unpacked:
        yield from chunks_of(unpacked)


def _zstd(stream: IO[bytes]) -> Iterator[bytes]:
    import zstandard

    context = zstandard.ZstdDecompressor()
    frame = context.decompressobj()
    while data := (frame.unused_data if frame.eof else b"") or stream.read(_ZSTD_SLICE):
        if frame.eof:
            frame = context.decompressobj()
        try:
            yield frame.decompress(data)
        except zstandard.ZstdError as error:
            raise ValueError(error) from error
    if not frame.eof:
        raise EOFError("the last Zstandard frame is incomplete")


DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Iterator[bytes]]] = {b"\x1f\x8b": _gzip, b"\x28\xb5\x2f\xfd": _zstd}
