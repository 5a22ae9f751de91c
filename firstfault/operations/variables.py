"""Environment variables. A bad one stops the command with a message that names it."""

import os
import re
import sys
from ipaddress import ip_network
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import environ

from workspace.errors import RefusalError

DATABASE_SCHEMES = ("postgres://", "postgresql://", "psql://", "pgsql://", "sqlite://")
HOST_NAME = re.compile(r"[\w.-]+")


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def hosts(name: str) -> list[str]:
    return text(name).lower().replace(",", " ").split()


def hosts_and_networks(name: str) -> list[str]:
    for entry in (entries := hosts(name)):
        try:
            HOST_NAME.fullmatch(entry) or ip_network(entry, strict=False)
        except ValueError as error:
            # It is not quoted, since a webhook's whole address is often a credential.
            raise RefusalError(
                f"{name} must list host names, addresses or networks such as 10.1.0.0/16, with no scheme or port"
            ) from error
    return entries


def number(name: str, default: int, least: int = 1, most: int = sys.maxsize) -> int:
    given = text(name) or str(default)
    if not given.isdecimal() or not least <= int(given) <= most:
        bounds = f"from {least}" + (f" to {most}" if most < sys.maxsize else " up")
        raise RefusalError(f"{name} must be a whole number {bounds}, not {given!r}")
    return int(given)


def origin(name: str) -> str:
    given = text(name).rstrip("/").lower()
    if given and not _is_origin(given):
        # It is not quoted, since an address may hold a password.
        raise RefusalError(f"{name} must look like https://firstfault.example.com, with no path")
    return given


def _is_origin(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_bare = url == f"{parts.scheme}://{parts.netloc}" and "@" not in url and parts.port != 0
    except ValueError:
        return False
    return is_bare and parts.scheme in ("http", "https") and bool(parts.hostname)


def database(name: str) -> dict[str, Any]:
    """Empty when it is not set."""
    if not (given := text(name)):
        return {}
    # It is not quoted, since it may hold a password.
    unusable = RefusalError(
        f"{name} must look like postgres://user:password@host/name. Percent-encode / ? # in the password"
    )
    if not given.startswith(DATABASE_SCHEMES):
        raise unusable
    try:
        return dict(environ.Env.db_url_config(given))
    except ValueError:
        raise unusable from None


def time_zone(name: str) -> str:
    if not (given := text(name)):
        return "UTC"
    try:
        return ZoneInfo(given).key
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise RefusalError(f"{name} must name a time zone, such as Asia/Shanghai, not {given!r}") from error
