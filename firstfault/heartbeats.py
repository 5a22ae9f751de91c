"""A file that each Celery process keeps touching, which its container's health check reads."""

import time
from pathlib import Path
from typing import Literal

from firstfault.home import home_folder

Process = Literal["worker", "beat"]
STALE_SECONDS = 30


def beat(process: Process) -> None:
    _path(process).touch()


def is_alive(process: Process) -> bool:
    path = _path(process)
    return path.exists() and time.time() - path.stat().st_mtime < STALE_SECONDS


def _path(process: Process) -> Path:
    return home_folder() / f"{process}.heartbeat"
