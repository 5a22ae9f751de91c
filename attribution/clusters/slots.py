"""Learning from the data which words are volatile: those whose place is filled by ever different ones."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from attribution.clusters.vocabulary import NEGATIONS, SURNAMES
from attribution.clusters.wording import (
    CODE,
    NAME,
    VALUE,
    WILDCARD,
    Span,
    Tokens,
    replaced,
    tokens,
    width,
)

# The tokens on either side of a place.
Context = tuple[Tokens, Tokens]
Use = tuple[Tokens, Span]
# Narrow places first, so that a name is never taken together with the words beside it.
WIDTHS = (1, 1, 2, 3, 3, 5, 8)
CONTEXT = 2
RARE = 2
# A known slot takes in a word unless that word has more than this share of the slot's runs.
TAKEN_IN = 0.25
ENOUGH_WORDS = 3
LONGEST_CHINESE_NAME = 3
_VALUE_MARKS = (CODE, NAME, "<")
OPEN = ((WILDCARD,), (VALUE,))


class Evidence(NamedTuple):
    """Either shows that a place is volatile."""

    # So many values that take turns evenly.
    choices: float
    # So many values that were seen once.
    one_offs: int


WORD, PHRASE, CLAUSE = "word", "phrase", "words around a value"
NEEDED = {
    NAME: Evidence(4.5, 3),
    WORD: Evidence(6.5, 4),
    PHRASE: Evidence(10, 6),
    CLAUSE: Evidence(10, 6),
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
        changed = {text: replaced(text, places[read[text]]) for text in set(general.values()) if read[text] in places}
        read |= {text: tokens(text) for text in set(changed.values())}
        general = {wording: changed.get(text, text) for wording, text in general.items()}
    return general


def _volatile_places(weights: Counter[Tokens], widest: int) -> dict[Tokens, dict[int, str]]:
    seen: dict[Context, list[Use]] = defaultdict(list)
    for near, uses in _neighbourhoods(weights, widest).items():
        for words, span in uses if len(uses) > 1 else ():
            for context in _contexts(words, span, near) if _leaves_enough(words, span) else ():
                seen[context].append((words, span))
    found: dict[Tokens, dict[Span, str]] = defaultdict(dict)
    for context, uses in seen.items():
        fillers: Counter[Tokens] = Counter()
        for words, (start, end) in uses:
            fillers[words[start:end]] += weights[words]
        volatile = _volatile(fillers, is_enclosed=all(context)) if len(fillers) > 1 else {}
        for words, (start, end) in uses:
            if words[start:end] in volatile:
                found[words][start, end] = volatile[words[start:end]]
    return {words: _narrowest(spans) for words, spans in found.items()}


def _neighbourhoods(messages: Iterable[Tokens], widest: int) -> dict[Context, list[Use]]:
    sides = {words: _sides(words) for words in messages}
    lefts = Counter(side for left, _ in sides.values() for side in left)
    rights = Counter(side for _, right in sides.values() for side in right)
    uses: dict[Context, list[Use]] = defaultdict(list)
    for words, (left, right) in sides.items():
        for start in range(len(words)):
            for end in _ends(words, start, widest) if lefts[left[start]] > 1 else ():
                if rights[right[end]] > 1:
                    uses[left[start], right[end]].append((words, (start, end)))
    return uses


def _sides(words: Tokens) -> tuple[list[Tokens], list[Tokens]]:
    """What is left and right of each gap. All values look alike here, so that one slot does not hide the next."""
    blurred = tuple(VALUE if word[0] in _VALUE_MARKS else word for word in words)
    gaps = range(len(words) + 1)
    return [blurred[max(gap - CONTEXT, 0) : gap] for gap in gaps], [blurred[gap : gap + CONTEXT] for gap in gaps]


def _contexts(words: Tokens, span: Span, near: Context) -> set[Context]:
    """A phrase at either end has no neighbours there to vouch for it, so all the rest of its message must."""
    if all(near):
        return {near}
    filler, whole = words[span[0] : span[1]], (words[: span[0]], words[span[1] :])
    if not NEGATIONS.isdisjoint(filler):
        return set()
    return {near, whole} if width(filler) <= 2 or _sort(filler) == NAME else {whole}


def _ends(words: Tokens, start: int, widest: int) -> Iterator[int]:
    """A code is only ever a slot by itself, and a negation never."""
    if words[start][0] == CODE:
        yield start + 1
        return
    for end in range(start + 1, min(start + widest, len(words)) + 1):
        last = words[end - 1]
        # In Chinese, the same characters are also parts of nouns.
        if last[0] == CODE or (last in NEGATIONS and last.isascii()):
            return
        if end > start + 1 or last not in NEGATIONS:
            yield end


def _leaves_enough(words: Tokens, span: Span) -> bool:
    """What is left must still say what went wrong."""
    start, end = span
    left = sum(word[0] != "<" for word in words[:start] + words[end:])
    taken = sum(word[0] not in _VALUE_MARKS for word in words[start:end])
    return left >= max(1, taken if left < ENOUGH_WORDS else taken / 2)


def _sort(filler: Tokens) -> str:
    words = tuple(word for word in filler if word[0] != "<")
    marks = {word[0] for word in words}
    if marks <= {NAME} or (filler[0] in SURNAMES and 1 < len(filler) <= LONGEST_CHINESE_NAME):
        return NAME
    if marks == {CODE}:
        return CODE
    if len(words) < len(filler) and width(words) >= 1:
        return CLAUSE
    return WORD if width(words) <= (1 if words[0].isascii() else 2) else PHRASE


def _volatile(fillers: Counter[Tokens], *, is_enclosed: bool) -> dict[Tokens, str]:
    """The volatile fillers, each with its placeholder."""
    is_learned = (WILDCARD,) in fillers
    by_sort: dict[str, dict[Tokens, int]] = defaultdict(dict)
    for filler, runs in fillers.items():
        if filler not in OPEN:
            by_sort[_sort(filler)][filler] = runs
    volatile: set[Tokens] = set()
    for sort, counts in by_sort.items():
        most = _most_runs(sort, counts, fillers, is_enclosed=is_enclosed)
        volatile.update(filler for filler, runs in counts.items() if runs <= most)
    # A few strays among recognised values, such as order 404, are no reason to let any word in.
    if not is_learned and sum(fillers[filler] for filler in volatile) <= TAKEN_IN * fillers[(VALUE,)]:
        return dict.fromkeys(volatile, "<id>")
    return dict.fromkeys([*volatile, (VALUE,)], WILDCARD)


def _most_runs(sort: str, counts: dict[Tokens, int], fillers: Counter[Tokens], *, is_enclosed: bool) -> float:
    """How many runs a filler of this sort may have, and still be taken for a volatile value."""
    needed, one_offs = NEEDED[sort], sum(runs == 1 for runs in counts.values())
    has_tail, is_learned = one_offs >= max(needed.one_offs, len(counts) / 2), (WILDCARD,) in fillers
    room = TAKEN_IN * sum(fillers[filler] for filler in OPEN)
    if sort in (PHRASE, CLAUSE) and not is_enclosed:
        # Several words that open or end a message are as likely to be the message.
        is_free_text = is_learned or (has_tail and one_offs >= fillers.total() / 2)
        return RARE if is_free_text and sort == PHRASE else 0
    if _choices(counts) >= needed.choices or (sort == NAME and (has_tail or is_learned)):
        return math.inf
    if sort == CODE:
        return max(room, RARE if has_tail else 0)
    if is_learned:
        return RARE if sort == CLAUSE else max(room, RARE)
    # A word among numbers or ids is one that no pattern recognised, unless it keeps coming.
    return RARE if has_tail else min(room, RARE) if sort in (WORD, NAME) else 0


def _choices(counts: Mapping[Tokens, int]) -> float:
    """How many equally likely values would be as varied: the perplexity."""
    total = sum(counts.values())
    return math.exp(-sum(runs / total * math.log(runs / total) for runs in counts.values()))


def _narrowest(spans: dict[Span, str]) -> dict[int, str]:
    places: dict[int, str] = {}
    for start, end in sorted(spans, key=lambda span: span[1] - span[0]):
        if places.keys().isdisjoint(range(start, end)):
            places |= dict.fromkeys(range(start, end), spans[start, end])
    return places
