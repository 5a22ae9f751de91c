"""A span as its envelope recorded it, before any convention is applied, and the ids and times that it is made of."""

import base64
import re
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import msgspec

from ingest.items import BadRecordError
from ingest.values import Json, as_time

TRACE_ID_BYTES = 16
SPAN_ID_BYTES = 8
EPOCH = datetime.fromtimestamp(0, UTC)
MAX_NANOSECONDS = 2**63
# A smaller number is in a larger unit: as nanoseconds it would fall before 1973.
_MIN_NANOSECONDS = 10**17
_HEX = re.compile(r"[0-9a-fA-F]+")
_ID_NAMES = {TRACE_ID_BYTES: "trace id", SPAN_ID_BYTES: "span id"}


class Event(NamedTuple):
    name: str
    time: int
    attributes: Json


class RecordedSpan(msgspec.Struct, kw_only=True, gc=False):
    trace_id: str
    id: bytes
    parent: bytes
    name: str
    start: int
    end: int
    attributes: Json
    resource: Json = {}
    events: list[Event] = []
    # The status message, which may be empty; None when the status is not an error.
    error: str | None = None
    dropped_attributes: bool = False


def checked_id(value: bytes, size: int) -> bytes:
    if len(value) != size:
        problem = f"has {len(value)} bytes, not {size}" if value else "is missing"
        raise BadRecordError(f"the {_ID_NAMES[size]} {problem}")
    if not any(value):
        raise BadRecordError(f"the {_ID_NAMES[size]} is all zeros")
    return value


def written_id(value: Any, size: int) -> bytes:
    """An id in hex (Jaeger and Tempo leave out leading zeros), in base64, or as a number."""
    if isinstance(value, int) and 0 <= value < 256**size:
        return checked_id(value.to_bytes(size), size)
    text = str(value or "").removeprefix("0x")
    digits = text.replace("-", "")
    if not text or (len(digits) <= 2 * size and _HEX.fullmatch(digits)):
        return checked_id(bytes.fromhex(text and digits.zfill(2 * size)), size)
    try:
        decoded = base64.b64decode(str(value), altchars=b"-_", validate=True)
    except ValueError:
        decoded = b""
    if len(decoded) != size:
        raise BadRecordError(f"the {_ID_NAMES[size]} is not {size} bytes in hex or base64")
    return checked_id(decoded, size)


def parent_id(value: Any) -> bytes:
    """A root's parent may be missing, empty or zeros. One that cannot be read costs only the link."""
    try:
        return written_id(value, SPAN_ID_BYTES) if value else b""
    except BadRecordError:
        return b""


def named_id(value: Any) -> bytes:
    """An id that may be any text, as in Langfuse and LangSmith."""
    return str(value or "").encode(errors="replace")


def nanoseconds(value: Any) -> int:
    """A time in any spelling, or JavaScript's pair of seconds and nanoseconds. 0 where there is none."""
    if isinstance(value, str) and value.isdecimal():
        value = int(value)
    elif isinstance(value, list):
        value = int(value[0]) * 10**9 + int(value[1])
    if not isinstance(value, int) or value < _MIN_NANOSECONDS:
        moment = as_time(value)
        value = (moment - EPOCH) // timedelta(microseconds=1) * 1000 if moment else 0
    return plausible(value)


def plausible(time: int) -> int:
    return time if 0 < time < MAX_NANOSECONDS else 0


def moment(time: int) -> datetime | None:
    return EPOCH + timedelta(microseconds=time // 1000) if time else None
