"""Spans of live traces that have shown no sign of an agent yet. They wait outside the runs, and most wait in vain.

They are kept among the shared content, under a key that no digest has: `w`, the hour, and a digest of the trace id.
Call everything here while the project is locked.
"""

from collections.abc import Collection

import msgspec
from django.db import connection
from django.utils import timezone

from ingest.formats.traces.live import Pack
from ingest.models import SharedContent
from ingest.storage import blobs
from ingest.storage.bulk import insert_rows
from workspace.models import Project

# A trace waits until the end of the hour after that of its latest span.
HOURS = 2
_MARK = "w"
# Besides as many as are put, so that expiry keeps up without ever making one request slow.
_EXPIRED_AT_ONCE = 500
# Written out: the ORM would first load the rows, and look for others that refer to them.
_TAKE = "DELETE FROM ingest_sharedcontent WHERE project_id = %s AND digest IN ({}) RETURNING digest, data"
_EXPIRE = """
    DELETE FROM ingest_sharedcontent WHERE id IN (
        SELECT id FROM ingest_sharedcontent WHERE project_id = %s AND digest >= %s AND digest < %s LIMIT %s
    )
"""


class Waiting(msgspec.Struct, array_like=True):
    # What becomes the run's `span_index`.
    span_index: bytes = b""
    packs: list[Pack] = []
    # How many of its spans each import, by id, counts as skipped.
    skipped: dict[int, int] = {}


def take(project: Project, trace_ids: Collection[str]) -> dict[str, Waiting]:
    """What waits of these traces, which is removed."""
    if not trace_ids:
        return {}
    hour = _hour()
    keys = {_key(hour - age, trace_id): trace_id for trace_id in trace_ids for age in range(HOURS)}
    with connection.cursor() as cursor:
        cursor.execute(_TAKE.format(", ".join(["%s"] * len(keys))), [project.pk, *keys])
        return {keys[key]: blobs.unpack(data, Waiting) for key, data in cursor.fetchall()}


def put(project: Project, traces: dict[str, Waiting]) -> None:
    if not traces:
        return
    hour = _hour()
    insert_rows(
        [
            SharedContent(project_id=project.pk, digest=_key(hour, trace_id), data=blobs.pack(trace).data)
            for trace_id, trace in traces.items()
        ]
    )
    expire(project, len(traces) + _EXPIRED_AT_ONCE)


def expire(project: Project, limit: int = _EXPIRED_AT_ONCE) -> int:
    """Returns how many traces were dropped."""
    with connection.cursor() as cursor:
        cursor.execute(_EXPIRE, [project.pk, _MARK, _prefix(_hour() - HOURS + 1), limit])
        return int(cursor.rowcount)


def _hour() -> int:
    return int(timezone.now().timestamp()) // 3600


def _prefix(hour: int) -> str:
    return f"{_MARK}{hour:07}"


def _key(hour: int, trace_id: str) -> str:
    return _prefix(hour) + blobs.digest_of(trace_id.encode())[:24]
