"""Screening a project's due runs before a command reports on them."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from workspace.models import Project

PAUSE_SECONDS = 0.05


def screen_all(project: "Project", patience: float, on_batch: Callable[[int], None] | None = None) -> None:
    """A running server may have claimed some of the runs. Those are waited for, for `patience` seconds."""
    from attribution.pools.due import due_runs, screen_due

    screen_due(project, on_batch=on_batch)
    deadline = time.monotonic() + patience
    while due_runs(project).exists() and time.monotonic() < deadline:
        time.sleep(PAUSE_SECONDS)
        screen_due(project, seconds=1)
