"""Environment variables. A bad one stops the command with a message that names it."""

import os
import sys
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from workspace.errors import RefusalError


def number(name: str, default: int, least: int = 1, most: int = sys.maxsize) -> int:
    given = os.environ.get(name, "").strip() or str(default)
    if not given.isdecimal() or not least <= int(given) <= most:
        bounds = f"from {least}" + (f" to {most}" if most < sys.maxsize else " up")
        raise RefusalError(f"{name} must be a whole number {bounds}, not {given!r}")
    return int(given)


def origin(name: str) -> str:
    given = os.environ.get(name, "").strip().rstrip("/").lower()
    if given and not _is_origin(given):
        # It is not quoted, since an address may hold a password.
        raise RefusalError(f"{name} must look like https://firstfault.example.com, with no path")
    return given


def _is_origin(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and not parts.path


def time_zone(name: str) -> str:
    if not (given := os.environ.get(name, "").strip()):
        return "UTC"
    try:
        return ZoneInfo(given).key
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise RefusalError(f"{name} must name a time zone, such as Asia/Shanghai, not {given!r}") from error
