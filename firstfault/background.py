"""The work that nobody waits for. The database says what is due; Celery or the embedded loop only asks."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from django.db import close_old_connections, connection

from attribution.clusters import nightly
from attribution.pools.due import screen_due
from attribution.review.advising import advise_due
from attribution.rules import notice_new_rules
from firstfault.canary.evaluating import watch_due
from firstfault.deleting import apply_retention
from firstfault.overview.counting import count_due
from workspace.models import Project

logger = logging.getLogger(__name__)

# A project's turn, so that one backlog cannot starve the other projects.
TURN_SECONDS = 2.0
# SQLite has one writer at a time. Without a pause, screening each run as it lands would keep ingest waiting.
SQLITE_PAUSE_SECONDS = 0.05


class Job(NamedTuple):
    # Does a bounded amount for one project, safely beside other processes. Returns whether more is waiting.
    turn: Callable[[Project], bool]
    every_seconds: float
    # False for what concerns the process, which one turn does for every project.
    is_per_project: bool = True


def _screen(project: Project) -> bool:
    pause = SQLITE_PAUSE_SECONDS if connection.vendor == "sqlite" else 0
    return not screen_due(project, TURN_SECONDS, lambda _: time.sleep(pause)).is_done


def _notice_rules(project: Project) -> bool:
    """The next screening then makes every run due, and the other processes follow."""
    notice_new_rules()
    return False


def _night(project: Project) -> bool:
    if nightly.is_due(project):
        run_night(project)
    return False


def run_night(project: Project) -> None:
    apply_retention(project)
    nightly.run_nightly(project)


JOBS = {
    "screen": Job(_screen, 0.5),
    "count": Job(partial(count_due, seconds=TURN_SECONDS), 2),
    "watch": Job(partial(watch_due, seconds=TURN_SECONDS), 5),
    "rules": Job(_notice_rules, 5, is_per_project=False),
    "advise": Job(partial(advise_due, seconds=TURN_SECONDS), 10),
    "nightly": Job(_night, 60),
}


def work(name: str) -> bool:
    """Give each project a turn at a job. One project's failure costs the others nothing."""
    has_more = False
    for project in Project.objects.all()[: None if JOBS[name].is_per_project else 1]:
        try:
            has_more |= JOBS[name].turn(project)
        except Exception:
            logger.exception("The job %s failed for project %s, and will be tried again", name, project.slug)
            close_old_connections()
    return has_more
