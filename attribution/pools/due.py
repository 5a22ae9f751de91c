"""Screening the runs that the database says are due. Any number of processes may do it at once."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from attribution.pools import candidates
from attribution.pools.examining import examine, hear, read_content
from attribution.pools.rulebook import refresh_epoch, settings_of
from attribution.review.studies import keep_reading
from ingest.models import StoredRun
from ingest.storage.facts import facts_of, short
from ingest.storage.snapshots import Content
from workspace.models import Project

logger = logging.getLogger(__name__)

BATCH_RUNS = 200
BATCH_STEPS = 5000
# The steps of a live trace are not known until it is assembled.
STEPS_OF_A_TRACE = 50
CLAIM = timedelta(seconds=30)
# After this many claims that came to nothing, the run itself is taken to be what kills the process.
MAX_ATTEMPTS = 3


class Progress(NamedTuple):
    screened: int
    is_done: bool


def due_runs(project: Project) -> QuerySet[StoredRun]:
    return project.runs.filter(screened_epoch__lt=project.rules_epoch)


def screen_due(
    project: Project, seconds: float | None = None, on_batch: Callable[[int], None] | None = None
) -> Progress:
    """Screen until nothing is left to claim, or the time is up."""
    started, screened = time.monotonic(), 0
    while seconds is None or time.monotonic() - started < seconds:
        refresh_epoch(project)
        if not (rows := _claim(project)):
            return Progress(screened, is_done=True)
        _screen(project, rows)
        screened += len(rows)
        if on_batch:
            on_batch(screened)
    return Progress(screened, is_done=False)


def _claim(project: Project) -> list[StoredRun]:
    now = timezone.now()
    # New runs go before old ones that a changed rule has made due.
    free = due_runs(project).filter(Q(claimed_until=None) | Q(claimed_until__lt=now)).order_by("screened_epoch", "pk")
    if not free.exists():
        return []
    with transaction.atomic():
        if connection.features.has_select_for_update:
            free = free.select_for_update(skip_locked=True, no_key=True)
        rows = _one_batch(list(free[:BATCH_RUNS]))
        claimed = StoredRun.objects.filter(pk__in=[row.pk for row in rows])
        claimed.update(claimed_until=now + CLAIM, attempts=F("attempts") + 1, is_counted=False)
    return rows


def _one_batch(rows: list[StoredRun]) -> list[StoredRun]:
    """A run that was claimed before goes alone, so that it cannot take its neighbours down again."""
    steps = 0
    for place, row in enumerate(rows):
        if row.attempts or steps > BATCH_STEPS:
            return rows[: place or 1]
        steps += row.step_count or (STEPS_OF_A_TRACE if row.content == StoredRun.Content.SPANS else 0)
    return rows


def _screen(project: Project, rows: list[StoredRun]) -> None:
    settings, content, heard = settings_of(project), Content(rows), hear(project, rows)
    results = []
    for row in rows:
        if row.is_erased:
            results.append(candidates.Screened(row))
            continue
        if row.attempts >= MAX_ATTEMPTS:
            results.append(candidates.unreadable(row, "it stopped the screening process"))
            continue
        try:
            run = content.of(row)
            reading = read_content(row, run, settings)
            screening = reading.screening
            examination = examine(run, screening, heard[row.pk])
            facts = facts_of(run) if row.content == StoredRun.Content.SPANS else {}
            facts["terminal_blocker"] = short(screening.diagnosis.terminal_blocker)
            results.append(candidates.screened(row, run, screening, examination, facts))
        except Exception as error:
            logger.exception("Run %s could not be screened", row.pk)
            results.append(candidates.unreadable(row, type(error).__name__))
        else:
            # Outside the `try`, since a fault of the database says nothing about the run.
            keep_reading(project, row, run, reading)
    candidates.save(project, results)
