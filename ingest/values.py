"""Reading the loosely typed values of other tools' JSON."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from ingest.items import BadRecordError
from ingest.redaction import redact
from ingest.trajectory import Outcome

Json = dict[str, Any]

OUTCOME_WORDS: dict[Outcome, tuple[str, ...]] = {
    "succeeded": ("succeeded", "success", "successful", "pass", "passed", "ok", "resolved", "true", "成功", "通过"),
    "partial": ("partial", "partial_success", "部分成功"),
    "blocked": ("blocked", "被拦截"),
    "failed": ("failed", "failure", "fail", "error", "unresolved", "false", "失败", "未通过"),
}
_OUTCOMES = {word.replace("_", ""): outcome for outcome, words in OUTCOME_WORDS.items() for word in words}
_FLAGS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}
_COMPACT_DATE = re.compile(r"20\d{6}")
_EPOCH = re.compile(r"\d{9,19}(\.\d+)?")
_YEAR_FIRST = re.compile(r"\d{4}\D")
# Past this, a count of seconds would be beyond the year 5000, so the unit must be smaller.
_MAX_EPOCH_SECONDS = 1e11
_MAX_TIME_LENGTH = 80
_MIN_RANDOM_ID_LENGTH = 24

MAX_DEPTH = 100
TOO_DEEP = f"the JSON is nested too deeply; the limit is {MAX_DEPTH} levels"
_KEY_FILLER = re.compile(r"[\s_.:。*\-\ufeff\ufe0f]+")

# NaN and the infinities become null, since neither database stores them.
DECODER = json.JSONDecoder(
    strict=False,
    parse_constant=lambda _: None,
    parse_float=lambda digits: number if math.isfinite(number := float(digits)) else None,
)


def first(record: Mapping[str, Any], *keys: str) -> Any:
    """The value of the first key that has one."""
    for key in keys:
        if (value := record.get(key)) is not None and value != "":
            return value
    return None


def parsed(value: Any) -> Any:
    """The object or array that a string holds as JSON; any other value unchanged."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return DECODER.decode(value)
        except (ValueError, RecursionError):
            return value
    return value


def as_dict(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def dig(value: Any, *keys: str) -> Any:
    """The value at a path of keys, or None where the path ends early."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects(record: Json, key: str) -> list[Json]:
    """A list of objects that a record may leave out, but must not fill with anything else."""
    listed = record.get(key) or []
    if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
        raise BadRecordError(f"`{key}` must be a list of objects")
    return listed


def is_too_deep(values: list[Any]) -> bool:
    for _ in range(MAX_DEPTH):
        values = [
            child
            for value in values
            if isinstance(value, dict | list)
            for child in (value.values() if isinstance(value, dict) else value)
            if isinstance(child, dict | list)
        ]
        if not values:
            return False
    return True


def plain_key(name: str) -> str:
    """A column's name or a keyword, without the case, spaces and punctuation that people vary."""
    return _KEY_FILLER.sub("", unicodedata.normalize("NFKC", name)).lower()


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def strings_in(value: object) -> Iterator[str]:
    """The strings among JSON data's values, in order."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list):
            pending += reversed(item.values() if isinstance(item, dict) else item)


def quoted(value: Any) -> str:
    """The start of a value, for an error message. Redacted before it is cut, since half a secret is not recognised."""
    return repr(redact(as_text(value)[:2000])[:40])


def as_name(value: Any) -> str | None:
    """An id or a label, which sources write as text or as a number."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    return str(value).strip() or None


def unique_id(value: Any) -> str:
    """An id that is long enough to be random, as real providers' are; else empty."""
    name = as_name(value) or ""
    return name if len(name) >= _MIN_RANDOM_ID_LENGTH else ""


def as_float(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_int(value: Any) -> int | None:
    number = as_float(value)
    return None if number is None or abs(number) >= 2**53 else int(number)


def milliseconds(seconds: Any) -> float | None:
    number = as_float(seconds)
    return None if number is None else as_float(number * 1000)


def as_flag(value: Any) -> bool | None:
    """Databases and log pipelines write a boolean as text or as a number too."""
    return _FLAGS.get(str(value).strip().lower()) if isinstance(value, str | int | float) else None


def as_outcome(value: Any) -> Outcome:
    return _OUTCOMES.get(plain_key(str(value)), "unknown")


def reward_outcome(value: Any) -> Outcome:
    reward = as_float(value)
    if reward is None:
        return "unknown"
    return "succeeded" if reward >= 1 - 1e-6 else "partial" if reward > 0 else "failed"


def as_time(value: Any) -> datetime | None:
    """A date in any unambiguous spelling, or seconds to nanoseconds since 1970. No zone means UTC."""
    if not value:
        return None
    text = str(value).strip()
    try:
        if (isinstance(value, int | float) and not _COMPACT_DATE.fullmatch(text)) or _EPOCH.fullmatch(text):
            seconds = float(text)
            while _MAX_EPOCH_SECONDS < seconds < math.inf:
                seconds /= 1000
            return datetime.fromtimestamp(seconds, UTC)
        moment = _calendar_time(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except BadRecordError:
        raise
    except (ValueError, ArithmeticError, OSError) as error:
        raise BadRecordError(f"{quoted(text)} is not a time; write it like 2027-01-31T09:30:00Z") from error


def optional_time(value: Any) -> datetime | None:
    """The time of a step or a turn, which is not worth losing the run for."""
    try:
        return as_time(value)
    except BadRecordError:
        return None


def _calendar_time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        # Imported late: nearly every time is ISO 8601, and `scan` has to start fast.
        from dateutil import parser

    if len(text) > _MAX_TIME_LENGTH:
        raise ValueError(text)
    text = re.sub("[年月]", "-", text).replace("日", " ")
    moment = parser.parse(text, default=datetime.min, tzinfos=_zone)  # noqa: DTZ901
    if moment.year == datetime.min.year:  # noqa: DTZ901
        raise ValueError(text)
    if not _YEAR_FIRST.match(text) and moment != parser.parse(text, dayfirst=True, tzinfos=_zone):
        raise BadRecordError(f"{quoted(text)} could be day-first or month-first; write it like 2027-01-31")
    return moment


def _zone(name: str | None, offset: int | None) -> int | None:
    """An abbreviation such as CST names several zones, so it needs an offset."""
    if name and offset is None:
        raise ValueError(name)
    return offset
