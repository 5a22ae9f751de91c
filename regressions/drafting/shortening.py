"""Shortening text for a title or a note."""

import re

# Half of an address or a phone number would not be recognised, and so not be replaced, at export.
CUT_WORD = re.compile(r"(?:[\d+(][\d ()+.-]*)?[\w@.+-]*$", re.ASCII)


def shortened(text: str, length: int) -> str:
    words = " ".join(text[: length * 4].split())
    return words if len(words) <= length else f"{CUT_WORD.sub('', words[: length - 1], count=1).rstrip()}…"
