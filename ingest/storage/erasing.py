"""Removing runs' content. Their rows stay, so that rates keep their denominator and a resend brings nothing back."""

import time
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import connection
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from ingest.models import Problem, SharedContent, Snapshot, SpanPack, StoredRun, StoredSignal
from workspace.models import Project

Content = StoredRun.Content
FLUSH_TRIES, FLUSH_WAIT_MS = 5, 200


def past_retention(project: Project) -> QuerySet[StoredRun]:
    """By arrival, so that old runs imported today are kept as long as any. Pinned evidence is never among them."""
    if not (cutoff := _cutoff(project)):
        return project.runs.none()
    has_words = Exists(project.signals.filter(run_key=OuterRef("key")).exclude(text=""))
    with_content = Q(content__in=(Content.SNAPSHOT, Content.SPANS)) | Q(has_words, content=Content.NONE)
    return project.runs.filter(with_content, received_at__lt=cutoff).exclude(snapshots__pinned=True)


def stray_signals(project: Project) -> QuerySet[StoredSignal]:
    """Old words about a run that never came or has expired already, which no run's expiry would take along."""
    if not (cutoff := _cutoff(project)):
        return project.signals.none()
    kept_run = project.runs.filter(key=OuterRef("run_key")).exclude(content=Content.EXPIRED)
    return project.signals.filter(~Exists(kept_run), at__lt=cutoff).exclude(text="")


def _cutoff(project: Project) -> datetime | None:
    return None if project.retention_days is None else timezone.now() - timedelta(days=project.retention_days)


def erase(project: Project, rows: Sequence[StoredRun], why: Content) -> None:
    """Call it while the project is locked."""
    shared_ids: set[int] = set()
    for table in (Snapshot, SpanPack):
        content = table.objects.filter(run__in=rows)
        shared_ids.update(content.exclude(shared=None).values_list("shared", flat=True))
        content.only("pk").delete()
    SharedContent.delete_unused(shared_ids)
    project.signals.filter(run_key__in=[row.key for row in rows]).update(text="")
    if why == Content.DELETED:
        Problem.objects.filter(run__in=rows).update(detail="")
    erased = StoredRun.objects.filter(pk__in=[row.pk for row in rows])
    erased.update(content=why, goal="", span_index=b"", arrival_screening=None, revision=F("revision") + 1)


def flush_erased_pages() -> None:
    """SQLite keeps old pages in its write-ahead log until that is emptied.

    Emptying it waits for every reader, and shuts out every writer meanwhile. So each try is brief, and what a long
    reader holds is left for the end of a backup, or the night.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        (usual_wait,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {FLUSH_WAIT_MS}")
        try:
            for _ in range(FLUSH_TRIES):
                is_busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not is_busy:
                    return
                time.sleep(FLUSH_WAIT_MS / 1000)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_wait}")
