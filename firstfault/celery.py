"""The Celery app. Its messages carry nothing: losing one only delays work until beat sends the next."""

import os

import django
from celery import Celery
from celery.signals import after_task_publish, beat_init, heartbeat_sent, setup_logging
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "firstfault.settings")
django.setup()

from firstfault import heartbeats  # noqa: E402
from firstfault.background import JOBS, work  # noqa: E402

# Messages for a busy job pile up, and would keep the other jobs waiting if they did not expire.
MISSED_BEATS = 4

if not settings.REDIS_URL:
    # Celery would fall back on whatever listens on AMQP's port.
    raise ImproperlyConfigured("Celery needs REDIS_URL.")

app = Celery("firstfault", broker=settings.REDIS_URL)
app.conf.update(
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_connect_timeout": 2},
    # Its own queue, since the Redis may serve other applications too.
    task_default_queue="firstfault",
    beat_schedule={
        name: {
            "task": "firstfault.work",
            "args": [name],
            "schedule": job.every_seconds,
            "options": {"expires": job.every_seconds * MISSED_BEATS},
        }
        for name, job in JOBS.items()
    },
)


@app.task(name="firstfault.work")  # type: ignore[untyped-decorator]
def run_job(name: str) -> None:
    work(name)


@setup_logging.connect  # type: ignore[untyped-decorator]
def keep_django_logging(**_: object) -> None:
    """With a receiver here, Celery leaves logging as the settings have it."""


@heartbeat_sent.connect  # type: ignore[untyped-decorator]
def note_that_the_worker_lives(**_: object) -> None:
    heartbeats.beat("worker")


@beat_init.connect  # type: ignore[untyped-decorator]
def watch_beat(**_: object) -> None:
    after_task_publish.connect(lambda **_: heartbeats.beat("beat"), weak=False)
