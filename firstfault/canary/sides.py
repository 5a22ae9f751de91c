"""Which runs are the canary's and which the baseline's, and how each side has done."""

from datetime import timedelta
from typing import Any, TypedDict, cast

from django.db.models import Count, Q, QuerySet

from firstfault.models import CountedRun, Watch

# A version that takes whole families leaves the baseline none of their traffic, so its last week counts too.
LOOK_BACK = timedelta(days=7)
# The indexes are by local day, which can differ from a moment's own by this much.
DAY_MARGIN = timedelta(days=2)
SIDES = ("canary", "baseline")
# Reviews are left out of `failed` and `known`, since reviewers look harder at a new version.
SUBSETS = {
    "runs": Q(),
    "known": ~Q(outcome="unknown"),
    "failed": Q(outcome="failed"),
    "flagged": Q(is_flagged=True),
    "complaints": Q(has_complaint=True),
}


class Side(TypedDict):
    runs: int
    known: int
    failed: int
    flagged: int
    complaints: int


def belongs_to(watch: Watch, side: str, path: str = "") -> Q:
    """`path` leads from the filtered rows to their `CountedRun`."""
    start = watch.starts_at - LOOK_BACK if side == "baseline" and watch.share is None else watch.starts_at
    tests: dict[str, Any] = {
        "version": watch.version if side == "canary" else watch.baseline,
        "day__range": ((start - DAY_MARGIN).date(), (watch.ends_at + DAY_MARGIN).date()),
        "occurred_at__gte": start,
        "occurred_at__lt": watch.ends_at,
    }
    if watch.families:
        tests["family__in"] = watch.families
    return Q(**{f"{path}{name}": value for name, value in tests.items()})


def runs_of(watch: Watch, side: str, subset: str = "runs") -> QuerySet[CountedRun]:
    return watch.project.counted_runs.filter(belongs_to(watch, side), SUBSETS[subset])


def count_side(watch: Watch, side: str) -> Side:
    counts = runs_of(watch, side).aggregate(**{name: Count("pk", filter=test) for name, test in SUBSETS.items()})
    return cast(Side, counts)
