"""The Celery app. Its messages carry nothing: losing one only delays work until beat sends the next."""

import os

from celery import Celery
from celery.signals import after_task_publish, beat_init, heartbeat_sent, setup_logging

from firstfault import background, heartbeats

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "firstfault.settings")

SCREEN_EVERY_SECONDS = 2

app = Celery("firstfault", broker=os.environ.get("REDIS_URL"))
app.conf.update(
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_connect_timeout": 2},
    # Its own queue, since the Redis may serve other applications too.
    task_default_queue="firstfault",
    beat_schedule={
        name: {"task": f"firstfault.{name}", "schedule": seconds, "options": {"expires": seconds * 2}}
        for name, seconds in (("screen", SCREEN_EVERY_SECONDS), ("nightly", background.NIGHTLY_CHECK_SECONDS))
    },
)


@setup_logging.connect  # type: ignore[untyped-decorator]
def keep_django_logging(**_: object) -> None:
    """With a receiver here, Celery leaves logging as the settings have it."""


@heartbeat_sent.connect  # type: ignore[untyped-decorator]
def note_that_the_worker_lives(**_: object) -> None:
    heartbeats.beat("worker")


@beat_init.connect  # type: ignore[untyped-decorator]
def watch_beat(**_: object) -> None:
    after_task_publish.connect(lambda **_: heartbeats.beat("beat"), weak=False)


@app.task(name="firstfault.screen")  # type: ignore[untyped-decorator]
def screen() -> None:
    if background.screen_due_runs():
        screen.delay()


@app.task(name="firstfault.nightly")  # type: ignore[untyped-decorator]
def nightly(force: bool = False) -> None:
    background.run_due_nights(force=force)
