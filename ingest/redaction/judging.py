"""Telling a secret from the code, placeholders and prose that stand in the same places."""

import re
from functools import lru_cache
from typing import NamedTuple

from ingest.redaction import vocabulary

MAX_NAME_LENGTH = 64
_WORD_EDGE = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[ .-]+")
_PATH = re.compile(
    r"(?:~|\.{1,2})?/[\w.-]+(?:/[\w.-]*)*$|[A-Za-z]:\\|\w+://|arn:|[\w./-]+\.(?:pem|key|json|txt|ya?ml)$"
)
_CONSTANT = re.compile(r"[A-Z]+\d?(?:_[A-Z]+\d{0,2})+")
_WORD = r"(?>(?:[A-Z]?[a-z]{2,15}+(?![a-z])|[A-Z][a-z](?![a-z])|[A-Z]{2,15}(?![A-Z]{2}|[a-z]))++|[A-Za-z])"
_WORDS = re.compile(rf"_*+{_WORD}(?:\d{{0,2}}+[_.-]++(?:{_WORD}|\d{{1,2}}+(?!\d)))*+\d?_*+|\d{{4}}_[a-z]{{3}}\w*")
_DIGIT, _LETTER = re.compile("[0-9]"), re.compile("[A-Za-z]")
_GENERATED = re.compile(r"[!-\[\]-~]+")
_MIXED = re.compile(r"[0-9!@#$%^&*+?~]")
_AUTH_SCHEME = re.compile(r"(?i)(?:bearer|basic|token|bot|api-?key|negotiate|ntlm) +")


class Found(NamedTuple):
    start: int
    end: int
    kind: str


class Name(NamedTuple):
    kind: str
    # Whether the name alone is reason enough; otherwise the value has to look generated.
    is_certain: bool


@lru_cache(maxsize=4096)
def secret_name(name: str) -> Name | None:
    """What a key, variable, flag or header of this name holds, if that is a secret."""
    name = vocabulary.FIELD_SUFFIX.sub("", name)
    for word, kind in vocabulary.CHINESE_NAMES.items():
        if name.endswith(word):
            return Name(kind, is_certain=True)
    words = _WORD_EDGE.sub("_", name).lower().strip("_")
    kind = next((kind for kind, pattern in vocabulary.NAME_KINDS.items() if pattern.search(words)), "")
    if not kind or vocabulary.HARMLESS_NAME.search(words):
        return None
    if kind == "token":
        if words.endswith("_key") and not name.isupper():
            return None
        return Name(kind, is_certain=bool(vocabulary.CREDENTIAL_TOKEN.search(words)))
    return Name(kind, is_certain=kind not in ("credentials", "cookie") and words != "pass")


def is_placeholder(value: str) -> bool:
    if _CONSTANT.fullmatch(value):
        return True
    return value.lower().removesuffix("?") in vocabulary.NOT_VALUES or bool(vocabulary.PLACEHOLDER.search(value[:300]))


def is_words(value: str) -> bool:
    """Whether it reads as words or as a name in a program, such as `self.new_password1`."""
    return bool(_WORDS.fullmatch(value))


def is_mixed(value: str) -> bool:
    return bool(_MIXED.search(value))


def looks_generated(value: str) -> bool:
    if len(value) < 8 or not _GENERATED.fullmatch(value) or is_words(value) or not _LETTER.search(value):
        return False
    return len(value) >= 20 or bool(_DIGIT.search(value))


def scheme_length(value: str) -> int:
    """How much of a header's value is `Bearer ` or the like, which is evidence and stays."""
    return match.end() if (match := _AUTH_SCHEME.match(value)) else 0


def is_secret(name: Name, value: str) -> bool:
    """Whether a literal value under this name is a secret."""
    if len(value) < 3 or is_placeholder(value):
        return False
    if _PATH.match(value) and not (len(value) >= 32 and "." not in value and not value.islower() and is_mixed(value)):
        return False
    if name.kind == "cookie":
        return any(looks_generated(pair.partition("=")[2]) for pair in value.split(";"))
    if not name.is_certain:
        return looks_generated(value)
    if " " in value or not value.isascii():
        return name.kind == "password" and len(value) <= 100 and not vocabulary.SENTENCE.search(value)
    return name.kind == "password" or len(value) >= 6


def is_distinctive(value: str) -> bool:
    """Whether the same text elsewhere is the same secret, and not a word or a number that happens to equal it."""
    if value.isdigit():
        return len(value) >= 6 and value not in "01234567890" and len(set(value)) > 2
    return len(value) >= 16 or (len(value) >= 6 and is_mixed(value))
