"""Spans of live traces that have shown no sign of an agent yet. They wait outside the runs, and most wait in vain."""

from collections.abc import Collection
from datetime import timedelta

import msgspec
from django.utils import timezone

from ingest.formats.traces.live import Pack
from ingest.models import WaitingTrace
from ingest.storage import blobs
from ingest.storage.bulk import insert_rows
from workspace.lookups import rows_where
from workspace.models import Project

# From the trace's latest batch.
PATIENCE = timedelta(hours=1)
# Besides as many as are put, so that expiry keeps up without ever making one request slow.
_EXPIRED_AT_ONCE = 500


class Waiting(msgspec.Struct, array_like=True):
    # What becomes the run's `span_index`.
    span_index: bytes = b""
    packs: list[Pack] = []
    # How many of its spans each import, by id, counts as skipped.
    skipped: dict[int, int] = {}


def take(project: Project, trace_ids: Collection[str]) -> dict[str, Waiting]:
    """What waits of these traces, which is removed. Call it, and `put`, while the project is locked."""
    if rows := rows_where(WaitingTrace, project_id=[project.pk], key=trace_ids):
        WaitingTrace.objects.filter(pk__in=[row.pk for row in rows]).delete()
    return {row.key: blobs.unpack(row.data, Waiting) for row in rows}


def put(project: Project, traces: dict[str, Waiting]) -> None:
    if traces:
        common = {"project_id": project.pk, "until": timezone.now() + PATIENCE}
        insert_rows([WaitingTrace(key=key, data=blobs.pack(trace).data, **common) for key, trace in traces.items()])
        expire(project, len(traces) + _EXPIRED_AT_ONCE)


def expire(project: Project, limit: int = _EXPIRED_AT_ONCE) -> int:
    """Returns how many traces were dropped."""
    overdue = project.waiting_traces.filter(until__lt=timezone.now()).values("pk")[:limit]
    return WaitingTrace.objects.filter(pk__in=overdue).delete()[0]
