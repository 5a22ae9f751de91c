"""Reading the totals of a period as figures, each with the filter that lists its runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from functools import reduce
from operator import or_
from typing import Any, NamedTuple, TypedDict
from urllib.parse import urlencode

import msgspec
from django.db.models import Q, Sum

from firstfault.models import Total
from firstfault.overview.periods import DAY, Period
from firstfault.overview.topics import TOPICS, Key
from workspace.models import Project


class Figure(TypedDict):
    """A number of runs, and the query string for which the overview's run list gives exactly those."""

    runs: int
    query: str


class Sums(NamedTuple):
    runs: int = 0
    amount: float = 0


def figure(period: Period, runs: int, **filters: Any) -> Figure:
    query = f"since={period.since}&until={period.until}&{urlencode(filters, doseq=True)}"
    return {"runs": runs, "query": query.removesuffix("&")}


def per_hundred(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None


class Totals:
    def __init__(self, project: Project, period: Period) -> None:
        self.period = period
        self._topics: dict[str, dict[Key, Sums]] = defaultdict(dict)
        # Each alternative names all the columns of the index, or SQLite would not use it.
        spans = (Q(project=project, topic__in=list(TOPICS), **span) for span in _spans(period))
        rows = Total.objects.filter(reduce(or_, spans))
        for topic, key, runs, amount in rows.values_list("topic", "key").annotate(Sum("runs"), Sum("amount")):
            self._topics[topic][tuple(msgspec.json.decode(key))] = Sums(int(runs), amount)

    def of(self, topic: str) -> dict[Key, Sums]:
        return self._topics[topic]

    def sums(self, topic: str, *key: Any) -> Sums:
        return self._topics[topic].get(key, Sums())

    def figure(self, topic: str, *key: Any) -> Figure:
        return figure(self.period, self.sums(topic, *key).runs, **dict(zip(TOPICS[topic], key, strict=True)))

    def largest(self, topic: str) -> list[Key]:
        found = self._topics[topic]
        return sorted(found, key=lambda key: (-found[key].amount, -found[key].runs, key))


def results_by_day(project: Project) -> dict[date, dict[str, int]]:
    days: dict[date, dict[str, int]] = defaultdict(dict)
    for day, key, runs in project.totals.filter(topic="result", is_month=False).values_list("day", "key", "runs"):
        days[day][msgspec.json.decode(key)[0]] = runs
    return days


def runs_by_version(project: Project) -> Counter[str]:
    """Over all time."""
    versions: Counter[str] = Counter()
    for key, runs in project.totals.filter(topic="version", is_month=True).values_list("key", "runs"):
        versions[msgspec.json.decode(key)[0]] += runs
    return versions


def _spans(period: Period) -> Iterable[dict[str, Any]]:
    """Whole months, and the days at either end, so that a long period reads few more rows than a short one."""
    start = period.since if period.since.day == 1 else (period.since.replace(day=28) + 4 * DAY).replace(day=1)
    end = (period.until + DAY).replace(day=1)
    if start >= end:
        yield {"is_month": False, "day__range": (period.since, period.until)}
        return
    yield {"is_month": False, "day__range": (period.since, start - DAY)}
    yield {"is_month": True, "day__range": (start, end - DAY)}
    yield {"is_month": False, "day__range": (end, period.until)}
