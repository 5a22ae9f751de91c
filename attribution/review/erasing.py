"""Removing what reviewing has derived from runs whose content goes."""

from collections.abc import Sequence

from attribution.models import Advice
from attribution.review.studies import forget_readings
from ingest.models import StoredRun


def forget_advice_and_readings(rows: Sequence[StoredRun]) -> None:
    """Call it while the project is locked, so that an answer on its way is dropped. Precedents go with snapshots."""
    Advice.objects.filter(run__in=rows).delete()
    forget_readings(rows)
