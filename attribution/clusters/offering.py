"""Offering one member's confirmed attribution to the others. Nothing is recorded until a reviewer confirms it."""

from collections import Counter
from typing import NamedTuple

from django.db.models import QuerySet

from attribution.models import Attribution, Candidate

CONSIDERED = 20


class Offer(NamedTuple):
    attribution: Attribution
    # The matching step of the run that it is offered to, where there is one.
    step: int | None
    # How many of the cluster's latest confirmed attributions have this category, out of how many.
    agreeing: int
    reviewed: int


def confirmed_in(project_id: int, *cluster_ids: int) -> QuerySet[Attribution]:
    """Latest first."""
    confirmed = Attribution.objects.filter(Attribution.CONFIRMED, project=project_id)
    return confirmed.filter(run__candidate__cluster__in=cluster_ids).select_related("run__candidate", "reviewer")


def offer_for(candidate: Candidate) -> Offer | None:
    if not candidate.cluster_id or candidate.state == Candidate.State.REVIEWED:
        return None
    original = candidate.duplicate_of
    if original and original.cluster_id and original.cluster_id != candidate.cluster_id:
        # A review has moved it, so only the step's number says anything of this run.
        review = confirmed_in(candidate.project_id, original.cluster_id).filter(run=original.pk).first()
        if review:
            return Offer(review, _same_step(review, candidate), 1, 1)
    siblings = confirmed_in(candidate.project_id, candidate.cluster_id).exclude(run=candidate.pk)
    # Runs that share only a guess have nothing to teach each other, unless they are copies.
    if not candidate.is_explained:
        siblings = siblings.filter(run__candidate__is_explained=True) | siblings.filter(
            run=candidate.duplicate_of_id or 0
        )
    if not (reviews := list(siblings[:CONSIDERED])):
        return None
    category, agreeing = Counter(review.category for review in reviews).most_common(1)[0]
    offers = [
        Offer(review, _matching_step(review, candidate), agreeing, len(reviews))
        for review in reviews
        if review.category == category
    ]
    return next((offer for offer in offers if offer.step), offers[0])


def _matching_step(review: Attribution, candidate: Candidate) -> int | None:
    """The step that plays the same part here: where the symptom shows, or where the locator traced it to."""
    sibling = review.run.candidate
    if not candidate.run.step_count:
        # A run known only by its events is reviewed by model call.
        return candidate.run.problems.order_by("at", "pk").values_list("step", flat=True).first() or None
    if review.step == sibling.symptom_step:
        return candidate.symptom_step
    if review.step == sibling.step:
        return candidate.step
    return _same_step(review, candidate) if candidate.likeness and candidate.likeness == sibling.likeness else None


def _same_step(review: Attribution, candidate: Candidate) -> int | None:
    return review.step if 0 < review.run.step_count == candidate.run.step_count else None
