"""Edits given as the new lines with a little context, and `... existing code ...` for the rest."""

import re

from attribution.actions.known_text import shared_length
from attribution.patterns import deferred

ELISION = deferred(r"^[^\w\n]{0,40}\.\.\. ?(?:existing|rest of|unchanged)[^\n]*\n?", re.MULTILINE)
MOST_PARTS = 20
# A part replaces at most this many lines more than it has.
REACH = 30


def filled_in(sketch: str, text: str, _: bool) -> str:
    """The text with each part of the sketch put where its first and last lines say."""
    lines = text.split("\n")
    for part in ELISION.split(sketch)[:MOST_PARTS]:
        new = part.strip("\n").split("\n")
        start = lines.index(new[0]) if new[0] and lines.count(new[0]) == 1 else None
        if start is not None and new[-1] in (below := lines[start + 1 : start + len(new) + REACH]):
            # Of several lines such as `}`, the one that keeps the part's length best.
            ends = (place for place, line in enumerate(below, start=2) if line == new[-1])
            lines[start : start + min(ends, key=lambda length: abs(length - len(new)))] = new
        elif start is not None:
            lines[start : start + shared_length(lines[start:], new)] = new
        elif new[-1] and lines.count(new[-1]) == 1:
            end = lines.index(new[-1]) + 1
            lines[end - shared_length(lines[:end][::-1], new[::-1]) : end] = new
    return "\n".join(lines)
