"""Failure rates: failed runs over the runs whose result is known."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import date
from typing import Any, TypedDict

from firstfault.models import CountedRun
from firstfault.overview.periods import DAY, Period
from firstfault.overview.totals import Figure, Totals, figure, per_hundred

KNOWN = ("failed", "succeeded")
NOT_KNOWN = ("suspect", "unknown")
MOST_COLUMNS = 45


class Rate(TypedDict):
    name: str
    percent: float | None
    all: Figure
    failed: Figure
    known: Figure
    not_known: Figure


class Column(TypedDict):
    since: date
    until: date
    percent: float | None
    failed: Figure
    succeeded: Figure
    suspect: Figure
    unknown: Figure


class CategoryRate(TypedDict):
    name: str
    percent: float | None
    failed: Figure
    confirmed: Figure
    suspect: Figure


class Breakdown(TypedDict):
    by: str
    rows: list[Rate]
    rows_left_out: int


def overall(totals: Totals) -> Rate:
    return _rate(totals.period, "", {result: sums.runs for (result,), sums in totals.of("result").items()})


def breakdown(totals: Totals, topic: str, limit: int) -> Breakdown:
    """Those with the most failures, and then the busiest."""
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for (name, result), sums in totals.of(topic).items():
        groups[name][result] = sums.runs
    names = sorted(groups, key=lambda name: (-groups[name]["failed"], -groups[name].total(), name))[:limit]
    rows = [_rate(totals.period, name, groups[name], **{topic: name}) for name in names]
    return {"by": topic, "rows": rows, "rows_left_out": len(groups) - len(rows)}


def by_category(totals: Totals) -> list[CategoryRate]:
    """Each over all the runs with a known result, so that the rates add up to the overall one."""
    known = sum(totals.sums("result", result).runs for result in KNOWN)
    rows: list[CategoryRate] = []
    for name in {key[0] for key in totals.of("category")}:
        failed = sum(totals.sums("category", name, "failed", confirmed).runs for confirmed in (True, False))
        rows.append(
            {
                "name": name,
                "percent": per_hundred(failed, known),
                "failed": figure(totals.period, failed, category=name, result="failed"),
                "confirmed": totals.figure("category", name, "failed", True),
                "suspect": totals.figure("category", name, "suspect", False),
            }
        )
    return sorted(rows, key=lambda row: (-row["failed"]["runs"], -row["suspect"]["runs"], row["name"]))


def over_time(period: Period, days: Mapping[date, Mapping[str, int]]) -> list[Column]:
    """A column a day, or one for as many weeks as it takes to fit."""
    width = 1 if period.days <= MOST_COLUMNS else 7 * -(-period.days // (7 * MOST_COLUMNS))
    counts: list[Counter[str]] = [Counter() for _ in range(0, period.days, width)]
    for day, results in days.items():
        if period.since <= day <= period.until:
            counts[(day - period.since).days // width].update(results)
    columns: list[Column] = []
    for place, count in enumerate(counts):
        since = period.since + place * width * DAY
        span = Period(since, min(since + (width - 1) * DAY, period.until))
        parts = {result: figure(span, count[result], result=result) for result in CountedRun.Result.values}
        columns.append(
            {
                "since": span.since,
                "until": span.until,
                "percent": per_hundred(count["failed"], count["failed"] + count["succeeded"]),
                "failed": parts["failed"],
                "succeeded": parts["succeeded"],
                "suspect": parts["suspect"],
                "unknown": parts["unknown"],
            }
        )
    return columns


def _rate(period: Period, name: str, counts: Mapping[str, int], **filters: Any) -> Rate:
    def among(*results: str) -> Figure:
        return figure(period, sum(counts.get(result, 0) for result in results), result=results, **filters)

    failed, known = among("failed"), among(*KNOWN)
    return {
        "name": name,
        "percent": per_hundred(failed["runs"], known["runs"]),
        "all": figure(period, sum(counts.values()), **filters),
        "failed": failed,
        "known": known,
        "not_known": among(*NOT_KNOWN),
    }
