"""Removing runs' content. Their rows stay, so that rates keep their denominator and a resend brings nothing back."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import connection
from django.db.models import F, QuerySet
from django.utils import timezone

from ingest.models import Problem, SharedContent, Snapshot, SpanPack, StoredRun
from workspace.models import Project


def past_retention(project: Project) -> QuerySet[StoredRun]:
    """By arrival, so that old runs imported today are kept as long as any. Pinned evidence is never among them."""
    if project.retention_days is None:
        return project.runs.none()
    cutoff = timezone.now() - timedelta(days=project.retention_days)
    with_content = project.runs.filter(content__in=(StoredRun.Content.SNAPSHOT, StoredRun.Content.SPANS))
    return with_content.filter(received_at__lt=cutoff).exclude(snapshots__pinned=True)


def erase(project: Project, rows: Sequence[StoredRun], why: StoredRun.Content) -> None:
    """Call it while the project is locked."""
    shared_ids: set[int] = set()
    for table in (Snapshot, SpanPack):
        content = table.objects.filter(run__in=rows)
        shared_ids.update(content.exclude(shared=None).values_list("shared", flat=True))
        content.only("pk").delete()
    SharedContent.objects.filter(pk__in=shared_ids, snapshots=None, spanpacks=None).delete()
    project.signals.filter(run_key__in=[row.key for row in rows]).update(text="")
    if why == StoredRun.Content.DELETED:
        Problem.objects.filter(run__in=rows).update(detail="")
    erased = StoredRun.objects.filter(pk__in=[row.pk for row in rows])
    erased.update(content=why, goal="", span_index=b"", arrival_screening=None, revision=F("revision") + 1)


def flush_erased_pages() -> None:
    """SQLite keeps old pages in its write-ahead log until that is emptied."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
