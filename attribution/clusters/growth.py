"""Whether a cluster takes a larger share of the traffic than it used to, by more than chance."""

import math
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta

from django.db.models import Q
from django.utils import timezone

from ingest.storage.bulk import update_rows
from workspace.models import Project

RECENT_DAYS = 7
# A sudden rise and a slow one, each against the days before it.
WINDOWS = (2, RECENT_DAYS)
BASELINE_DAYS = 14
LEAST_RUNS = 5
LEAST_GROWTH = 1.5
STANDARD_ERRORS = 3
WRITTEN_AT_ONCE = 1000


def measure_growth(project: Project, only: Sequence[int] | None = None) -> None:
    today = timezone.localdate()
    lively = project.clusters.filter(Q(last_seen__gte=_start(today - timedelta(RECENT_DAYS))) | Q(recent__gt=0))
    lively, changed = lively if only is None else lively.filter(pk__in=only), []
    if not lively.exists():
        return
    traffic = {
        days: (_runs(project, today, days), _runs(project, today - timedelta(days), BASELINE_DAYS)) for days in WINDOWS
    }
    for cluster in lively.only("project", "daily", "recent", "growth").iterator():
        rises = (
            growth(
                _within(cluster.daily, today, days),
                _within(cluster.daily, today - timedelta(days), BASELINE_DAYS),
                *traffic[days],
            )
            for days in WINDOWS
        )
        found = _within(cluster.daily, today, RECENT_DAYS), max(filter(None, rises), default=None)
        if found != (cluster.recent, cluster.growth):
            cluster.recent, cluster.growth = found
            changed.append(cluster)
    for start in range(0, len(changed), WRITTEN_AT_ONCE):
        with project.locked():
            update_rows(changed[start : start + WRITTEN_AT_ONCE], ["recent", "growth"])


def growth(now: int, before: int, traffic_now: int, traffic_before: int) -> float | None:
    if now < LEAST_RUNS or not traffic_now or not traffic_before:
        return None
    # With no change, its runs would fall into the two periods as all runs do.
    share, runs = traffic_now / (traffic_now + traffic_before), now + before
    is_real = now - runs * share >= STANDARD_ERRORS * math.sqrt(runs * share * (1 - share))
    rise = (now / traffic_now) / (max(before, 1) / traffic_before)
    return round(rise, 1) if is_real and rise >= LEAST_GROWTH else None


def series(daily: Mapping[str, int], last: date, days: int) -> list[tuple[date, int]]:
    dates = (last - timedelta(back) for back in reversed(range(days)))
    return [(day, daily.get(day.isoformat(), 0)) for day in dates]


def _within(daily: Mapping[str, int], last: date, days: int) -> int:
    after, until = (last - timedelta(days)).isoformat(), last.isoformat()
    return sum(runs for day, runs in daily.items() if after < day <= until)


def _runs(project: Project, last: date, days: int) -> int:
    end = last + timedelta(1)
    return project.runs.filter(occurred_at__gte=_start(end - timedelta(days)), occurred_at__lt=_start(end)).count()


def _start(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.min))
