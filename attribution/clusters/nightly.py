"""When the nightly job is due, and its steps. The database says what each has left to do, so any can be repeated."""

import logging
import traceback
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Max
from django.utils import timezone

from attribution.clusters.growth import measure_growth
from attribution.clusters.locking import alone, is_busy
from attribution.clusters.placing import place_waiting
from attribution.clusters.reviewed import follow_reviews, unheard_reviews
from attribution.clusters.settling import settle
from attribution.models.candidates import UNPLACED
from attribution.models.clusters import NightlyRun
from workspace.errors import ConflictError
from workspace.models import Project

logger = logging.getLogger(__name__)

Status = NightlyRun.Status
RETRY_AFTER = timedelta(minutes=15)
# With less to do than this, "run now" does the work while the person waits.
QUICK, QUICK_REVIEWS = 5000, 200
# One new run makes the job read its whole cluster, so the project must be small too.
SMALL_PROJECT = 100_000


def latest_night() -> datetime:
    now = timezone.localtime()
    night = now.replace(hour=settings.FIRSTFAULT_NIGHTLY_HOUR, minute=0, second=0, microsecond=0)
    return night - timedelta(days=night > now)


def last_good_night(project: Project) -> datetime | None:
    done = project.nightly_runs.filter(status=Status.DONE)
    finished: datetime | None = done.aggregate(last=Max("finished_at"))["last"]
    return finished


def is_due(project: Project) -> bool:
    """Whether someone has asked, the last job did not finish, or the latest night has gone by without one."""
    last = project.nightly_runs.first()
    if last is None:
        return project.created_at < latest_night()
    if last.started_at is None or last.finished_at is None:
        # A job that keeps being killed is not started again every minute.
        was_killed_before = project.nightly_runs.filter(
            status=Status.INTERRUPTED, started_at__gte=timezone.now() - RETRY_AFTER
        ).exists()
        return (last.status == Status.REQUESTED or not was_killed_before) and not is_busy(project)
    if last.status == Status.FAILED:
        return last.finished_at < timezone.now() - RETRY_AFTER
    return last.started_at < latest_night()


def waiting_runs(project: Project, most: int) -> int:
    return project.candidates.filter(UNPLACED).values("pk")[:most].count()


def run_nightly(project: Project) -> NightlyRun:
    """If the job is running elsewhere, this waits for it and then does whatever is left."""
    with alone(project, wait=True):
        return _run(project)


def run_soon(project: Project, user: User) -> NightlyRun:
    """Now if there is little to do, or else within a minute, in the background."""
    with project.locked():
        night = project.nightly_runs.filter(status=Status.REQUESTED).first()
        night = night or project.nightly_runs.create(requested_by=user.username)
    if _is_quick(project):
        try:
            with alone(project, wait=False):
                _run(project)
        except ConflictError:
            return night
        except Exception:
            logger.exception("The nightly job failed for project %s", project.slug)
        night.refresh_from_db()
    return night


def _is_quick(project: Project) -> bool:
    return (
        waiting_runs(project, QUICK) < QUICK
        and project.runs.values("pk")[:SMALL_PROJECT].count() < SMALL_PROJECT
        and unheard_reviews(project).values("pk")[:QUICK_REVIEWS].count() < QUICK_REVIEWS
    )


def _run(project: Project) -> NightlyRun:
    with project.locked():
        # Whoever was running held the lock that this job now has.
        project.nightly_runs.filter(status=Status.RUNNING).update(status=Status.INTERRUPTED)
        night = project.nightly_runs.filter(status=Status.REQUESTED).first() or NightlyRun(project=project)
        night.status, night.started_at = Status.RUNNING, timezone.now()
        night.save()
    try:
        follow_reviews(project)
        place_waiting(project, night)
        night.folded, night.reopened = settle(project)
        measure_growth(project)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        night.error = f"{type(error).__name__} in {place.name} ({Path(place.filename).name}:{place.lineno})"
        _finish(night, Status.FAILED)
        raise
    _finish(night, Status.DONE)
    return night


def _finish(night: NightlyRun, status: str) -> None:
    night.status, night.finished_at = status, timezone.now()
    night.save()
