"""Compressed, content-addressed values."""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

import msgspec
import zstandard

from ingest.models import SharedContent
from workspace.lookups import rows_where
from workspace.models import Project

T = TypeVar("T")


class Blob(NamedTuple):
    digest: str
    data: bytes


def digest_of(encoded: bytes) -> str:
    return hashlib.sha256(encoded).hexdigest()[:32]


def pack(value: Any) -> Blob:
    encoded = msgspec.msgpack.encode(value)
    return Blob(digest_of(encoded), zstandard.compress(encoded))


def unpack(data: bytes | memoryview, shape: type[T]) -> T:
    return msgspec.msgpack.decode(zstandard.decompress(data), type=shape)


def share(project: Project, blobs: Iterable[Blob | None]) -> dict[str, int]:
    """Store each blob unless it is there already. Returns row ids by digest."""
    wanted = {blob.digest: blob.data for blob in blobs if blob}
    stored = {row.digest: row.pk for row in rows_where(SharedContent, project_id=[project.pk], digest=wanted)}
    new = [SharedContent(project=project, digest=key, data=data) for key, data in wanted.items() if key not in stored]
    return stored | {row.digest: row.pk for row in SharedContent.objects.bulk_create(new)}
