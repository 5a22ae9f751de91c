"""Finding secrets in one text. A single RE2 pass says which detectors have anything to look at."""

import base64
import binascii
import json
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import re2

from ingest.redaction import judging, vocabulary
from ingest.redaction.judging import Name


class Found(NamedTuple):
    start: int
    end: int
    kind: str


# Takes the text and the matches of the detector's pattern.
Reader = Callable[[str, Iterator[Any]], Iterator[Found]]

_NAME_START = re.compile(r"(?:\\+[nrt]|\\+u[0-9a-fA-F]{4})?([\w.-]*)$", re.ASCII)
_OPENING_QUOTE = re.compile(r"""[bru]?(\\{0,15}["'`])|([“‘「])""")
_CLOSING_QUOTES = {"“": "”", "‘": "’", "「": "」"}
_BARE = re.compile(
    r"""(?:[^\s"'`\\,;&<>()\[\]{}\x7f-\U0010ffff]|[&;(](?![\w.-]{1,40}=)(?=[\w!@#$%^*]*[\d!@#$%^*]))++"""
)
_COOKIES = re.compile(r"""[^\s"'`\\;]++(?:; ?[^\s"'`\\;=]++=[^\s"'`\\;]*+)*+""")
_LINE_END = re.compile(r"""[ \t]*(?:$|[\r\n#]|\\+[nr]|\\*")""")
_LAST_ARGUMENT = re.compile(r"""\\*["']\)""")
_MORE_PROSE = re.compile(r" [a-z]+ [a-z]+\b|[,.]")
_CODE = re.compile(r"[A-Za-z_][\w.]*(?:\(|$)|[*&!@:$-]+[A-Za-z_.]+$|[=>]")
_NAMES_A_SECRET = re.compile(r"(?i)pass|pwd|secret|token|key|[_.]")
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
# A longer run of value characters is read once, however many names stand inside it.
_MAX_REREAD = 200


def _shaped(kind: str, text: str, matches: Iterator[Any]) -> Iterator[Found]:
    for match in matches:
        value = match.group(1)
        is_slug = value.islower() and judging.is_words(value) and value.count("-") > 2
        if not is_slug and "xxxxx" not in value.lower()[:16] + value.lower()[-5:] and "your" not in value[:12]:
            yield Found(match.start(1), match.end(1), kind)


def _placed(kind: str, text: str, matches: Iterator[Any]) -> Iterator[Found]:
    for match in matches:
        start, end = match.span(1)
        value = text[start:end] if kind == "password" else text[start:end].rstrip(".")
        if not judging.is_placeholder(value) and (kind == "password" or judging.looks_generated(value)):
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


class _Value(NamedTuple):
    start: int
    end: int
    is_quoted: bool


@cache
def _quoted_body(quote: str) -> re.Pattern[str]:
    """Up to the closing quote. A plain `"` ends any other quoting too, since it may close a JSON string around it."""
    if quote == '"':
        return re.compile(r'(?:[^"\\\n]++|\\.)*+')
    if quote.startswith("\\"):
        return re.compile(rf'(?:[^"\\\n]++|(?!{re.escape(quote)})\\++[^\n]?)*+')
    return re.compile(rf'[^"\n“‘「{_CLOSING_QUOTES.get(quote, quote)}]*+')


def _value_at(text: str, place: int, name: Name) -> _Value | None:
    if opening := _OPENING_QUOTE.match(text, place):
        start = opening.end()
        body = _quoted_body(opening[1] or opening[2]).match(text, start)
        # A quote followed by these closes a string that ends in the name, as in `input("Password: ")`.
        if not body or text[start : start + 1] in " ,)]}:;+." or text[body.end() - 1] == "\\":
            return None
        return _Value(start + judging.scheme_length(body[0]), body.end(), is_quoted=True)
    place += judging.scheme_length(text[place : place + 16])
    bare = (_COOKIES if name.kind == "cookie" else _BARE).match(text, place)
    return bare and _Value(place, place + len(bare[0].rstrip(".:")), is_quoted=False)


def _name_at(text: str, match: Any) -> str:
    start, ending = match.start(1), match.group(1)
    if "\\" in ending:
        return str(json.loads('"' + re.sub(r"\\+", r"\\", ending.lower()) + '"'))
    before = _NAME_START.search(text[max(start - 32, 0) : start])
    return f"{before[1] if before else ''}{ending}"


def _is_assigned(text: str, spelled: str, joint: str, value: _Value) -> bool:
    """Whether what follows a name and `=` or `:` is a literal, and not an expression or the rest of a sentence."""
    word, following = text[value.start : value.end], text[value.end : value.end + 1]
    if joint.rstrip().endswith(","):
        # As in `setenv("API_KEY", "...")`, and unlike a list of field names.
        return judging.looks_generated(word) and bool(_LAST_ARGUMENT.match(text, value.end))
    if joint.startswith(">"):
        return text.startswith("</", value.end)
    if value.is_quoted:
        return True
    if following in ("(", "[", "{") or (word.isdigit() and (len(word) < 4 or joint[0] in '"\\')):
        return False
    if not _CODE.match(word):
        return True
    if not judging.is_words(word):
        return word[0].isalpha() and "(" not in word and ("." not in word or len(word) > 30)
    if spelled.startswith("-") or (spelled.isupper() and joint == "=" and following not in (",", ")")):
        return True
    if _NAMES_A_SECRET.search(word) or "password" not in spelled.lower():
        return False
    if word[-1].isdigit():
        return True
    if joint == "=":
        return following not in (",", ")") and len(word) > 3
    return joint.strip() in (":", "：") and word.islower() and bool(_LINE_END.match(text, value.end))


def _is_flag_value(text: str, spelled: str, joint: str, value: _Value) -> bool:
    word = text[value.start : value.end]
    is_help = word.startswith("-") or (
        word.isalpha() and (word.isupper() or len(word) < 7 or _MORE_PROSE.match(text, value.end))
    )
    return value.is_quoted or not (is_help or (_NAMES_A_SECRET.search(word) and judging.is_words(word)))


def _is_told(text: str, spelled: str, joint: str, value: _Value) -> bool:
    """Whether what follows "the password is" is the password."""
    word = text[value.start : value.end]
    is_linked = bool(joint.strip())
    if value.is_quoted and is_linked and not judging.is_words(word):
        return True
    if text[value.end : value.end + 1] in ("(", "[", "=") or "=" in word.rstrip("="):
        return False
    if not spelled.lower().endswith(("password", "passphrase", "passcode", "密码", "密碼", "口令")):
        return judging.looks_generated(word) and len(word) >= (10 if is_linked else 16)
    if value.is_quoted and is_linked:
        return "_" not in word and "." not in word
    if not is_linked and spelled.isascii():
        return judging.is_mixed(word) and len(word) >= 7 and word[0].isalpha() and not _NAMES_A_SECRET.search(word)
    if word.isdigit():
        return len(word) >= 4
    return len(word) >= 6 and (judging.is_mixed(word) or (is_linked and not joint.isascii())) and word[1] != "-"


def _named(is_literal: Callable[[str, str, str, _Value], bool], text: str, matches: Iterator[Any]) -> Iterator[Found]:
    read_until = 0
    for match in matches:
        place = match.end()
        if place < read_until or not (name := judging.secret_name(spelled := _name_at(text, match))):
            continue
        if not (value := _value_at(text, place, name)):
            continue
        joint, word = text[match.end(1) : place], text[value.start : value.end]
        if judging.is_secret(name, word) and is_literal(text, spelled, joint, value):
            read_until = value.end
            yield Found(value.start, value.end, name.kind)
        elif len(word) > _MAX_REREAD and not value.is_quoted:
            read_until = value.end


_READERS: list[tuple[str, Reader]] = [
    (vocabulary.KEY_EDGE, _private_keys),
    *(
        (f"{vocabulary.START}({'|'.join(shapes)})", partial(_shaped, kind))
        for kind, shapes in vocabulary.SHAPES.items()
    ),
    *((pattern, partial(_placed, kind)) for kind, patterns in vocabulary.SETTINGS.items() for pattern in patterns),
    (vocabulary.BASIC, _basic),
    (vocabulary.ASSIGNMENT, partial(_named, _is_assigned)),
    (vocabulary.FLAG, partial(_named, _is_flag_value)),
    (vocabulary.PROSE, partial(_named, _is_told)),
    (vocabulary.ADJACENT, partial(_named, _is_told)),
]
_compiled = cache(re2.compile)


@cache
def _all_patterns() -> Any:
    patterns = re2.Set.SearchSet()
    for pattern, _ in _READERS:
        patterns.Add(pattern)
    patterns.Compile()
    return patterns


def detectors_for(encoded: bytes) -> list[int] | None:
    """The detectors whose pattern occurs in the text; None for most text."""
    detectors: list[int] | None = _all_patterns().Match(encoded)
    return detectors


def find(text: str, detectors: list[int]) -> Iterator[Found]:
    for index in sorted(detectors):
        pattern, read = _READERS[index]
        yield from read(text, _compiled(pattern).finditer(text))
