"""Replacing text as an agent's command asked. Its patterns are untrusted, so they run on RE2, in linear time."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from attribution.patterns import deferred

LONGEST_TEXT = 400_000
SPECIAL = deferred(r"\\[A-Za-z\d]|(?<!\\)[][.*+?(){}|^$]")
# Text that every match holds. Looking for it first spares most lines the far slower search.
LITERAL_LEAD = deferred(r"\^?(?:\\s[*+]|\\b|\.\*| \*)?((?:(?:[\w =,:;'\"<>/@#!%&~-]|\\[^\w\s])(?![*?{]))+)")
ESCAPED = deferred(r"\\(.)", re.DOTALL)
REFERENCE = deferred(r"\\g<(\d)>|\\(.)", re.DOTALL)
CONTROLS = {"n": "\n", "t": "\t"}


class Substitution(NamedTuple):
    """In Python's spelling."""

    pattern: str
    template: str
    # 0 for every match.
    limit: int = 0

    def apply(self, text: str) -> str:
        if not SPECIAL.search(self.pattern):
            old = ESCAPED.sub(r"\1", self.pattern)
            return replaced(text, old, self._filled([old]), self.limit or -1) if old in text else text
        pieces, end, room = [], 0, LONGEST_TEXT
        for number, found in enumerate(regex.finditer(text) if (regex := compiled(self.pattern)) else (), start=1):
            pieces += [text[end : found.start()], self._filled([found.group(), *found.groups("")])]
            end, room = found.end(), room - len(pieces[-1])
            if room < 0:
                return text
            if number == self.limit:
                break
        return "".join([*pieces, text[end:]])

    def stated(self) -> tuple[str, str]:
        """Before and after, as far as the expression itself shows them."""
        pattern = re.sub(r"^(?:\(\?\w+\))?\^?|(?<!\\)\$$", "", self.pattern)
        pattern = pattern.removeprefix(".*").removesuffix(r"\n").removesuffix(".*") if not self.template else pattern
        groups = [_plain(group) for group in re.findall(r"(?<!\\)\(((?:[^()\\]|\\.){0,500})\)", pattern)]
        old = _plain(pattern)
        return old, self._filled([old, *groups])

    def _filled(self, groups: list[str]) -> str:
        def fill(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            if name in "0123456789":
                return groups[int(name)] if int(name) < len(groups) else ""
            return CONTROLS.get(name, name)

        is_huge = self.template.count("\\") * len(groups[0]) > 10 * LONGEST_TEXT
        return groups[0] if is_huge else REFERENCE.sub(fill, self.template)


def replaced(text: str, old: str, new: str, count: int) -> str:
    """`str.replace`, except that it will not grow a text without bound."""
    growth = (len(new) - len(old)) * (text.count(old) if count < 0 else count)
    return text.replace(old, new, count) if old and len(text) + growth <= 2 * LONGEST_TEXT else text


def matching(pattern: str, lines: list[str], among: Iterable[int]) -> list[int]:
    if not SPECIAL.search(pattern):
        literal = ESCAPED.sub(r"\1", pattern)
        return [place for place in among if literal in lines[place]]
    regex = compiled(pattern)
    lead = ESCAPED.sub(r"\1", found[1]) if "|" not in pattern and (found := LITERAL_LEAD.match(pattern)) else ""
    return [place for place in among if lead in lines[place] and regex.search(lines[place])] if regex else []


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Any:
    """None for a pattern that RE2 does not take, such as one that looks ahead."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error:
        return None


def _plain(pattern: str) -> str:
    pattern = re.sub(r"\\s[*+]?", " ", re.sub(r"(?<!\\)[()]|\\b", "", pattern))
    return ESCAPED.sub(lambda found: CONTROLS.get(found[1], found[1]), pattern)
