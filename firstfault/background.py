"""The work that nobody waits for. The database says what is due; Celery or the embedded loop only asks."""

import logging
import multiprocessing
import signal
import threading
import time
from collections.abc import Callable
from functools import partial

import django
from django.db import close_old_connections

logger = logging.getLogger(__name__)

# A project's turn, so that one backlog cannot starve the other projects.
TURN_SECONDS = 2.0
IDLE_SECONDS = 0.25
# SQLite has one writer at a time. Without a pause, screening each run as it lands would keep ingest waiting.
BATCH_PAUSE_SECONDS = 0.05
NIGHTLY_CHECK_SECONDS = 60
RESTART_SECONDS = 1


def screen_due_runs(pause: float = 0) -> bool:
    """Give each project a turn. Returns whether more is waiting."""
    from attribution.pools.due import screen_due
    from workspace.models import Project

    turns = [screen_due(project, TURN_SECONDS, lambda _: time.sleep(pause)) for project in Project.objects.all()]
    return not all(turn.is_done for turn in turns)


def run_due_nights(*, force: bool = False) -> None:
    from attribution.clusters import nightly
    from firstfault.deleting import apply_retention
    from workspace.models import Project

    for project in Project.objects.all():
        if force or nightly.is_due(project):
            try:
                apply_retention(project)
                nightly.run_nightly(project)
            except Exception:
                logger.exception("The nightly job failed for project %s", project.slug)


def keep_embedded_worker() -> None:
    """A process of its own, so that screening never holds up a page, and its crash never takes the server down."""

    def supervise() -> None:
        while True:
            worker = multiprocessing.get_context("spawn").Process(target=_embedded_worker, daemon=True)
            worker.start()
            worker.join()
            time.sleep(RESTART_SECONDS)

    threading.Thread(target=supervise, daemon=True).start()


def _embedded_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    django.setup()
    threading.Thread(
        target=_repeat, args=(partial(screen_due_runs, BATCH_PAUSE_SECONDS), IDLE_SECONDS), daemon=True
    ).start()
    threading.Thread(target=_repeat, args=(run_due_nights, NIGHTLY_CHECK_SECONDS), daemon=True).start()
    # Ends with the server, even one that was killed.
    if server := multiprocessing.parent_process():
        server.join()


def _repeat(job: Callable[[], bool | None], pause: float) -> None:
    while True:
        try:
            close_old_connections()
            has_more = job()
        except Exception:
            logger.exception("Background work failed, and will be tried again")
            time.sleep(RESTART_SECONDS)
        else:
            time.sleep(0 if has_more else pause)
