"""One job or edit at a time for each project's clusters. A lock ends with its process, so a kill leaves none behind."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from django.utils.translation import gettext_lazy
from filelock import FileLock, Timeout

from workspace.errors import ConflictError
from workspace.models import Project

ADVISORY_CLASS = 0xC105
BUSY = gettext_lazy("The clusters are being updated right now. Try again in a moment.")


@contextmanager
def alone(project: Project, *, wait: bool) -> Iterator[None]:
    if connection.vendor != "postgresql":
        try:
            held = FileLock(settings.FIRSTFAULT_HOME / f"clusters-{project.pk}.lock").acquire(-1 if wait else 0.2)
        except Timeout:
            raise ConflictError(BUSY) from None
        with held:
            yield
        return
    key = [ADVISORY_CLASS, project.pk]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s, %s)" if wait else "SELECT pg_try_advisory_lock(%s, %s)", key)
        if cursor.fetchone()[0] is False:
            raise ConflictError(BUSY)
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s, %s)", key)


def is_busy(project: Project) -> bool:
    try:
        with alone(project, wait=False):
            return False
    except ConflictError:
        return True
