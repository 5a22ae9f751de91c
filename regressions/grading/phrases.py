"""Whether a text says one of some phrases, and means it, in English or Chinese."""

import re
from collections.abc import Iterable

# A phrase's own "can't" finds "cannot" too.
SPELLINGS = {"’": "'", "can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not", "*": "", "`": ""}
# What stands before a phrase in its clause, and takes it back: "no errors", "if it fails".
UNMEANT = re.compile(
    r"(?:\b(?:no|without|zero|nothing|none|free of)(?: (?!and |but |so |because |since |as |due )[\w-]+){0,3}"
    r"|\b(?:not|never)(?: (?:an?|any|be|been|yet|have|get|see|hit|find|encounter))*) $"
    r"|\b(?:if|unless|in case)\b[^,.;:!?—]*$"
    r"|(?:没有?|无需?|未|不[再会是用]?)(?:任何|出现|发生|再|能)*$|(?:如果|假如|万一|如有|如遇|若)[^，。；！？]*$"
)
LOOK_BACK = 60
# A text that denies a phrase this often is not read further for it.
MOST_PLACES = 1000


def says_one_of(text: str, phrases: Iterable[str]) -> bool:
    text = _plain(text)
    return any(_says(text, _plain(phrase)) for phrase in phrases)


def _plain(text: str) -> str:
    text = text.lower()
    for written, read in SPELLINGS.items():
        text = text.replace(written, read)
    return " ".join(text.split())


def _says(text: str, phrase: str) -> bool:
    """A word may go on, so that "fail" finds "failed". A number may not."""
    opening = r"(?<![a-z0-9])" if phrase[:1].isascii() and phrase[:1].isalnum() else ""
    closing = r"(?!\d)" if phrase[-1:].isdigit() else ""
    places = zip(range(MOST_PLACES), re.finditer(opening + re.escape(phrase) + closing, text), strict=False)
    starts = (found.start() for _, found in places if phrase)
    return any(not UNMEANT.search(text[max(0, start - LOOK_BACK) : start]) for start in starts)
