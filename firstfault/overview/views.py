"""The overview's page, and the list that its figures link to."""

from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext

from attribution.clusters.nightly import last_good_night
from attribution.models import Candidate
from firstfault.models import Watch
from firstfault.overview import charts
from firstfault.overview.listing import MEASURES, FigureFilters, runs_behind
from firstfault.overview.measures import Measure, band_edges
from firstfault.overview.periods import PRESETS
from firstfault.overview.report import MOST_ROWS, WAITING_LIMIT, ClusterRow, OverviewQuery, Report, report
from firstfault.overview.validating import checked
from firstfault.templatetags.display import dollars, duration
from firstfault.templatetags.wording import term
from workspace.access import ProjectRequest, project_page
from workspace.errors import RefusalError
from workspace.paging import page_of

QUEUE_COUNT_LIMIT = 10_000
UNITS = {"cost": charts.in_dollars, "latency": charts.in_seconds}


@project_page()
def overview(request: ProjectRequest) -> HttpResponse:
    project = request.project
    if not project.runs.exists():
        return render(request, "overview/empty.html")
    try:
        found, problem = report(project, **checked(OverviewQuery, request.GET)), None
    except RefusalError as refusal:
        found, problem = report(project), refusal
    queued = project.candidates.filter(state=Candidate.State.QUEUED).values("pk")[:QUEUE_COUNT_LIMIT].count()
    context = {
        "report": found,
        "problem": problem,
        "most_rows": MOST_ROWS,
        "presets": PRESETS,
        "list": reverse("overview-runs", args=[project.slug]),
        "queued": f"{queued:,}{'+' * (queued == QUEUE_COUNT_LIMIT)}",
        "waiting_is_capped": found["waiting"] == WAITING_LIMIT,
        "alarms": project.watches.filter(closed_at=None, decision=Watch.Decision.ROLL_BACK).only("project", "version"),
        "clustered_at": last_good_night(project),
        **_drawn(found),
    }
    return render(request, "overview/overview.html", context)


@project_page()
def runs(request: ProjectRequest) -> HttpResponse:
    try:
        filters = checked(FigureFilters, request.GET)
    except RefusalError as refusal:
        return render(request, "overview/runs.html", {"problem": refusal})
    context = {
        "page": page_of(runs_behind(request.project, filters), request),
        "filters": {
            name.replace("_", " "): _in_words(name, value) for name, value in filters.items() if value is not None
        },
    }
    return render(request, "overview/runs.html", context)


def _drawn(found: Report) -> dict[str, Any]:
    problems = found["problems"]
    return {
        "attention": _with_sparklines(found["attention"]),
        "uncovered": charts.with_widths(found["uncovered"], "runs"),
        "runs_chart": charts.runs_chart(found["over_time"]),
        "rate_chart": charts.rate_chart(found["over_time"]),
        "categories": charts.with_widths(found["categories"], "percent"),
        "breakdowns": [{**part, "rows": charts.with_widths(part["rows"], "percent")} for part in found["breakdowns"]],
        "kinds": charts.with_widths(problems["kinds"], "per_hundred"),
        "codes": charts.with_widths(problems["codes"], "per_hundred"),
        "models": charts.with_widths(problems["models"], "per_hundred"),
        "blockers": charts.with_widths(found["blockers"], "runs"),
        "measures": [_measure("cost", found["cost_usd"], dollars), _measure("latency", found["latency_ms"], duration)],
    }


def _with_sparklines(clusters: list[ClusterRow]) -> list[dict[str, Any]]:
    """All end on the same day, so that they can be compared."""
    today = timezone.localdate()
    until = min(max((row["last_seen"] for row in clusters if row["last_seen"]), default=today), today)
    return [{**row, "spark": charts.sparkline(row["daily"], until)} for row in clusters]


def _measure(topic: str, measure: Measure, exactly: Callable[[float | None], str]) -> dict[str, Any]:
    bands = {gettext("Median"): measure["median"], gettext("95th percentile"): measure["p95"]}
    return {
        **measure,
        "name": topic,
        "mean": exactly(measure["mean"]),
        "total": exactly(measure["total"]) if topic == "cost" else None,
        "marks": [(name, charts.band_name(band, UNITS[topic]), band["query"]) for name, band in bands.items() if band],
        "chart": charts.histogram(measure["bands"], UNITS[topic]),
    }


def _in_words(name: str, value: Any) -> str:
    if name in MEASURES and value.isdecimal():
        at_least, below = band_edges(name, int(value))
        return charts.band_name({"at_least": at_least, "below": below, "runs": 0, "query": ""}, UNITS[name])
    if isinstance(value, bool):
        return gettext("yes") if value else gettext("no")
    if isinstance(value, list):
        return gettext(" or ").join(map(term, value))
    return str(value) or gettext("unknown")
