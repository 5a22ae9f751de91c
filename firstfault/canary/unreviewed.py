"""A reviewer who moves a run's first error gives it a type that no unreviewed run of the same failure would get."""

from collections.abc import Iterable
from functools import lru_cache

from attribution.clusters import membership
from attribution.models import Candidate
from attribution.review import viewing
from ingest.models import StoredRun
from workspace.models import Project

# Each evaluation asks for the same few runs, and reading one means screening it.
REMEMBERED = 2000


def unreviewed_twins(project: Project, run_ids: Iterable[int]) -> dict[int, Candidate]:
    """For those whose type follows a review, a candidate with the type that screening alone gives.

    Its key is minus the run's, so that it can be recognised beside the run.
    """
    rows = project.runs.filter(pk__in=run_ids, candidate__signed_review__isnull=False)
    return {row.pk: _twin(row, (row.received_at, row.revision, row.screened_epoch)) for row in rows}


@lru_cache(REMEMBERED)
def _twin(row: StoredRun, state: tuple[object, ...]) -> Candidate:
    """Rows compare by their key alone, so `state` holds whatever else makes a twin stale."""
    seen, twin = viewing.view(row), Candidate(pk=-row.pk)
    membership.sign(twin, seen.run, seen.reading.screening, seen.examination)
    return twin
