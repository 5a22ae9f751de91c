"""Scoring a locator against a project's confirmed first errors."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import msgspec

from attribution.advisor.chat import Chat
from attribution.advisor.config import Config
from attribution.endpoints import BusyError, EndpointError
from attribution.intervals import wilson
from attribution.models import Attribution
from attribution.review import advising
from attribution.review.studies import READABLE
from attribution.review.viewing import Viewing, as_reviewed
from workspace.models import Project

TOP = 3
RETRIES = 4
# For a 95% interval.
Z = 1.96


class Guess(msgspec.Struct):
    step: int
    category: str | None = None


class LocatorError(Exception):
    """No answer for this run. It counts as a miss."""


# Best first. None at all is an abstention.
Locator = Callable[[Viewing], Sequence[Guess]]


class Trial(NamedTuple):
    label: Attribution
    guesses: Sequence[Guess]
    error: str | None = None


@dataclass
class Score:
    labels: int = 0
    first: int = 0
    first_with_category: int = 0
    top_three: int = 0
    abstained: int = 0
    errors: int = 0
    # Labels whose reviewer had the built-in suggestion in view, which favours it.
    anchored: int = 0

    def add(self, trial: Trial) -> None:
        label, steps = trial.label, [guess.step for guess in trial.guesses[:TOP]]
        self.labels += 1
        self.first += steps[:1] == [label.step]
        self.first_with_category += list(trial.guesses[:1]) == [Guess(label.step or 0, label.category)]
        self.top_three += label.step in steps
        self.abstained += not steps and trial.error is None
        self.errors += trial.error is not None
        self.anchored += label.suggested_step is not None


def trials(project: Project, locate: Locator, limit: int | None = None) -> Iterator[Trial]:
    """Newest first, each on the run as it was reviewed. A run whose content is not kept cannot be located."""
    labels = project.attributions.filter(Attribution.CONFIRMED, run__content__in=READABLE, snapshot__isnull=False)
    for label_id in list(labels.values_list("pk", flat=True)[:limit]):
        for label in labels.filter(pk=label_id).select_related("run__project", "snapshot"):
            try:
                yield Trial(label, locate(as_reviewed(label.run, label)))
            except LocatorError as error:
                yield Trial(label, [], str(error))


def built_in(seen: Viewing) -> list[Guess]:
    return [Guess(found.step, found.category) for found in seen.reading.screening.suggestions]


def with_precedents(seen: Viewing) -> list[Guess]:
    return [Guess(found.step, found.category) for found in seen.ranking.suggestions]


def by_model(config: Config, chat: Chat, seen: Viewing) -> list[Guess]:
    """Under the same switch, budget and cache as the background work."""
    tries = count()
    while True:
        try:
            opinion = advising.consult(seen.row, seen.run, config, chat)
        except EndpointError as error:
            if not isinstance(error, BusyError) or (tried := next(tries)) == RETRIES:
                raise LocatorError(f"the model {error}") from error
            time.sleep(error.wait(tried))
            continue
        if opinion.verdict in ("void", "malformed"):
            raise LocatorError(f"the model's answer was {opinion.verdict}")
        return [Guess(opinion.step, opinion.category)] if opinion.step else []


def interval(hits: int, total: int) -> tuple[float, float]:
    return max(0.0, wilson(hits, total, -Z)), min(1.0, wilson(hits, total, Z))
