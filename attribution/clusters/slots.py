"""Learning from the data which words are volatile: those whose place is filled by ever different ones."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from attribution.clusters.vocabulary import NEGATIONS
from attribution.clusters.wording import (
    CODE,
    NAME,
    SERIAL,
    VALUE,
    WILDCARD,
    Span,
    Tokens,
    tokens,
    width,
    with_wildcards,
)

# The tokens on either side of a place.
Context = tuple[Tokens, Tokens]
# Narrow places first, so that a name is never taken together with the words beside it.
WIDTHS = (1, 1, 2, 3, 3, 5, 8)
CONTEXT = 2
RARE = 2
# A known slot takes in a word unless that word has more than this share of the slot's runs.
TAKEN_IN = 0.25
OPEN = ((WILDCARD,), (VALUE,))


class Evidence(NamedTuple):
    """Either shows that a place is volatile."""

    # So many values that take turns evenly.
    choices: float
    # So many values that were seen once.
    one_offs: int


NEEDED = {
    SERIAL: Evidence(3.5, 2),
    NAME: Evidence(4.5, 3),
    "word": Evidence(6.5, 4),
    "phrase": Evidence(10, 6),
    CODE: Evidence(25, 20),
}


def generalise(runs: Mapping[str, int]) -> dict[str, str]:
    """Each wording with wildcards in its volatile places. `runs` counts the runs that have it."""
    general = {wording: wording for wording in runs}
    read = {wording: tokens(wording) for wording in runs}
    for widest in WIDTHS:
        weights: Counter[Tokens] = Counter()
        for wording, text in general.items():
            weights[read[text]] += runs[wording]
        places = _volatile_places(weights, widest)
        changed = {
            text: with_wildcards(text, places[read[text]]) for text in set(general.values()) if read[text] in places
        }
        read |= {text: tokens(text) for text in set(changed.values())}
        general = {wording: changed.get(text, text) for wording, text in general.items()}
    return general


def _volatile_places(weights: Counter[Tokens], widest: int) -> dict[Tokens, set[int]]:
    sides = {words: _sides(words) for words in weights}
    lefts = Counter(side for left, _ in sides.values() for side in left)
    rights = Counter(side for _, right in sides.values() for side in right)
    seen: dict[Context, list[tuple[Tokens, Span]]] = defaultdict(list)
    for words, (left, right) in sides.items():
        for start in range(len(words)):
            if lefts[left[start]] > 1:
                for end in _ends(words, start, widest):
                    if rights[right[end]] > 1:
                        seen[left[start], right[end]].append((words, (start, end)))
    found: dict[Tokens, list[Span]] = defaultdict(list)
    for context, uses in seen.items():
        if len(uses) > 1:
            uses = [(words, span) for words, span in uses if _leaves_enough(words, span)]
            fillers: Counter[Tokens] = Counter()
            for words, (start, end) in uses:
                fillers[words[start:end]] += weights[words]
            volatile = _volatile(fillers, is_enclosed=all(context))
            for words, (start, end) in uses:
                if words[start:end] in volatile:
                    found[words].append((start, end))
    return {words: _narrowest(spans) for words, spans in found.items()}


def _sides(words: Tokens) -> tuple[list[Tokens], list[Tokens]]:
    gaps = range(len(words) + 1)
    return [words[max(gap - CONTEXT, 0) : gap] for gap in gaps], [words[gap : gap + CONTEXT] for gap in gaps]


def _ends(words: Tokens, start: int, widest: int) -> Iterator[int]:
    for end in range(start + 1, min(start + widest, len(words)) + 1):
        has_code = words[start][0] == CODE or words[end - 1][0] == CODE
        # Chinese negations are also parts of nouns, so only one that stands alone is known to negate.
        if words[end - 1] in NEGATIONS and (words[end - 1].isascii() or end == start + 1):
            if words[end - 1].isascii():
                return
        elif has_code and end > start + 1:
            return
        else:
            yield end


def _leaves_enough(words: Tokens, span: Span) -> bool:
    """What is left must still say what went wrong."""
    start, end = span
    left = sum(1 for word in words[:start] + words[end:] if word not in (VALUE, WILDCARD))
    taken = sum(1 for word in words[start:end] if word[0] not in (NAME, SERIAL, "<"))
    return left >= max(1, taken / 2 if start and end < len(words) else taken)


def _sort(filler: Tokens) -> str:
    marks = {word[0] for word in filler if word != WILDCARD}
    if len(marks) == 1 and (mark := marks.pop()) in NEEDED:
        return mark
    return "word" if width(filler) <= (1 if filler[0].isascii() else 2) else "phrase"


def _volatile(fillers: Counter[Tokens], *, is_enclosed: bool) -> set[Tokens]:
    room = TAKEN_IN * sum(fillers[filler] for filler in OPEN)
    is_learned = (WILDCARD,) in fillers
    by_sort: dict[str, dict[Tokens, int]] = defaultdict(dict)
    for filler, runs in fillers.items():
        if filler not in OPEN:
            by_sort[_sort(filler)][filler] = runs
    volatile: set[Tokens] = set()
    for sort, counts in by_sort.items():
        needed, one_offs = NEEDED[sort], sum(runs == 1 for runs in counts.values())
        # A phrase that opens or ends a message is as likely to be the message.
        is_value = sort != "phrase" or is_enclosed
        is_named = sort in (NAME, SERIAL)
        has_tail = one_offs >= max(needed.one_offs, len(counts) / 2)
        if (is_value and _choices(counts) >= needed.choices) or (is_named and (has_tail or is_learned)):
            volatile.update(counts)
        elif has_tail and (is_value or one_offs >= sum(fillers.values()) / 2):
            volatile.update(filler for filler, runs in counts.items() if runs <= RARE)
        elif room and is_value and (is_learned or sort != "phrase"):
            most = max(room, RARE if is_learned and sort != CODE else 0)
            most = most if is_learned or sort in (CODE, SERIAL) else min(most, RARE)
            volatile.update(filler for filler, runs in counts.items() if runs <= most)
    if (volatile or is_learned) and (VALUE,) in fillers:
        volatile.add((VALUE,))
    return volatile


def _choices(counts: Mapping[Tokens, int]) -> float:
    """How many equally likely values would be as varied: the perplexity."""
    total = sum(counts.values())
    return math.exp(-sum(runs / total * math.log(runs / total) for runs in counts.values()))


def _narrowest(spans: list[Span]) -> set[int]:
    places: set[int] = set()
    for start, end in sorted(spans, key=lambda span: span[1] - span[0]):
        if places.isdisjoint(range(start, end)):
            places.update(range(start, end))
    return places
