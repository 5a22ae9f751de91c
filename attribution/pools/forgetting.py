"""Removing what candidates and reviews quote of runs whose content goes."""

from collections.abc import Sequence

from attribution.clusters.erasing import forget_members
from attribution.models import Attribution, Candidate, Reason
from ingest.models import StoredRun

REMOVED = "The run's content was removed."


def forget(rows: Sequence[StoredRun]) -> None:
    """Verdicts, steps and categories stay. A run that nobody can read any more leaves the queue."""
    candidates = Candidate.objects.filter(run__in=rows)
    Reason.objects.filter(candidate__in=candidates).update(summary=REMOVED, evidence="")
    forget_members(candidates, REMOVED)
    candidates.exclude(state=Candidate.State.REVIEWED).update(state=Candidate.State.QUIET)
    candidates.update(headline=REMOVED, search_text="", is_suspect=False)
    Attribution.objects.filter(run__in=rows).update(evidence="", note="", secondary_causes=[], consequences=[])
