"""Looking back from a step, at a cost that does not grow with the run."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Protocol, TypeVar

LOOK_BACK = 40


class AtStep(Protocol):
    @property
    def step(self) -> int: ...


T = TypeVar("T", bound=AtStep)


def recent(events: Sequence[T], until: int, after: int = 0) -> list[T]:
    """The latest events with `after < step <= until`, oldest first."""
    end = bisect_right(events, until, key=_step)
    return list(events[max(end - LOOK_BACK, bisect_right(events, after, key=_step)) : end])


def _step(event: AtStep) -> int:
    return event.step
