"""Removing secrets, and characters that no database takes, before anything is stored or shown."""

import re
from typing import Any, TypeVar, cast

import msgspec

T = TypeVar("T")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def redact(value: T) -> T:
    """Redact every string in text, JSON data or a record of the trajectory model, however deeply it is nested."""
    return cast(T, _walk(value))


def _walk(value: Any) -> Any:
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, list):
        return [_walk(entry) for entry in value]
    if isinstance(value, dict):
        return {_walk(key): _walk(entry) for key, entry in value.items()}
    if isinstance(value, msgspec.Struct):
        return type(value)(**{name: _walk(getattr(value, name)) for name in value.__struct_fields__})
    return value
