"""Rewriting the text inside JSON data, structs and JSON inside strings. What is unchanged is not copied."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from operator import is_
from types import NoneType
from typing import Any, Literal, NamedTuple, get_args, get_origin

import msgspec

# Fields of the model that name or classify a thing. Records are joined and filtered by them.
STRUCTURAL_FIELDS = frozenset(
    """id run_id task_id request_id object_id revision model_turn_id proposed_by_model_turn_id
    consumed_by_model_turn_id format kind name actor thread state status stage level outcome timeout_owner
    family version provider model operation code call_fence""".split()  # noqa: SIM905
)
KEYED_BY_THREAD = "system_prompts"
_OPENS_JSON = re.compile(r'\s*[\[{"]')
_SCALAR = re.compile(r'"(?:[^"\\]++|\\.)*+"|[^\s"\[\]{},:]++', re.DOTALL)


class Span(NamedTuple):
    start: int
    end: int
    replacement: str


class Digits(str):
    """A number of JSON text, as it was spelled there."""

    __slots__ = ()


def marker(kind: str) -> str:
    return f"[REDACTED:{kind}]"


def splice(text: str, spans: Iterable[Span]) -> str:
    """Replace the spans. Those that overlap are removed together, under the replacement of the first and longest."""
    parts: list[str] = []
    place = 0
    for start, end, replacement in sorted(spans, key=lambda span: (span.start, -span.end)):
        if start >= place:
            parts += text[place:start], replacement
        place = max(place, end)
    return "".join((*parts, text[place:])) if parts else text


class Rewriter:
    """Walks a value. Subclasses say what becomes of its text and numbers."""

    # Whether a struct's ids, kinds and figures are left as they are.
    keeps_structure = False

    def text(self, text: str) -> str:
        raise NotImplementedError

    def number(self, number: float) -> Any:
        return number

    def entries(self, mapping: dict[Any, Any]) -> list[Any]:
        return [self.walk(entry) for entry in mapping.values()]

    def elements(self, sequence: list[Any] | tuple[Any, ...]) -> list[Any]:
        return [self.walk(element) for element in sequence]

    def walk(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, msgspec.Struct):
            return self._struct(value)
        if not value or value is True or type(value) is bytes:
            return value
        if isinstance(value, dict):
            return self._mapping(value)
        if isinstance(value, (list, tuple)):
            elements = self.elements(value)
            return value if all(map(is_, elements, value)) else getattr(value, "_make", type(value))(elements)
        return self.number(value) if isinstance(value, (int, float)) else value

    def inside_json(self, text: str) -> str | None:
        """Rewrite JSON text value by value, so that it stays valid and keeps its layout. None if it is not JSON."""
        if not _OPENS_JSON.match(text):
            return None
        try:
            old = _DECODER.decode(text)
            if (new := self.walk(old)) is old:
                return text
            scalars = zip(_SCALAR.finditer(text), _scalars(old), _scalars(new), strict=True)
            spans = [Span(*at.span(), _spelled(now, at[0])) for at, was, now in scalars if now is not was]
        except (ValueError, RecursionError):
            return None
        return splice(text, spans)

    def _mapping(self, mapping: dict[Any, Any]) -> dict[Any, Any]:
        keys, entries = [self.walk(key) for key in mapping], self.entries(mapping)
        if all(map(is_, keys, mapping)) and all(map(is_, entries, mapping.values())):
            return mapping
        rewritten: dict[Any, Any] = {}
        for key, entry in zip(keys, entries, strict=True):
            # Two keys may have become one marker, and neither entry may be lost.
            while key in rewritten:
                key = f"{key} ({len(rewritten) + 1})"
            rewritten[key] = entry
        return rewritten

    def _struct(self, struct: msgspec.Struct) -> msgspec.Struct:
        changes = {}
        for name in _fields_to_walk(type(struct)):
            old = getattr(struct, name)
            if old and (new := self._content(name, old) if self.keeps_structure else self.walk(old)) is not old:
                changes[name] = new
        return msgspec.structs.replace(struct, **changes) if changes else struct

    def _content(self, field: str, value: Any) -> Any:
        if field in STRUCTURAL_FIELDS or isinstance(value, int | float):
            return value
        if field == KEYED_BY_THREAD:
            entries = self.entries(value)
            return value if all(map(is_, entries, value.values())) else dict(zip(value, entries, strict=True))
        return self.walk(value)


@cache
def _fields_to_walk(shape: type[msgspec.Struct]) -> tuple[str, ...]:
    fields = msgspec.structs.fields(shape)
    return tuple(field.name for field in fields if not _is_inert(field.type))


def _is_inert(annotation: Any) -> bool:
    """Whether a type can hold no free text and no number."""
    if get_origin(annotation) is Literal or annotation in (bytes, bool, datetime, NoneType, ...):
        return True
    return bool(members := get_args(annotation)) and all(map(_is_inert, members))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise ValueError("a repeated key would hide a value")
    return mapping


_DECODER = json.JSONDecoder(
    strict=False, object_pairs_hook=_without_repeats, parse_int=Digits, parse_float=Digits, parse_constant=Digits
)


def _scalars(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        for key, entry in value.items():
            yield key
            yield from _scalars(entry)
    elif isinstance(value, list):
        for element in value:
            yield from _scalars(element)
    else:
        yield value


def _spelled(scalar: str, original: str) -> str:
    if isinstance(scalar, Digits):
        return scalar
    # A lone surrogate that was written as an escape has to stay one.
    return json.dumps(scalar, ensure_ascii=original.isascii()).encode(errors="backslashreplace").decode()
