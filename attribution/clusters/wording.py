"""An error message with its volatile values taken out, and the tokens that it is compared by."""

import re
from collections.abc import Collection, Mapping
from itertools import pairwise

from attribution.clusters import vocabulary

Tokens = tuple[str, ...]
Span = tuple[int, int]

LENGTH = 240
MAX_TOKENS = 48
# As a token: a value that a pattern recognised, and one that was learned from the data.
VALUE = "<>"
WILDCARD = "<*>"
# A token's first character says what sort it is.
CODE, NAME = "#", "'"

_HAN = "一-鿿"
_PLACEHOLDER = rf"<(?:name|{'|'.join(vocabulary.VOLATILE.groupindex)})>"
_TOKEN = re.compile(rf"<\*>|{_PLACEHOLDER}|[{_HAN}]|[A-Z]+-\d+|[^\W{_HAN}]+")
_QUOTED = re.compile(r"""(?<![A-Za-z])(?:'[^']{1,100}'|"[^"]{1,100}"|`[^`]{1,100}`)|[“‘「『《【][^”’」』》】]{1,30}""")
_JOINED_WILDCARDS = re.compile(r"<\*>(?:\W{0,3}<\*>)+")
_TWO_NAMES = re.compile(r"[A-Z][a-z]+ [A-Z][a-z]")
_SENTENCE_ENDS = (":", ".", "]", "!")


def mask(message: str) -> str:
    """Ids, paths, amounts and times become typed placeholders. Statuses and exit codes stay."""
    text = vocabulary.ERROR_PREFIX.sub("", " ".join(message[: LENGTH * 2].split()))[:LENGTH]
    text = vocabulary.NAMED_PARTY.sub(r"\1\2<name>", text)
    meaningful = (vocabulary.CODE, vocabulary.HTTP_STATUS, vocabulary.RULE_NUMBER)
    codes = {found.start(1) for pattern in meaningful for found in pattern.finditer(text)}

    def placeholder(found: re.Match[str]) -> str:
        stays = found.start() in codes or vocabulary.DIAGNOSTIC.fullmatch(found[0]) or found[0].startswith("HTTP/")
        return found[0] if stays else f"<{found.lastgroup}>"

    return vocabulary.VOLATILE.sub(placeholder, text)[:LENGTH]


def tokens(wording: str) -> Tokens:
    return tuple(token for token, _ in _read(wording))


def replaced(wording: str, places: Mapping[int, str]) -> str:
    """The wording with placeholders for the tokens at these places."""
    spans = [span for _, span in _read(wording)]
    wording = wording if len(spans) < MAX_TOKENS else wording[: spans[-1][1]]
    for place in sorted(places, reverse=True):
        wording = wording[: spans[place][0]] + places[place] + wording[spans[place][1] :]
    return _JOINED_WILDCARDS.sub(WILDCARD, wording)[:LENGTH]


def common_wording(wordings: Collection[str]) -> str | None:
    """With wildcards where they differ. None if they differ in length."""
    read = [tokens(wording) for wording in wordings]
    if len({len(words) for words in read}) > 1:
        return None
    columns = enumerate(zip(*read, strict=True))
    return replaced(min(wordings), {place: WILDCARD for place, column in columns if len(set(column)) > 1})


def is_han(token: str) -> bool:
    return "一" <= token[-1] <= "鿿"


def width(filler: Tokens) -> float:
    """In words, of which a Chinese character is about half."""
    return sum(0.5 if is_han(token) else 1 for token in filler)


def is_swap(one: Tokens, other: Tokens) -> bool:
    """The same words with two in each other's place, as in "expected text, got number"."""
    differing = [pair for pair in zip(one, other, strict=False) if pair[0] != pair[1]]
    return len(one) == len(other) and len(differing) == 2 and all(a == b[::-1] for a, b in pairwise(differing))


def _read(wording: str) -> list[tuple[str, Span]]:
    quoted = [found.span() for found in _QUOTED.finditer(wording) if _is_a_value(found)]
    read: list[tuple[str, Span]] = []
    for found in _TOKEN.finditer(wording):
        start = found.start()
        token = _token(found[0], wording, start, bool(quoted) and any(left < start < right for left, right in quoted))
        if token == VALUE and read and read[-1][0] == VALUE:
            read[-1] = (VALUE, (read[-1][1][0], found.end()))
        else:
            read.append((token, found.span()))
    return read[:MAX_TOKENS]


def _is_a_value(quoted: re.Match[str]) -> bool:
    is_message = " " in quoted[0] and vocabulary.COMPLAINT.search(quoted[0])
    return not is_message and not vocabulary.BEFORE_A_PROGRAM_NAME.search(quoted.string[: quoted.start()][-20:])


def _token(word: str, wording: str, start: int, is_quoted: bool) -> str:
    if word[0] == "<":
        return WILDCARD if word == WILDCARD else VALUE
    lower = word.lower()
    # Masking has left only the numbers that are codes.
    if word[-1].isdigit() or (word != lower and vocabulary.NAMED_CODE.fullmatch(word)):
        return CODE + lower
    is_proper = word.istitle() and (
        _TWO_NAMES.match(wording, start) or (start > 0 and not wording[:start].rstrip().endswith(_SENTENCE_ENDS))
    )
    return NAME + lower if (is_quoted and "_" not in word) or is_proper else lower
