"""Locks between processes. One ends with its process, so a kill leaves none behind."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from filelock import FileLock

BRIEF_WAIT_SECONDS = 0.2


@contextmanager
def exclusively(name: str, *, wait: bool = True) -> Iterator[None]:
    """Without `wait`, raises `TimeoutError` if someone else holds the lock."""
    if connection.vendor != "postgresql":
        with FileLock(settings.FIRSTFAULT_HOME / f"{name}.lock", timeout=-1 if wait else BRIEF_WAIT_SECONDS):
            yield
        return
    key = [zlib.crc32(f"firstfault {name}".encode())]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)" if wait else "SELECT pg_try_advisory_lock(%s)", key)
        if cursor.fetchone()[0] is False:
            raise TimeoutError(name)
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", key)
