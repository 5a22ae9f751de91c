"""Cost and latency. Runs that lack one are left out of its figures, and counted."""

from itertools import accumulate
from typing import TypedDict

from firstfault.overview.topics import BANDS, UNKNOWN
from firstfault.overview.totals import Figure, Totals, figure

KNOWN = "known"
FEWEST_BANDS = 7


class Band(Figure):
    at_least: float
    below: float | None


class Measure(TypedDict):
    known: Figure
    unknown: Figure
    total: float | None
    mean: float | None
    bands: list[Band]
    median: Band | None
    p95: Band | None


def band_edges(topic: str, band: int) -> tuple[float, float | None]:
    edges = BANDS[topic]
    return edges[band], edges[band + 1] if band + 1 < len(edges) else None


def _with_margins(topic: str, first: int, last: int) -> range:
    """Empty bands on both sides of a narrow spread give its histogram a scale."""
    margin = max(0, FEWEST_BANDS - (last - first)) // 2
    return range(max(first - margin, 0), min(last + margin + 1, len(BANDS[topic])))


def measure(totals: Totals, topic: str) -> Measure:
    found = {int(band): sums for (band,), sums in totals.of(topic).items() if band != UNKNOWN}
    bands: list[Band] = []
    for band in _with_margins(topic, min(found), max(found)) if found else ():
        at_least, below = band_edges(topic, band)
        bands.append({**totals.figure(topic, str(band)), "at_least": at_least, "below": below})
    runs, total = sum(sums.runs for sums in found.values()), sum(sums.amount for sums in found.values())
    reached = list(zip(accumulate(band["runs"] for band in bands), bands, strict=True))
    median, p95 = (next((band for count, band in reached if count >= runs * part), None) for part in (0.5, 0.95))
    return {
        "known": figure(totals.period, runs, **{topic: KNOWN}),
        "unknown": totals.figure(topic, UNKNOWN),
        "total": total if runs else None,
        "mean": total / runs if runs else None,
        "bands": bands,
        "median": median,
        "p95": p95,
    }
