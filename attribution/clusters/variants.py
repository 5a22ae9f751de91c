"""Telling when two wordings are the same message, put a little differently."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from attribution.clusters import vocabulary
from attribution.clusters.wording import CODE, NAME, Tokens, is_swap, tokens, width

# A variant may add this many words, and at most half as many as the shorter one has.
MOST_ADDED = 3
# A message this long has said what is wrong, so a clause after it only says what follows.
COMPLETE = 4
_CAUSE = re.compile(r"[:：]|\b(?:because|due to)\b|因为|由于|原因")
_LAST_CLAUSE = re.compile(r"[,;，；][^,;，；:：]*$")


class Gist(NamedTuple):
    order: Tokens
    words: frozenset[str]
    # The words of a closing cause, as in "cannot write: disk full".
    cause: frozenset[str]
    # The words that stand right before a value, and the one before the first value.
    labels: frozenset[str]
    subject: str
    without_last_clause: Tokens


def gist(wording: str) -> Gist:
    if len(order := _stems(vocabulary.ADVICE.sub("", wording))) < 2:
        order = _stems(wording)
    *before, last = _CAUSE.split(wording)
    cause = _stems(last) if before and _stems(" ".join(before)) else ()
    labels = [
        _stem(word) if word.isascii() else "" for word, after in pairwise(("", *tokens(wording))) if after[0] == "<"
    ]
    opening = _stems(_LAST_CLAUSE.sub("", wording))
    return Gist(order, frozenset(order), frozenset(cause), frozenset(labels), labels[0] if labels else "", opening)


def distance(one: Gist, other: Gist) -> float | None:
    """How many words one adds to the other, or None if they are different messages."""
    short, long = (one, other) if len(one.words) <= len(other.words) else (other, one)
    if not short.words <= long.words or is_swap(one.order, other.order):
        return None
    added = long.words - short.words
    if any(word[0] == CODE for word in added) or (added and long.cause and long.cause.isdisjoint(short.words)):
        return None
    if len(short.order) >= COMPLETE and short.order == long.without_last_clause:
        return width(tuple(added))
    # "order item <n>" is not "order <n>".
    is_about_another_thing = short.subject and long.subject in added and not vocabulary.PLAIN_LABEL.match(long.subject)
    if is_about_another_thing or not added.isdisjoint(vocabulary.NEGATIONS):
        return None
    is_slight = width(tuple(added - long.labels)) <= min(MOST_ADDED, width(short.order) / 2)
    return width(tuple(added)) if is_slight and len(added) <= len(short.words) else None


def _stems(wording: str) -> Tokens:
    for spelling, usual in vocabulary.SPELLINGS:
        wording = spelling.sub(usual, wording)
    return tuple(filter(None, map(_stem, tokens(wording))))


@lru_cache(maxsize=20_000)
def _stem(token: str) -> str:
    """Empty for a value, or a word that says nothing."""
    word = token.lstrip(NAME)
    return "" if word.startswith("<") or vocabulary.FILLER_WORD.fullmatch(word) else vocabulary.ENDING.sub("", word)
