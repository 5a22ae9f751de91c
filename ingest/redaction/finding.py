"""Finding secrets in one text. A single RE2 pass says which detectors have anything to look at."""

import base64
import binascii
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any

import re2

from ingest.redaction import judging, named_values, vocabulary
from ingest.redaction.judging import Found

# Takes the text and the matches of the detector's pattern.
Reader = Callable[[str, Iterator[Any]], Iterator[Found]]

_KEY_BREAK = r"(?:\s|\\+[nr])"
_KEY_LINE = r"(?:[A-Za-z0-9+/=]|\\+/)"
_KEY_BODY = re.compile(
    rf"(?:{_KEY_BREAK}++(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\\"]*+)*+"
    rf"(?:{_KEY_BREAK}*+(?:\d++[\t:→|] *+|[->#] ?)?{_KEY_LINE}{{16,}}+)++"
    rf"(?:(?:\r?\n|\\+n){_KEY_LINE}++(?=$|[\r\n\"\\.…]))?"
)
# Matched against the text reversed, from an END line whose BEGIN was cut off.
_KEY_TAIL = re.compile(r"(?:\s|[nr]\\+)*+[A-Za-z0-9+/=]++(?:(?:\s|\\+r?)++[A-Za-z0-9+/=]{16,}+)*+")
_KEY_MATERIAL = re.compile(r"[A-Za-z0-9+/]{16}")
_MAX_KEY_LENGTH = 16_000


def _shaped(kind: str, text: str, matches: Iterator[Any]) -> Iterator[Found]:
    for match in matches:
        value = match.group(1)
        is_slug = value.islower() and judging.is_words(value)
        if not is_slug:
            yield Found(match.start(1), match.end(1), kind)


def _placed(kind: str, is_certain: bool, text: str, matches: Iterator[Any]) -> Iterator[Found]:
    for match in matches:
        start, end = match.span(1)
        value = text[start:end] if kind == "password" else text[start:end].rstrip(".")
        if not judging.is_placeholder(value) and (is_certain or judging.looks_generated(value)):
            yield Found(start, start + len(value), kind)


def _basic(text: str, matches: Iterator[Any]) -> Iterator[Found]:
    for match in matches:
        try:
            pair = base64.b64decode(match.group(1) + "==").decode()
        except (binascii.Error, UnicodeDecodeError):
            continue
        if ":" in pair and pair.isprintable():
            yield Found(match.start(1), match.end(1), "credentials")


def _private_keys(text: str, matches: Iterator[Any]) -> Iterator[Found]:
    edges = [(match.group(1), *match.span()) for match in matches]
    outer = [("", 0, 0), *edges, ("", len(text), len(text))]
    for before, (edge, start, end), after in zip(outer, edges, outer[2:], strict=False):
        if edge == "BEGIN":
            if after[0] == "END" and after[1] - end < _MAX_KEY_LENGTH and _KEY_MATERIAL.search(text, end, after[1]):
                yield Found(start, after[2], "private-key")
            elif body := _KEY_BODY.match(text, end, after[1]):
                yield Found(start, body.end(), "private-key")
        elif before[0] != "BEGIN":
            tail = _KEY_TAIL.match(text[max(before[2], start - _MAX_KEY_LENGTH) : start][::-1])
            if tail and _KEY_MATERIAL.search(tail[0]):
                first = start - tail.end()
                # The `n` of an escaped line break is not key material.
                yield Found(first + (text[first - 1 : first] == "\\"), end, "private-key")


_READERS: list[tuple[str, Reader]] = [
    (vocabulary.KEY_EDGE, _private_keys),
    *(
        (f"{vocabulary.START}({'|'.join(shapes)})", partial(_shaped, kind))
        for kind, shapes in vocabulary.SHAPES.items()
    ),
    *(
        (pattern, partial(_placed, kind, kind == "password"))
        for kind, patterns in vocabulary.SETTINGS.items()
        for pattern in patterns
    ),
    (vocabulary.AUTHORIZATION, partial(_placed, "token", True)),
    (vocabulary.BASIC, _basic),
    (vocabulary.ASSIGNMENT, partial(named_values.read, named_values.is_assigned)),
    (vocabulary.FLAG, partial(named_values.read, named_values.is_flag_value)),
    (vocabulary.PROSE, partial(named_values.read, named_values.is_told)),
    (vocabulary.CHINESE_PROSE, partial(named_values.read, named_values.is_told)),
    (vocabulary.ADJACENT, partial(named_values.read, named_values.is_told)),
    # It finds nothing itself, but has the text opened as JSON.
    (vocabulary.LABEL, lambda text, matches: iter(())),
]
_compiled = cache(re2.compile)


def pattern_set(patterns: Iterable[str]) -> Any:
    """An RE2 set, whose `Match` gives the indexes of the patterns that occur in a text."""
    combined = re2.Set.SearchSet()
    for pattern in patterns:
        combined.Add(pattern)
    combined.Compile()
    return combined


@cache
def _all_patterns() -> Any:
    return pattern_set(pattern for pattern, _ in _READERS)


def detectors_for(encoded: bytes) -> list[int] | None:
    """The detectors whose pattern occurs in the text; None for most text."""
    detectors: list[int] | None = _all_patterns().Match(encoded)
    return detectors


def find(text: str, detectors: list[int]) -> Iterator[Found]:
    for index in sorted(detectors):
        pattern, read = _READERS[index]
        for found in read(text, _compiled(pattern).finditer(text)):
            # A marker looks like `user:password` itself.
            if not text.endswith("[REDACTED:", 0, found.start):
                yield found
