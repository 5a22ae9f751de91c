"""Removing secrets, and values that no database takes, before anything is stored or shown."""

import math
import re
from decimal import Decimal
from operator import is_
from typing import Any, TypeVar

from ingest.redaction import finding, judging, vocabulary
from ingest.redaction.echoes import Spellings, remove_echoes, spellings_of
from ingest.redaction.judging import Name
from ingest.redaction.rewriting import Digits, Rewriter, Span, marker, splice

T = TypeVar("T")
MARKER = re.compile(r"\[REDACTED:[\w-]+\]")

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/=]+\s*")
_MSGPACK_INTEGERS = range(-(2**63), 2**64)
# Keys, roles and names repeat endlessly, so short texts with nothing in them are remembered.
_SHORT, _MAX_REMEMBERED = 80, 20_000
_clean: set[str] = set()
# A marker can uncover a word's edge, and so another secret. Real text settles in the first round.
_MAX_ROUNDS = 5


def redact(value: T) -> T:
    """Redact every string in text, JSON data or a struct, however deeply nested. What is unchanged is not copied."""
    return redact_and_list(value)[0]


def redact_and_list(value: T, known: Spellings | None = None) -> tuple[T, dict[str, str]]:
    """The redacted value, and the kind of each secret that was recognised in it. `known` ones are removed too."""
    secrets: dict[str, str] = {}
    for _ in range(_MAX_ROUNDS):
        recogniser = _Recogniser()
        value = recogniser.walk(value)
        if not (recogniser.secrets or known):
            break
        secrets |= recogniser.secrets
        value, known = remove_echoes(value, spellings_of(recogniser.secrets) | (known or {})), None
    return value, secrets


def redact_again(value: T, known: Spellings) -> T:
    """For a redacted value, when more secrets have become known. One that holds none of them is not copied."""
    rewritten = remove_echoes(value, known)
    return value if rewritten is value else redact(rewritten)


def is_clean(*texts: str) -> bool:
    """Whether redaction would leave each text as it is."""
    return all(map(is_, map(_Recogniser().text, texts), texts))


def is_plain(encoded: bytes) -> bool:
    """Whether no part of the text could be taken for a secret."""
    return not finding.detectors_for(encoded)


class _Recogniser(Rewriter):
    """Removes the secrets that their shape, name or surroundings give away."""

    def __init__(self) -> None:
        self.secrets: dict[str, str] = {}

    def text(self, text: str) -> str:
        is_short = len(text) <= _SHORT
        if is_short and text in _clean:
            return text
        try:
            encoded = text.encode()
        except UnicodeEncodeError:
            encoded = b"\0"
        if 0 in encoded:
            return self.text(_UNSTORABLE.sub("\ufffd", text))
        if detectors := finding.detectors_for(encoded):
            if (rewritten := self.inside_json(text)) is not None:
                return rewritten
            found = finding.find(text, detectors)
            return splice(text, [Span(start, end, self._remove(text[start:end], kind)) for start, end, kind in found])
        if is_short:
            if len(_clean) > _MAX_REMEMBERED:
                _clean.clear()
            _clean.add(text)
        return text

    def number(self, number: float) -> Any:
        if isinstance(number, float):
            return number if math.isfinite(number) else None
        return number if _MSGPACK_INTEGERS.start <= number < _MSGPACK_INTEGERS.stop else str(Decimal(number))

    def entries(self, mapping: dict[Any, Any]) -> list[Any]:
        entries = []
        for key, entry in mapping.items():
            if key in vocabulary.VALUE_KEYS:
                key = next((mapping[label] for label in vocabulary.NAME_KEYS if label in mapping), key)
            name = _name(key)
            entries.append(self._named(name, entry) if name else self.walk(entry))
        return entries

    def elements(self, sequence: list[Any] | tuple[Any, ...]) -> list[Any]:
        """An element may be named by the one before it: a flag, a header, or the line that opens a private key."""
        elements = []
        before, is_in_key = "", False
        for element in sequence:
            if not isinstance(element, str):
                elements.append(self._named(name, element) if (name := _flag(before)) else self.walk(element))
                before = ""
                continue
            if is_in_key and _KEY_LINE.fullmatch(element):
                elements.append(self._remove(element, "private-key"))
                continue
            name = _flag(before) if not element.startswith("-") else None
            if before and len(sequence) == 2 and judging.looks_generated(element[judging.scheme_length(element) :]):
                name = _name(before)
            elements.append(self._named(name, element) if name else self.text(element))
            before, is_in_key = element, element.startswith("-----BEGIN") and "PRIVATE KEY" in element
        return elements

    def _named(self, name: Name, value: Any) -> Any:
        if isinstance(value, list):
            elements = [self._named(name, element) for element in value]
            return value if all(map(is_, elements, value)) else elements
        if isinstance(value, Digits) or type(value) is int:
            digits = str(self.walk(value))
            is_code = name.is_certain and digits.isdigit() and len(digits) >= 4
            return self._remove(digits, name.kind) if is_code else self.walk(value)
        rewritten = self.walk(value)
        if not isinstance(value, str) or MARKER.fullmatch(rewritten.strip()):
            return rewritten
        scheme = judging.scheme_length(rewritten)
        if judging.is_secret(name._replace(is_certain=True) if scheme else name, rewritten[scheme:]):
            return rewritten[:scheme] + self._remove(rewritten[scheme:], name.kind)
        return rewritten

    def _remove(self, secret: str, kind: str) -> str:
        self.secrets.setdefault(secret, kind)
        return marker(kind)


def _name(key: Any) -> Name | None:
    return judging.secret_name(key) if isinstance(key, str) and len(key) <= judging.MAX_NAME_LENGTH else None


def _flag(word: str) -> Name | None:
    return _name(word) if word.startswith("--") else None
