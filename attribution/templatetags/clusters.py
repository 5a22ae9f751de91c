"""What templates ask about clusters."""

from datetime import date
from typing import NamedTuple

from django import template
from django.utils import timezone

from attribution.clusters.growth import series
from attribution.clusters.offering import offer_for
from attribution.models.clusters import Cluster

register = template.Library()
register.simple_tag(offer_for)
CHART_HEIGHT = 100
LOWEST_BAR = 6


class Bar(NamedTuple):
    day: date
    runs: int
    top: int
    height: int


@register.filter
def busiest(cluster: Cluster, days: int) -> int:
    return max(runs for _, runs in series(cluster.daily, timezone.localdate(), days))


@register.filter
def bars(cluster: Cluster, days: int) -> list[Bar]:
    counts, most = series(cluster.daily, timezone.localdate(), days), busiest(cluster, days)
    heights = [max(LOWEST_BAR, round(CHART_HEIGHT * runs / most)) if runs else 0 for _, runs in counts]
    return [Bar(day, runs, CHART_HEIGHT - height, height) for (day, runs), height in zip(counts, heights, strict=True)]
