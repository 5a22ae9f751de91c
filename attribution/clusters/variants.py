"""Telling when two wordings are the same message, put a little differently."""

import re
from typing import NamedTuple

from attribution.clusters import vocabulary
from attribution.clusters.wording import CODE, NAME, SERIAL, Tokens, is_swap, tokens, width

# A variant may add this many words, and at most half as many as the shorter one has.
MOST_ADDED = 3
_CAUSE = re.compile(r"[:：]|\b(?:because|due to)\b|因为|由于|原因")


class Gist(NamedTuple):
    order: Tokens
    words: frozenset[str]
    # The words of a closing cause, as in "cannot write: disk full".
    cause: frozenset[str]


def gist(wording: str) -> Gist:
    if len(order := _stems(vocabulary.ADVICE.sub("", wording))) < 2:
        order = _stems(wording)
    *before, last = _CAUSE.split(wording)
    return Gist(order, frozenset(order), frozenset(_stems(last) if before and _stems(" ".join(before)) else ()))


def distance(one: Gist, other: Gist) -> float | None:
    """How many words one adds to the other, or None if they are different messages."""
    short, long = (one, other) if len(one.words) <= len(other.words) else (other, one)
    if not short.words <= long.words or is_swap(one.order, other.order):
        return None
    added = tuple(long.words - short.words)
    if any(word[0] == CODE or word in vocabulary.NEGATIONS for word in added):
        return None
    if added and long.cause and long.cause.isdisjoint(short.words):
        return None
    return width(added) if width(added) <= min(MOST_ADDED, width(short.order) / 2) else None


def _stems(wording: str) -> Tokens:
    for spelling, usual in vocabulary.SPELLINGS:
        wording = spelling.sub(usual, wording)
    words = (token.lstrip(NAME + SERIAL) for token in tokens(wording) if token[0] != "<")
    return tuple(vocabulary.ENDING.sub("", word) for word in words if word not in vocabulary.FILLER_WORDS)
