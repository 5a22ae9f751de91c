"""Deletion on request, and retention. Both reach into every app."""

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet

from attribution.models import Attribution
from attribution.pools.forgetting import forget
from attribution.review.erasing import forget_advice_and_readings
from ingest.models import StoredRun
from ingest.storage import erasing, waiting
from regressions.catalogue import editing
from workspace import audit
from workspace.models import Project

EXPIRED_AT_ONCE = 200


def delete_run(row: StoredRun, user: User | None) -> None:
    """Remove the content, pinned or not, and retire the cases that were cut from it."""
    with row.project.locked():
        editing.erase_cases_of(row)
        _erase(row.project, [row], StoredRun.Content.DELETED)
        audit.record(row.project, user, "run.delete", row.key)
    erasing.flush_erased_pages()


def apply_retention(project: Project) -> int:
    expired, last_id = 0, 0
    while ids := list(
        _expiring(project).filter(pk__gt=last_id).order_by("pk").values_list("pk", flat=True)[:EXPIRED_AT_ONCE]
    ):
        with project.locked():
            # Asked again under the lock, since a reviewer may just have pinned one.
            rows = list(_expiring(project).filter(pk__in=ids))
            _erase(project, rows, StoredRun.Content.EXPIRED)
        expired, last_id = expired + len(rows), ids[-1]
    # Found first, so that the search holds up no writer.
    strays = list(erasing.stray_signals(project).values_list("pk", flat=True))
    for start in range(0, len(strays), EXPIRED_AT_ONCE):
        project.signals.filter(pk__in=strays[start : start + EXPIRED_AT_ONCE]).update(text="")
    while waiting.expire(project):
        pass
    if expired:
        audit.record(project, None, "retention.apply", f"{expired} runs")
    # Also for an earlier deletion, whose own flush a reader held up.
    erasing.flush_erased_pages()
    return expired


def _expiring(project: Project) -> QuerySet[StoredRun]:
    """A run that has only events has no snapshot for its attribution to pin."""
    is_attributed = Exists(Attribution.objects.filter(run=OuterRef("pk"), step__isnull=False))
    return erasing.past_retention(project).exclude(is_attributed, content=StoredRun.Content.NONE)


def _erase(project: Project, rows: list[StoredRun], why: StoredRun.Content) -> None:
    forget(rows)
    forget_advice_and_readings(rows)
    erasing.erase(project, rows, why)
