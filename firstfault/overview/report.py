"""Everything that the overview says, for its page and for the API."""

from datetime import date
from typing import Any, TypedDict

from django.utils import timezone
from rest_framework import serializers

from attribution.clusters import trends
from attribution.pools.due import due_runs
from firstfault.overview import periods, rates
from firstfault.overview.counting import uncounted
from firstfault.overview.listing import DayField
from firstfault.overview.measures import Measure, measure
from firstfault.overview.problems import Problems, problems
from firstfault.overview.releases import Release, release
from firstfault.overview.totals import Figure, Totals, results_by_day
from workspace.models import Project

# Counting the runs that are still on their way stops here.
WAITING_LIMIT = 10_000
ROWS_SHOWN, MOST_ROWS = 12, 200


class OverviewQuery(serializers.Serializer[Any]):
    period = serializers.ChoiceField(list(periods.PRESETS), required=False, help_text="Days, up to the latest run.")
    since = DayField(required=False)
    until = DayField(required=False)
    rows = serializers.IntegerField(min_value=1, max_value=MOST_ROWS, required=False, help_text="For each table.")
    before = serializers.CharField(required=False, help_text="The version to compare problem codes with.")
    after = serializers.CharField(required=False, help_text="The version whose problem codes are compared.")


class ClusterRow(TypedDict):
    id: int
    title: str
    category: str
    trend: str
    runs: int
    runs_in_last_week: int
    growth: float | None
    last_seen: date | None
    daily: dict[str, int]


class Blocker(Figure):
    stage: str


class Report(TypedDict):
    since: date
    until: date
    period: str
    waiting: int
    attention: list[ClusterRow]
    uncovered: list[ClusterRow]
    overall: rates.Rate
    over_time: list[rates.Column]
    categories: list[rates.CategoryRate]
    breakdowns: list[rates.Breakdown]
    problems: Problems
    release: Release
    blockers: list[Blocker]
    cost_usd: Measure
    latency_ms: Measure


def report(project: Project, rows: int = ROWS_SHOWN, before: str = "", after: str = "", **days_wanted: Any) -> Report:
    """The arguments have passed `OverviewQuery`."""
    days = results_by_day(project)
    period = periods.choose({day: sum(results.values()) for day, results in days.items()}, **days_wanted)
    totals = Totals(project, period)
    return {
        "since": period.since,
        "until": period.until,
        "period": period.preset,
        "waiting": waiting_runs(project),
        "attention": [_row(cluster) for cluster in trends.needing_attention(project)],
        "uncovered": [_row(cluster) for cluster in trends.largest_uncovered(project)],
        "overall": rates.overall(totals),
        "over_time": rates.over_time(period, days),
        "categories": rates.by_category(totals),
        "breakdowns": [rates.breakdown(totals, topic, rows) for topic in ("family", "version", "model")],
        "problems": problems(totals, rows),
        "release": release(project, totals, rows, before, after),
        "blockers": [{**totals.figure("blocker", *key), "stage": key[0]} for key in totals.largest("blocker")],
        "cost_usd": measure(totals, "cost"),
        "latency_ms": measure(totals, "latency"),
    }


def waiting_runs(project: Project) -> int:
    """Those that are still to be screened or counted, up to `WAITING_LIMIT`."""
    found = sum(runs.values("pk")[:WAITING_LIMIT].count() for runs in (due_runs(project), uncounted(project)))
    return min(found, WAITING_LIMIT)


def _row(cluster: Any) -> ClusterRow:
    """A cluster as `trends` annotates it."""
    return {
        "id": cluster.pk,
        "title": str(cluster),
        "category": cluster.category,
        "trend": cluster.trend,
        "runs": cluster.size,
        "runs_in_last_week": cluster.recent,
        "growth": cluster.growth,
        "last_seen": timezone.localdate(cluster.last_seen) if cluster.last_seen else None,
        "daily": cluster.daily,
    }
