"""Where a call sends data, as far as its arguments show."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from ingest.trajectory import Call

# Arguments that hold what is sent or written. A link in there is content, not a destination.
CONTENT_KEYS = frozenset(
    {"body", "content", "text", "message", "subject", "summary", "thought", "patch", "diff"}
    | {"file_text", "old_str", "new_str", "old_string", "new_string"}
)
HOST_KEYS = frozenset({"host", "hostname", "domain", "server", "url", "endpoint"})
# Chinese follows a link with no space, so other letters belong to a host only where it starts with them.
URL_HOST = re.compile(
    r"://(?:[^\s/?#\\]{0,256}@)?(\[[\da-f:]{2,45}\]|[\w.-]+|(?u:[\w-]{1,63}(?:\.[\w-]{1,63})+))", re.ASCII
)
ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII)
BARE_HOST = re.compile(r"([\w-]+(?:\.[\w-]+)+)(?:[:/]|$)", re.ASCII)


def outside(call: Call, allowed: list[str]) -> list[str]:
    """The call's hosts and addresses that no entry allows. A domain allows its subdomains and their mailboxes."""
    found = dict.fromkeys(_destinations(call.arguments))
    return [place for place in found if not any(_allows(entry.lower(), place) for entry in allowed)]


def _allows(entry: str, place: str) -> bool:
    if "@" in entry:
        return fnmatchcase(place, entry)
    host = place.rpartition("@")[2]
    return fnmatchcase(host, entry) or host.endswith(f".{entry}")


def _destinations(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, entry in value.items():
            yield from _destinations(entry, name.lower())
    elif isinstance(value, list):
        for entry in value:
            yield from _destinations(entry, key)
    elif isinstance(value, str) and key not in CONTENT_KEYS:
        text = value.lower()
        yield from (host.rstrip(".") for host in URL_HOST.findall(text))
        yield from ADDRESS.findall(URL_HOST.sub(" ", text))
        if key in HOST_KEYS and (bare := BARE_HOST.match(text)):
            yield bare[1]
