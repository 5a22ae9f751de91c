"""Listing the files of a folder, a zip or a tar archive. Nothing is extracted, so a member's name is only a label."""

import copy
import io
import os
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from ingest.unpacking import chunks_of

MAX_MEMBERS = 200_000
HEAD_BYTES = 512
_ZIP_ZSTANDARD = 93
_TAR_MAGIC = slice(257, 262)

Content = Callable[[], Iterator[bytes]]
Member = tuple[str, Content]


def file_content(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        yield from chunks_of(stream)


def folder_members(folder: Path) -> Iterator[Member]:
    for path in folder.rglob("*"):
        if os.path.isfile(path):  # noqa: PTH113 (`Path.is_file` raises where permission is denied)
            yield path.relative_to(folder).as_posix(), partial(file_content, path)


def archive_lister(head: bytes) -> Callable[[IO[bytes]], Iterator[Member]] | None:
    """What lists the archive that starts with these bytes. It needs a stream that can seek."""
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zip_members
    return _tar_members if head[_TAR_MAGIC] == b"ustar" and b"\0" in head else None


def _zip_members(stream: IO[bytes]) -> Iterator[Member]:
    archive = zipfile.ZipFile(stream)
    for info in archive.infolist():
        if not info.filename.endswith("/"):
            yield info.filename, partial(_zip_content, archive, info)


def _zip_content(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    if info.compress_type == _ZIP_ZSTANDARD:
        # zipfile lacks this method before Python 3.14. Read as stored, the member is a Zstandard stream like any other.
        info = copy.copy(info)
        info.compress_type, info.file_size = zipfile.ZIP_STORED, info.compress_size
        del info.CRC
    elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile puts no cap on what the other methods expand to.
        raise OSError(0, "its zip compression method is not deflate or Zstandard")
    with archive.open(info) as member:
        yield from chunks_of(member)


def _tar_members(stream: IO[bytes]) -> Iterator[Member]:
    end = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    # Left open for the members' sake; it owns nothing but `stream`.
    archive = tarfile.TarFile(fileobj=stream)
    for info in archive:
        if info.isfile():
            info.size = min(info.size, end - info.offset_data)
            yield info.name, partial(_tar_content, archive, info)
    # tarfile takes a damaged or missing header for the end, which is really marked by zeros.
    stream.seek(archive.offset)
    if set(stream.read(tarfile.BLOCKSIZE)) != {0}:
        raise tarfile.ReadError(f"no file header at byte {archive.offset:,}")


def _tar_content(archive: tarfile.TarFile, info: tarfile.TarInfo) -> Iterator[bytes]:
    if member := archive.extractfile(info):
        with member:
            yield from chunks_of(member)
