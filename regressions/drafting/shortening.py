"""Taking parts of a text. Part of an address or a number would not be recognised, and so not replaced, at export."""

import re

CUT_WORD = re.compile(r"(?:[\d+(][\d ()+.-]*)?[\w@.+-]*$", re.ASCII)
MADE_OF_PARTS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w.-]+|(?<![\d-])\d[\d-]*(?:[ ()]+\d[\d-]*)+", re.ASCII)


def shortened(text: str, length: int) -> str:
    words = " ".join(text[: length * 4].split())
    return words if len(words) <= length else f"{CUT_WORD.sub('', words[: length - 1], count=1).rstrip()}…"


def safe_to_split(text: str, length: int) -> str:
    """The start of the text, without addresses and without numbers that are written in groups."""
    return MADE_OF_PARTS.sub(" ", shortened(text, length))


def ending(text: str, length: int) -> str:
    """The end of the text, reaching back to the start of an address or a number that it would cut."""
    start = max(len(text) - length, 0)
    cut = (found.start() for found in MADE_OF_PARTS.finditer(text, max(start - length, 0)) if found.end() > start)
    return text[min(start, next(cut, start)) :]
