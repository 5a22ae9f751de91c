"""Without Celery, `serve` keeps a worker process. Screening then never holds up a page, nor takes the server down."""

import logging
import multiprocessing
import signal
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
        worker = multiprocessing.get_context("spawn").Process(target=_work, daemon=True)
        worker.start()
        worker.join()
        time.sleep(RESTART_SECONDS)


def _work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    django.setup()
    from firstfault.background import JOBS

    for name in JOBS:
        threading.Thread(target=_repeat, args=[name], daemon=True).start()
    # Ends with the server, even one that was killed.
    if server := multiprocessing.parent_process():
        server.join()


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
