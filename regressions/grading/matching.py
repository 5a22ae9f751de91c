"""Finding a way in which an episode satisfies a matcher, such that one call satisfies one member."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from regressions.cases import Matcher
from regressions.cases.matchers import kind_of
from regressions.grading.episodes import CannotGradeError, Episode

MAX_TRIES = 1_000_000
# How far a member's ways are counted, to try the scarcest first.
WAYS_COUNTED = 50


class Way(NamedTuple):
    # The places of the calls that it uses up, and of everything that it rests on.
    calls: frozenset[int] = frozenset()
    seen: tuple[tuple[int, str], ...] = ()

    def plus(self, other: "Way") -> "Way":
        return Way(self.calls | other.calls, self.seen + other.seen)


def find(matcher: Matcher, episode: Episode) -> Way | None:
    return next(_Search(episode).ways(matcher, range(len(episode.steps) + 1), frozenset()), None)


class _Search:
    def __init__(self, episode: Episode) -> None:
        self.episode = episode
        self.tries = 0

    def ways(self, matcher: Matcher, span: range, taken: frozenset[int]) -> Iterator[Way]:
        kind = kind_of(matcher)
        value = matcher[kind]
        if kind == "not":
            if self._is_absent(value, span):
                yield Way()
        elif kind == "any":
            for member in value:
                yield from self.ways(member, span, taken)
        elif kind == "all":
            counts = [len(list(islice(self.ways(member, span, taken), WAYS_COUNTED))) for member in value]
            scarcest_first = [value[index] for index in sorted(range(len(value)), key=counts.__getitem__)]
            yield from self._all(scarcest_first, span, taken, set())
        elif kind == "sequence":
            yield from self._sequence(value, span, taken, set())
        else:
            yield from self._simple(matcher, span, taken)

    def _simple(self, matcher: Matcher, span: range, taken: frozenset[int]) -> Iterator[Way]:
        uses_call = "tool" in matcher
        for place, note in self.episode.sightings(matcher).items():
            if place in span and not (uses_call and place in taken):
                self.tries += 1
                if self.tries > MAX_TRIES:
                    raise CannotGradeError("A matcher fits the calls in too many ways; give its members `args`.")
                yield Way(frozenset([place] if uses_call else []), ((place, note),))

    def _is_absent(self, matcher: Matcher, span: range) -> bool:
        return next(self.ways(matcher, span, frozenset()), None) is None

    def _all(
        self, members: list[Matcher], span: range, taken: frozenset[int], dead: set[tuple[int, frozenset[int]]]
    ) -> Iterator[Way]:
        if not members:
            yield Way()
            return
        if (len(members), taken) in dead:
            return
        is_dead = True
        for way in self.ways(members[0], span, taken):
            for rest in self._all(members[1:], span, taken | way.calls, dead):
                is_dead = False
                yield way.plus(rest)
        if is_dead:
            dead.add((len(members), taken))

    def _sequence(
        self, members: list[Matcher], span: range, taken: frozenset[int], dead: set[tuple[int, int]]
    ) -> Iterator[Way]:
        """A `not` member speaks of the stretch between its neighbours."""
        leading = next((index for index, member in enumerate(members) if "not" not in member), len(members))
        barred = [member["not"] for member in members[:leading]]
        if leading == len(members):
            if all(self._is_absent(matcher, span) for matcher in barred):
                yield Way()
            return
        if (len(members), span.start) in dead:
            return
        is_dead = True
        for way in self.ways(members[leading], span, taken):
            places = [place for place, _ in way.seen]
            before = range(span.start, min(places, default=span.stop))
            if all(self._is_absent(matcher, before) for matcher in barred):
                # Several members may speak of the final state, which has one place.
                after = range(min(max(places, default=span.start - 1) + 1, len(self.episode.steps)), span.stop)
                for rest in self._sequence(members[leading + 1 :], after, taken, dead):
                    is_dead = False
                    yield way.plus(rest)
        if is_dead:
            dead.add((len(members), span.start))
