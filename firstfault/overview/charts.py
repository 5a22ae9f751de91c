"""Where the charts' marks go. Places are percentages of the plot, so that it stretches and its text does not."""

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple

from django.utils.formats import date_format
from django.utils.translation import gettext

from attribution.clusters.growth import series
from firstfault.models import CountedRun
from firstfault.overview.measures import Band
from firstfault.overview.rates import Column

STACK = ("failed", "suspect", "unknown", "succeeded")
RESULT_NAMES = dict(CountedRun.Result.choices)
GAP = 0.16
# So that a single failure among thousands of runs can still be seen and clicked.
THINNEST = 1.2
MOST_LABELS = 6
SPARK_DAYS = 21


class Mark(NamedTuple):
    x: str
    y: str
    # A line ends at these.
    width: str = ""
    height: str = ""
    text: str = ""
    query: str = ""
    kind: str = ""


class Chart(NamedTuple):
    grid: list[Mark]
    labels: list[Mark]
    bars: Sequence[Mark] = ()
    lines: Sequence[Mark] = ()
    dots: Sequence[Mark] = ()


def runs_chart(columns: Sequence[Column]) -> Chart:
    stacks: list[Any] = list(columns)
    top = _round_up(max(sum(column[result]["runs"] for result in STACK) for column in stacks), at_least=2)
    bars = []
    for place, column in enumerate(stacks):
        base = 0.0
        for result in STACK:
            if runs := column[result]["runs"]:
                height = max(100 * runs / top, THINNEST)
                text = f"{_days(column)}: {runs:,} {gettext(str(RESULT_NAMES[result])).lower()}"
                bar = _bar(place, len(columns), base, height)
                bars.append(bar._replace(text=text, query=column[result]["query"], kind=result))
                base += height
    return Chart(_grid(top, _short), _day_labels(columns), bars)


def rate_chart(columns: Sequence[Column]) -> Chart:
    """A day with no known result is a gap in the line, not a zero."""
    top = min(_round_up(max(column["percent"] or 0 for column in columns), at_least=0.2), 100)
    dots: list[Mark | None] = []
    for place, column in enumerate(columns):
        if (percent := column["percent"]) is None:
            dots.append(None)
            continue
        failed = column["failed"]
        text = gettext("{days}: {percent:.1f}%, {failed:,} of {known:,}").format(
            days=_days(column),
            percent=percent,
            failed=failed["runs"],
            known=failed["runs"] + column["succeeded"]["runs"],
        )
        x, y = 100 * (place + 0.5) / len(columns), 100 - 100 * percent / top
        dots.append(Mark(_at(x), _at(y), text=text, query=failed["query"]))
    lines = [Mark(one.x, one.y, other.x, other.y) for one, other in pairwise(dots) if one and other]
    grid = _grid(top, lambda value: f"{value:g}%")
    return Chart(grid, _day_labels(columns), lines=lines, dots=[dot for dot in dots if dot])


def histogram(bands: Sequence[Band], unit: Callable[[float], str]) -> Chart:
    top = _round_up(max((band["runs"] for band in bands), default=0), at_least=2)
    bars = [
        _bar(place, len(bands), 0, max(100 * band["runs"] / top, THINNEST))._replace(
            text=f"{band_name(band, unit)}: {band['runs']:,}", query=band["query"], kind="measure"
        )
        for place, band in enumerate(bands)
        if band["runs"]
    ]
    labels = [
        Mark(_at(100 * place / len(bands)), "100%", text=unit(bands[place]["at_least"]))
        for place in _spaced(len(bands))
    ]
    return Chart(_grid(top, _short), labels, bars)


def sparkline(daily: dict[str, int], until: date) -> list[Mark]:
    counts = [runs for _, runs in series(daily, until, SPARK_DAYS)]
    return [_bar(place, SPARK_DAYS, 0, max(100 * runs / max(counts), 8)) for place, runs in enumerate(counts) if runs]


def with_widths(rows: Iterable[Any], value: str) -> list[dict[str, Any]]:
    """Each row with the `width` of its bar, on a scale that the largest fills."""
    rows = list(rows)
    top = max((row[value] or 0 for row in rows), default=0)
    return [{**row, "width": _at(max(100 * row[value] / top, 2) if row[value] else 0)} for row in rows]


def band_name(band: Band, unit: Callable[[float], str]) -> str:
    low = unit(band["at_least"])
    if band["below"] is None:
        return gettext("{low} or more").format(low=low)
    high = unit(band["below"])
    return (
        gettext("{low} to {high}").format(low=low, high=high)
        if band["at_least"]
        else gettext("under {high}").format(high=high)
    )


def in_dollars(amount: float) -> str:
    return f"${amount:.2f}" if 0.01 <= amount < 1 else f"${amount:g}"


def in_seconds(milliseconds: float) -> str:
    return f"{milliseconds / 1000:g} s"


def _at(percent: float) -> str:
    return f"{percent:.2f}%"


def _bar(place: int, places: int, base: float, height: float) -> Mark:
    width = 100 / places
    return Mark(_at(width * (place + GAP / 2)), _at(100 - base - height), _at(width * (1 - GAP)), _at(height))


def _round_up(value: float, at_least: float) -> float:
    """To a number whose half is round too."""
    value = max(value, at_least)
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 4, 6, 8, 10) if step * power >= value)


def _short(number: float) -> str:
    return f"{number / 1e6:g}M" if number >= 1e6 else f"{number / 1e3:g}k" if number >= 1e3 else f"{number:g}"


def _grid(top: float, words: Callable[[float], str]) -> list[Mark]:
    return [Mark("0", _at(100 - 100 * part), text=words(top * part)) for part in (0, 0.5, 1)]


def _spaced(places: int) -> range:
    return range(0, places, math.ceil(places / MOST_LABELS) or 1)


def _day_labels(columns: Sequence[Column]) -> list[Mark]:
    # Translators: formats of Django's `date` filter.
    shape = gettext("M Y") if (columns[-1]["until"] - columns[0]["since"]).days > 365 else gettext("M d")
    return [
        Mark(_at(100 * (place + 0.5) / len(columns)), "100%", text=date_format(columns[place]["since"], shape))
        for place in _spaced(len(columns))
    ]


def _days(column: Column) -> str:
    low, high = column["since"], column["until"]
    return str(low) if low == high else gettext("{low} to {high}").format(low=low, high=high)
