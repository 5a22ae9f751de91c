"""What a run has shown of one file: seldom all of it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, count
from operator import ne

from attribution.patterns import deferred

# Stands for a line that never showed. Trajectory text holds no NUL.
UNSEEN = "\0"
MOST_LINES = 50_000
MOST_VIEWS = 12
CONTEXT_ABOVE = 80
CONTEXT_BELOW = 30
HEADER_REACH = 3000
# `cat -n`, `nl`, `grep -n` and the viewers of the common agents.
NUMBERED_LINE = deferred(r"^ {0,8}(\d{1,7})(?:\t|→| \| ?|\| ?|[:-]|$)(.*)", re.MULTILINE)
LINE_NUMBER = deferred(r"^ {0,8}\d{1,7}(?:\t|→| \| ?|\| ?|:|$)", re.MULTILINE)

# Gives the new text, or the same text where it does not apply. The flag says that line numbers are right.
Transform = Callable[[str, bool], str]


@dataclass
class KnownText:
    # Each line in its place, with gaps where none showed.
    placed: str = ""
    complete: bool = False
    # Excerpts from unknown places.
    excerpts: tuple[str, ...] = ()
    # Views are merged only when an edit needs them: most files are just read. 0 marks a view with line numbers.
    views: list[tuple[int, str]] = field(default_factory=list)

    @property
    def whole(self) -> str | None:
        return self.placed if self.complete else None

    def copy(self) -> "KnownText":
        return replace(self, views=list(self.views))

    def see(self, text: str, first_line: int | None) -> None:
        if first_line is None:
            self.excerpts = (text, *self.excerpts[:MOST_VIEWS])
        elif not self.complete:
            self.views = [*self.views[-MOST_VIEWS:], (first_line, text)]

    def changed(self, transform: Transform) -> tuple[str, str, "KnownText"] | None:
        """The text that a change touches, the same text afterwards, and what is then known."""
        self._merge_views()
        if (self.placed or self.complete) and (after := transform(self.placed, True)) != self.placed:
            return self.placed, after, KnownText(after, self.complete)
        for excerpt in () if self.complete else self.excerpts:
            if (after := transform(excerpt, False)) != excerpt:
                return excerpt, after, self.unplaced(after, without=excerpt)
        return None

    def unplaced(self, newest: str, without: str = "") -> "KnownText":
        """After a change at an unknown place, line numbers no longer hold."""
        self._merge_views()
        kept = [text for text in (newest, self.placed, *self.excerpts) if text and text != without]
        return KnownText(excerpts=tuple(kept[:MOST_VIEWS]))

    def _merge_views(self) -> None:
        if not self.views:
            return
        lines = self.placed.split("\n")[:-1]
        for first, text in self.views:
            numbered = (
                enumerate(text.removesuffix("\n").split("\n"), first)
                if first
                else ((int(number), line) for number, line in NUMBERED_LINE.findall(text))
            )
            for number, line in numbered:
                if 0 < number <= MOST_LINES:
                    if number > len(lines):
                        lines += [UNSEEN] * (number - len(lines))
                    lines[number - 1] = line
        self.placed, self.views = "\n".join([*lines, ""]), []


def changed_region(before: str, after: str) -> tuple[str | None, str | None]:
    """Both texts cut down to the lines that differ and the definitions around them. None where those never showed."""
    old, new = before.split("\n"), after.split("\n")
    start, tail = shared_ends(old, new)
    old_part, new_part = old[start : len(old) - tail], new[start : len(new) - tail]
    above = _seen(old[max(0, start - HEADER_REACH) : start][::-1])
    below = _seen(old[len(old) - tail :][:CONTEXT_BELOW])
    near = above[:CONTEXT_ABOVE]
    lead = [*near, *_headers(above[CONTEXT_ABOVE:], [*near, *old_part[:1]])][::-1]
    before, after = (_shown([*lead, *part, *below]) for part in (old_part, new_part))
    unseen = old_part.count(UNSEEN)
    if old_part and unseen == len(old_part):
        return None, _shown(new_part)
    return before, None if new_part.count(UNSEEN) > unseen else after


def shared_length(first: Sequence[str], second: Sequence[str]) -> int:
    """How many lines, or characters, the two start with in common."""
    return next(compress(count(), map(ne, first, second)), min(len(first), len(second)))


def shared_ends(first: list[str], second: list[str]) -> tuple[int, int]:
    """How many lines the two start with in common, and how many of the rest they end with."""
    start = shared_length(first, second)
    return start, shared_length(first[start:][::-1], second[start:][::-1])


def _seen(lines: list[str]) -> list[str]:
    return lines[: lines.index(UNSEEN)] if UNSEEN in lines else lines


def _shown(lines: list[str]) -> str:
    return "\n".join([line for line in lines if UNSEEN not in line])


def _headers(upwards: list[str], inner: list[str]) -> list[str]:
    """The lines further up that open the blocks around `inner`."""
    depth = min((len(line) - len(line.lstrip()) for line in inner if line.strip()), default=0)
    headers = []
    for line in upwards:
        if depth == 0:
            break
        if (code := line.lstrip()) and len(line) - len(code) < depth:
            depth = len(line) - len(code)
            headers.append(line)
    return headers
