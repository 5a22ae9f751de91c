"""Secrets that were recognised in one place, where they stand bare in another."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar, cast
from urllib.parse import unquote

import msgspec

from ingest.redaction import judging
from ingest.redaction.rewriting import Rewriter, Span, marker, splice

T = TypeVar("T")
# The kind of a secret, under each way in which it may be written.
Spellings = dict[str, str]

_PREFIX = 6
# Up to this many secrets, looking for each in turn is the fastest way to pass over a text.
_FEW = 24
# Follows the first character of a word.
_AT_WORD_START = r"(?:(?<![A-Za-z0-9].)|(?<=\\[nrt].)|(?<=\\u[0-9a-f]{4}.)|(?<=-p.))"
_LEAD = re.compile("[!-~]{0,16}")
_DIGEST_BYTES, _HINT_BYTES = 16, 2


def spellings_of(secrets: dict[str, str]) -> Spellings:
    """Of the secrets that cannot be taken for an ordinary word."""
    return {
        spelling: kind
        for secret, kind in secrets.items()
        if judging.is_distinctive(secret)
        for spelling in (secret, unquote(secret), json.dumps(secret)[1:-1])
        if len(spelling) >= _PREFIX
    }


def remove_echoes(value: T, spellings: Spellings) -> T:
    return cast(T, _Remover(spellings).walk(value)) if spellings else value


class Digests(msgspec.Struct, array_like=True):
    """Enough to know secrets again in later text, for whoever has the key. Without it they tell only a length."""

    kinds: dict[bytes, str] = {}
    # By a short digest of the first characters, which saves trying every length at every word.
    lengths: dict[bytes, list[int]] = {}
    # Every secret starts with at least this many visible ASCII characters, which most words do not.
    lead: int = 16

    def add(self, spellings: Spellings, key: bytes) -> Spellings:
        """Returns those that are new."""
        new = {}
        for spelling, kind in spellings.items():
            if (digest := _digest(spelling, key, _DIGEST_BYTES)) not in self.kinds:
                self.kinds[digest] = new[spelling] = kind
                hint = _digest(spelling[:_PREFIX], key, _HINT_BYTES)
                self.lengths[hint] = _longest_first({len(spelling), *self.lengths.get(hint, ())})
                self.lead = min(self.lead, len(cast(re.Match[str], _LEAD.match(spelling))[0]))
        return new

    def found_in(self, value: object, key: bytes) -> Spellings:
        finder = _Finder(self, key)
        if self.kinds:
            finder.walk(value)
        return finder.found


def _digest(text: str, key: bytes, size: int) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), key=key, digest_size=size).digest()


def _longest_first(lengths: Iterable[int]) -> list[int]:
    return sorted(lengths, reverse=True)[:_FEW]


class _Echoes(Rewriter):
    """Replaces whole words only. Subclasses say how a secret is known."""

    keeps_structure = True
    # Matches the first character of each place where a secret may start.
    starts: str

    def lengths(self, prefix: str) -> Iterable[int]:
        raise NotImplementedError

    def kind(self, candidate: str) -> str | None:
        raise NotImplementedError

    def text(self, text: str) -> str:
        rewritten = self.inside_json(text)
        return splice(text, self._spans(text)) if rewritten is None else rewritten

    def number(self, number: float) -> Any:
        return marker(kind) if (kind := self.kind(str(number))) else number

    def _spans(self, text: str) -> Iterator[Span]:
        end = 0
        for match in re.finditer(self.starts, text):
            if (start := match.start()) < end:
                continue
            for length in self.lengths(text[start : start + _PREFIX]):
                following = text[start + length : start + length + 1]
                is_whole = start + length <= len(text) and not (following.isalnum() and following.isascii())
                if is_whole and (kind := self.kind(text[start : start + length])):
                    end = start + length
                    yield Span(start, end, marker(kind))
                    break


class _Remover(_Echoes):
    def __init__(self, spellings: Spellings) -> None:
        self._kinds = spellings
        lengths = defaultdict(set)
        for secret in spellings:
            lengths[secret[:_PREFIX]].add(len(secret))
        self._lengths = {prefix: _longest_first(found) for prefix, found in lengths.items()}
        self.starts = f"[{re.escape(''.join(sorted({secret[0] for secret in spellings})))}]{_AT_WORD_START}"

    def lengths(self, prefix: str) -> Iterable[int]:
        return self._lengths.get(prefix, ())

    def kind(self, candidate: str) -> str | None:
        return self._kinds.get(candidate)

    def text(self, text: str) -> str:
        may_be_escaped = "\\" in text and text[0] in '[{"'
        if len(self._kinds) <= _FEW and not may_be_escaped and not any(secret in text for secret in self._kinds):
            return text
        return super().text(text)


class _Finder(_Echoes):
    def __init__(self, digests: Digests, key: bytes) -> None:
        self._digests, self._key = digests, key
        self.found: Spellings = {}
        self.starts = f"(?s)(?=[!-~]{{{digests.lead}}}).{_AT_WORD_START}"

    def lengths(self, prefix: str) -> Iterable[int]:
        return self._digests.lengths.get(_digest(prefix, self._key, _HINT_BYTES), ())

    def kind(self, candidate: str) -> str | None:
        if kind := self._digests.kinds.get(_digest(candidate, self._key, _DIGEST_BYTES)):
            self.found[candidate] = kind
        return kind
