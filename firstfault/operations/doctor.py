"""Checks of an installation. They change nothing, and each problem comes with what to do about it."""

import shutil
import stat
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

import redis
from django.conf import settings
from django.core.checks.security.base import check_secret_key
from django.db import DatabaseError, connection
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from attribution.clusters.nightly import last_good_night
from attribution.models.clusters import NightlyRun
from attribution.pools.due import due_runs
from firstfault.operations.tables import Schema, named
from workspace.models import Project

WATCH_SECONDS = 5
# Time for the nightly job to start and finish.
NIGHT_GRACE = timedelta(hours=2)
DISK_LOW_BYTES = 2**30
DISK_FULL_BYTES = 100 * 2**20
REDIS_SECONDS = 3
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Result(NamedTuple):
    check: str
    status: Literal["ok", "warning", "failed"]
    detail: str


def examine() -> Iterator[Result]:
    yield from _settings()
    yield _disk()
    yield _redis()
    try:
        yield _database()
        yield (migrations := _migrations())
        if migrations.status == "ok":
            projects = list(Project.objects.all())
            yield _screening(projects)
            yield from map(_night, projects)
    except DatabaseError as error:
        yield Result("database", "failed", " ".join(str(error).split()))


def _settings() -> list[Result]:
    address, found = urlsplit(settings.FIRSTFAULT_URL), []
    if address.scheme == "http" and address.hostname not in LOOPBACK:
        found.append(Result("settings", "warning", "FIRSTFAULT_URL is not https, so passwords travel in the clear."))
    if settings.REDIS_URL and connection.vendor == "sqlite":
        found.append(Result("settings", "warning", "REDIS_URL is set but DATABASE_URL is not: is that meant?"))
    if stat.S_IMODE(settings.FIRSTFAULT_HOME.stat().st_mode) & (stat.S_IROTH | stat.S_IXOTH):
        found.append(Result("settings", "warning", f"Other users can open {settings.FIRSTFAULT_HOME}: chmod it 700."))
    if check_secret_key(None):
        found.append(Result("settings", "warning", "FIRSTFAULT_SECRET_KEY is weak: use 50 random characters or more."))
    return found or [Result("settings", "ok", f"Served at {settings.FIRSTFAULT_URL or 'the loopback address'}.")]


def _disk() -> Result:
    free = shutil.disk_usage(settings.FIRSTFAULT_HOME).free
    detail = f"{filesizeformat(free)} free in {settings.FIRSTFAULT_HOME}."
    if connection.vendor != "sqlite":
        detail += " PostgreSQL's own disk cannot be seen from here."
    return Result("disk", "failed" if free < DISK_FULL_BYTES else "warning" if free < DISK_LOW_BYTES else "ok", detail)


def _redis() -> Result:
    if not settings.REDIS_URL:
        return Result("redis", "ok", "Not used: `firstfault serve` does the background work.")
    timeouts = {"socket_connect_timeout": REDIS_SECONDS, "socket_timeout": REDIS_SECONDS}
    try:
        with redis.Redis.from_url(settings.REDIS_URL, **timeouts) as client:
            client.ping()
    except ValueError:
        # Its message may quote the password, as the port.
        return Result("redis", "failed", "REDIS_URL is not a redis:// address. Percent-encode / ? # in its password.")
    except redis.RedisError as error:
        return Result("redis", "failed", f"{error} Screening waits until REDIS_URL answers.")
    return Result("redis", "ok", "It answers.")


def _database() -> Result:
    connection.ensure_connection()
    release = ".".join(map(str, connection.get_database_version()))
    return Result("database", "ok", f"{connection.display_name} {release}, {connection.settings_dict['NAME']}.")


def _migrations() -> Result:
    schema = Schema()
    if later := schema.from_a_later_release:
        return Result("migrations", "failed", f"The database is from a later release ({named(later)}). Upgrade.")
    if schema.pending:
        state = f"{len(schema.pending)} to apply" if schema.applied else "The database is new"
        return Result("migrations", "warning", f"{state}. `firstfault serve` brings it up to date.")
    return Result("migrations", "ok", "All applied.")


def _screening(projects: list[Project]) -> Result:
    """Watches the runs next in line, since a backlog may grow although it is being worked on."""
    waiting = sum(due_runs(project).count() for project in projects)
    lines = [due_runs(project).order_by("screened_epoch", "pk") for project in projects]
    next_up = [line.filter(pk=first.pk) for line in lines if (first := line.first())]
    if not next_up:
        return Result("screening", "ok", "No run is waiting.")
    deadline = time.monotonic() + WATCH_SECONDS
    while time.monotonic() < deadline:
        is_claimed = any(line.filter(claimed_until__gt=timezone.now()).exists() for line in lines)
        if is_claimed or not all(run.exists() for run in next_up):
            return Result("screening", "ok", f"{waiting:,} waiting, and being screened.")
        time.sleep(0.25)
    return Result("screening", "failed", f"{waiting:,} waiting, and none was taken in {WATCH_SECONDS} s. {_start_it()}")


def _night(project: Project) -> Result:
    last, succeeded = project.nightly_runs.exclude(finished_at=None).first(), last_good_night(project)
    if last and last.status == NightlyRun.Status.FAILED:
        return Result("nightly", "failed", f"{project.slug}: {last.error}. `firstfault cluster` tries again.")
    told = f"last done {timezone.localtime(succeeded):%Y-%m-%d %H:%M}" if succeeded else "not run yet"
    if timezone.now() - (succeeded or project.created_at) > timedelta(days=1) + NIGHT_GRACE:
        return Result("nightly", "failed", f"{project.slug}: {told}, so a night was missed. {_start_it()}")
    return Result("nightly", "ok", f"{project.slug}: {told}.")


def _start_it() -> str:
    return "Are `firstfault worker` and `beat` running?" if settings.REDIS_URL else "Is `firstfault serve` running?"
