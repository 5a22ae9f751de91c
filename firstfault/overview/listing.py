"""The runs behind a figure."""

from functools import reduce
from operator import or_
from typing import Any

import msgspec
from django.db.models import Exists, OuterRef, Q, QuerySet
from rest_framework import serializers

from firstfault.models import CountedRun
from firstfault.overview.facts import FIRST_DAY, LAST_DAY
from firstfault.overview.measures import KNOWN, band_edges
from firstfault.overview.topics import BANDS, PROBLEM, REQUEST, TOPICS, UNKNOWN
from ingest.models import Completion, Problem, StoredRun
from workspace.models import Project

LOOKUPS = {
    "since": "day__gte",
    "until": "day__lte",
    "result": "result__in",
    "confirmed": "is_confirmed",
    **{name: name for name in ("version", "family", "model", "category", "blocker")},
}
MEASURES = {"cost": "cost_usd", "latency": "latency_ms"}


class DayField(serializers.DateField):
    def to_internal_value(self, value: Any) -> Any:
        return min(max(super().to_internal_value(value), FIRST_DAY), LAST_DAY)


def _exactly() -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, trim_whitespace=False, help_text="Empty: unknown.")


def _band(topic: str) -> serializers.ChoiceField:
    bands = [str(band) for band in range(len(BANDS[topic]))]
    return serializers.ChoiceField([KNOWN, UNKNOWN, *bands], required=False, help_text="A band of the histogram.")


class FigureFilters(serializers.Serializer[Any]):
    since = DayField(required=False)
    until = DayField(required=False)
    result = serializers.ListField(child=serializers.ChoiceField(CountedRun.Result.choices), required=False)
    confirmed = serializers.BooleanField(required=False, allow_null=True)
    category = _exactly()
    version = _exactly()
    family = _exactly()
    model = _exactly()
    blocker = _exactly()
    cost = _band("cost")
    latency = _band("latency")
    logged = serializers.ChoiceField(
        [PROBLEM, REQUEST], required=False, help_text="Has such a log line, to which the next filters apply."
    )
    kind = _exactly()
    code = _exactly()
    logged_model = _exactly()
    logged_version = _exactly()


def runs_behind(project: Project, filters: dict[str, Any]) -> QuerySet[CountedRun]:
    """`filters` have passed `FigureFilters`."""
    wanted = {lookup: filters[name] for name, lookup in LOOKUPS.items() if filters.get(name) is not None}
    rows = project.counted_runs.filter(**wanted)
    if filters.get("blocker"):
        # The condition of the partial index, which SQLite must see spelled out.
        rows = rows.filter(blocker__gt="")
    for topic in MEASURES.keys() & filters.keys():
        rows = rows.filter(**_in_band(topic, filters[topic]))
    if filters.keys() & {"logged", "kind", "code", "logged_model", "logged_version"}:
        rows = rows.filter(_has_line(filters))
    return for_listing(_on_days_with_any(project, rows, filters))


def for_listing(rows: QuerySet[CountedRun]) -> QuerySet[CountedRun]:
    heavy = (f"run__{name}" for name in StoredRun.HEAVY_FIELDS)
    return rows.select_related("run__project").defer(*heavy).order_by("-day", "-run_id")


def _on_days_with_any(project: Project, rows: QuerySet[CountedRun], filters: dict[str, Any]) -> QuerySet[CountedRun]:
    """The totals say which days have such runs, which saves reading through all the later ones to find an old one."""
    topics = [topic for topic, names in TOPICS.items() if all(isinstance(filters.get(name), str) for name in names)]
    topics = [topic for topic in topics if _has_a_total(topic, filters)]
    if not topics:
        return rows
    longest = max(len(TOPICS[topic]) for topic in topics)
    keys = [
        Q(topic=topic, key=msgspec.json.encode([filters[name] for name in TOPICS[topic]]).decode())
        for topic in topics
        if len(TOPICS[topic]) == longest
    ]
    days = sorted(project.totals.filter(reduce(or_, keys), is_month=False).values_list("day", flat=True))
    return rows.filter(day__range=(days[0], days[-1]), day__in=days) if days else rows.none()


def _has_a_total(topic: str, filters: dict[str, Any]) -> bool:
    if "logged" in TOPICS[topic]:
        return topic.startswith("requests") is (filters["logged"] == REQUEST)
    return filters[topic] not in ("", KNOWN)


def _in_band(topic: str, band: str) -> dict[str, Any]:
    field = MEASURES[topic]
    if band in (KNOWN, UNKNOWN):
        return {f"{field}__isnull": band == UNKNOWN}
    at_least, below = band_edges(topic, int(band))
    return {f"{field}__gte": at_least} | ({f"{field}__lt": below} if below else {})


def _has_line(filters: dict[str, Any]) -> Exists:
    lines: QuerySet[Any] = Completion.objects.all()
    if filters.get("logged") != REQUEST:
        lines = Problem.objects.filter(**{name: filters[name] for name in ("kind", "code") if name in filters})
    for name in ("model", "version"):
        if (value := filters.get(f"logged_{name}")) is not None:
            # A line that names none has its run's.
            inherited = Q(**{name: "", f"run__{name}": value})
            lines = lines.filter(Q(**{name: value}) | inherited if value else inherited)
    return Exists(lines.filter(run=OuterRef("pk")))
