"""The days that the overview covers."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

from django.utils import timezone
from django.utils.translation import gettext

from workspace.errors import RefusalError

PRESETS = {"7": "7 days", "30": "30 days", "90": "90 days", "all": "All time"}
DEFAULT_PRESET = "30"
# With fewer runs than this in the default period, and more outside it, the overview opens on all time.
FEW_RUNS = 100
DAY = timedelta(days=1)


class Period(NamedTuple):
    """Both days are part of it."""

    since: date
    until: date
    preset: str = ""

    @property
    def days(self) -> int:
        return (self.until - self.since).days + 1


def choose(
    runs_by_day: Mapping[date, int], period: str = "", since: date | None = None, until: date | None = None
) -> Period:
    """A preset ends on the latest day that has runs, so old data still shows. A sender's fast clock cannot move it."""
    today = timezone.localdate()
    first, last = min(runs_by_day, default=today), max(runs_by_day, default=today)
    if since or until:
        if since and until and since > until:
            raise RefusalError(
                gettext("The period ends on {until}, before it starts on {since}.").format(until=until, since=since)
            )
        return Period(since or min(first, until or first), until or max(last, since or last))
    if period == "all":
        return Period(first, last, period)
    end = max((day for day in runs_by_day if day <= today + DAY), default=last)
    preset = period or DEFAULT_PRESET
    chosen = Period(end - (int(preset) - 1) * DAY, end, preset)
    inside = sum(runs for day, runs in runs_by_day.items() if chosen.since <= day <= end)
    if not period and inside < min(FEW_RUNS, sum(runs_by_day.values())):
        return Period(first, last, "all")
    return chosen
