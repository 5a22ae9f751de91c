"""Keeping patterns cheap: they are compiled at first use, and run only on text that holds a cue."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, AnyStr, cast

import re2

FEWEST_FOR_ONE_PASS = 12


class _Deferred:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        # Once kept on the instance, the method is found without coming here.
        found = self.__dict__[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found


def deferred(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _Deferred(source, flags))


def cues_in(text: str, cues: tuple[str, ...]) -> tuple[str, ...]:
    """The lower-case cues that the text holds, in either case."""
    if len(cues) < FEWEST_FOR_ONE_PASS:
        return tuple(filter(text.lower().__contains__, cues))
    found = _finder(cues)(text.encode(errors="replace"))
    return tuple(map(cues.__getitem__, found)) if found else ()


def has_cue(text: str, cues: tuple[str, ...]) -> bool:
    return _finder(cues)(text.encode(errors="replace")) is not None


@lru_cache(maxsize=256)
def _finder(cues: tuple[str, ...]) -> Callable[[bytes], list[int] | None]:
    finder = re2.Set.SearchSet()
    for cue in cues:
        finder.Add(f"(?i){re2.escape(cue)}")
    finder.Compile()
    return cast("Callable[[bytes], list[int] | None]", finder.Match)
