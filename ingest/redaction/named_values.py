"""Secrets that follow their name: in an assignment, after a flag, or in a sentence."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from ingest.redaction import judging
from ingest.redaction.judging import Found, Name

_NAME_START = re.compile(r"(?:\\+[nrt]|\\+u[0-9a-fA-F]{4})?([\w.-]*)$", re.ASCII)
_OPENING_QUOTE = re.compile(r"""[bru]?(\"\"\"(?=\w)|\\{0,15}["'`])|([“‘「])""")
_CLOSING_QUOTES = {"“": "”", "‘": "’", "「": "」"}
_BARE = re.compile(
    r"""(?:[^\s"'`\\,;&<>()\[\]{}\x7f-\U0010ffff]|[&;(](?![\w.-]{1,40}=)(?=[\w!@#$%^*]*[\d!@#$%^*]))++"""
)
_COOKIES = re.compile(r"""[^\s"'`\\;]++(?:; ?[^\s"'`\\;=]++=[^\s"'`\\;]*+)*+""")
_LINE_END = re.compile(r"""[ \t]*(?:$|[\r\n#]|\\+[nr]|\\*")""")
_LAST_ARGUMENT = re.compile(r"""\\*["']\)""")
_MORE_PROSE = re.compile(r" [a-z']+ [a-z]+\b|[,.]")
_TWO_WORDS = re.compile("_|[a-z][A-Z]")
_CODE = re.compile(r"[A-Za-z_][\w.]*(?:\(|$)|[*&!@:$-]+[A-Za-z_.]+$|[=>]")
_NAMES_A_SECRET = re.compile(r"(?i)pass|pwd|secret|token|key|[_.]")
# A longer run of value characters is read once, however many names stand inside it.
_MAX_REREAD = 200


class _Value(NamedTuple):
    start: int
    end: int
    is_quoted: bool


@cache
def _quoted_body(quote: str) -> re.Pattern[str]:
    """Up to the closing quote. A plain `"` ends any other quoting too, since it may close a JSON string around it."""
    if quote.startswith('"'):
        return re.compile(r'(?:[^"\\\n]++|\\.)*+')
    if quote.startswith("\\"):
        return re.compile(rf'(?:[^"\\\n]++|(?!{re.escape(quote)})(?=\\)(?:\\\\)*+(?:\\.)?)*+')
    return re.compile(rf"""(?:\\'(?=\w)|[^"\n“‘「{_CLOSING_QUOTES.get(quote, quote)}])*+""")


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


def is_assigned(text: str, spelled: str, joint: str, value: _Value) -> bool:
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
    return _is_word_assigned(text, spelled, joint, value)


def _is_word_assigned(text: str, spelled: str, joint: str, value: _Value) -> bool:
    """A plain word is a literal in a shell, a URL or YAML, and a variable in a program."""
    word, following = text[value.start : value.end], text[value.end : value.end + 1]
    if spelled.startswith("-"):
        return True
    if following in (",", ")") or "." in word or (spelled.lower().endswith(word.lower())):
        return False
    if joint == "=":
        is_variable = _NAMES_A_SECRET.search(word) and _TWO_WORDS.search(word) and not word[-1].isdigit()
        return spelled.isupper() or following == "&" or (len(word) > 3 and not is_variable)
    if word[-1].isdigit() and not _NAMES_A_SECRET.search(word):
        return True
    is_yaml = joint.startswith((": ", "：")) and _LINE_END.match(text, value.end)
    return bool(is_yaml) and "_" not in word and (word.islower() or spelled.isupper())


def is_flag_value(text: str, spelled: str, joint: str, value: _Value) -> bool:
    word = text[value.start : value.end]
    is_help = word.startswith("-") or (
        word.isalpha() and (word.isupper() or len(word) < 7 or _MORE_PROSE.match(text, value.end))
    )
    return value.is_quoted or not (is_help or (_NAMES_A_SECRET.search(word) and judging.is_words(word)))


def is_told(text: str, spelled: str, joint: str, value: _Value) -> bool:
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
    if is_linked and word.count("-") >= 3:
        return True
    return len(word) >= 6 and (judging.is_mixed(word) or (is_linked and not joint.isascii())) and word[1] != "-"


def read(is_literal: Callable[[str, str, str, _Value], bool], text: str, matches: Iterator[Any]) -> Iterator[Found]:
    read_until = 0
    for match in matches:
        place = match.start(2) if match.re.groups == 2 else match.end()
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
