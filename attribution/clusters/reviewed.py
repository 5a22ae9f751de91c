"""Letting reviews correct signatures: a confirmed first error counts for more than any finding."""

import logging

from django.db.models import Exists, F, OuterRef, QuerySet

from attribution.clusters import membership
from attribution.models import Attribution, Candidate
from attribution.review import viewing
from ingest.models import StoredRun
from workspace.models import Project

logger = logging.getLogger(__name__)


def unheard_reviews(project: Project) -> QuerySet[Attribution]:
    """The job reads the run of each of these."""
    current = project.attributions.filter(is_current=True)
    return current.exclude(run__candidate__signed_review=F("pk")).exclude(run__content__in=StoredRun.ERASED)


def follow_reviews(project: Project) -> None:
    current, unheard = project.attributions.filter(is_current=True), unheard_reviews(project)
    undone = project.candidates.filter(~Exists(current.filter(run=OuterRef("pk"))), signed_review__isnull=False)
    for run_id in {*unheard.values_list("run", flat=True), *undone.values_list("pk", flat=True)}:
        _follow(project, project.runs.get(pk=run_id), current.filter(run=run_id).first())


def _follow(project: Project, row: StoredRun, review: Attribution | None) -> None:
    new = Candidate(signed_review=review.pk if review else None)
    if not (review and review.verdict == Attribution.Verdict.NOT_A_FAILURE):
        confirmed = review if review and review.is_confirmed else None
        try:
            seen = viewing.as_reviewed(row, confirmed) if confirmed else viewing.view(row)
            if seen.examination.is_suspect or (review and review.step):
                membership.sign(new, seen.run, seen.reading.screening, seen.examination, confirmed)
        except Exception as error:
            # One run that cannot be read must not cost the others their night.
            logger.error("Run %s could not be read for clustering: %s", row.pk, type(error).__name__)
            return
    with project.locked():
        unchanged = project.candidates.filter(pk=row.pk, run__revision=row.revision)
        if old := unchanged.first():
            membership.keep_place(old, new)
            membership.mark_changed([old.cluster_id])
            membership.mark_copies_changed([old.pk])
            unchanged.update(**{name: new.serializable_value(name) for name in membership.FIELDS})
