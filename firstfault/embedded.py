"""Without Celery, `serve` keeps a worker process. Screening then never holds up a page, nor takes the server down."""

import logging
import signal
import subprocess
import sys
import threading
import time

import django
from django.db import close_old_connections

logger = logging.getLogger(__name__)
RESTART_SECONDS = 1


def keep_worker() -> None:
    threading.Thread(target=_supervise, daemon=True).start()


def _supervise() -> None:
    while True:
        # -P: the working folder may hold the user's own `ingest.py`.
        with subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE) as worker:
            worker.wait()
        time.sleep(RESTART_SECONDS)


def _work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    django.setup()
    from firstfault.background import JOBS

    for name in JOBS:
        threading.Thread(target=_repeat, args=[name], daemon=True).start()
    # The pipe closes when the server ends, even one that was killed.
    sys.stdin.read()


def _repeat(name: str) -> None:
    from firstfault.background import JOBS, work

    while True:
        try:
            close_old_connections()
            if work(name):
                continue
        except Exception:
            logger.exception("The job %s could not start, and will be tried again", name)
        time.sleep(JOBS[name].every_seconds)


if __name__ == "__main__":
    _work()
