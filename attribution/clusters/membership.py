"""A candidate's signature, and keeping its place in a cluster for as long as that stays the same."""

from collections.abc import Iterable
from typing import cast

from django.db.models import F

from attribution.categories import CategoryId
from attribution.clusters import signatures
from attribution.models import Attribution, Candidate, Reason
from attribution.models.clusters import Cluster
from attribution.pools.examining import QUEUE_WEIGHT, Examination
from attribution.screening import Screening
from ingest.trajectory import Run

SIGNATURE_FIELDS = ("symptom", "wording", "symptom_step", "is_explained", "likeness")
PLACE_FIELDS = ("pattern", "cluster", "is_set_apart", "duplicate_of")
FIELDS = (*SIGNATURE_FIELDS, "signed_review", *PLACE_FIELDS)


def sign(
    candidate: Candidate,
    run: Run,
    screening: Screening,
    found: Examination,
    confirmed: Attribution | None = None,
) -> None:
    verdict = next((reason.evidence for reason in found.reasons if reason.source == Reason.Source.VERIFIER), "")
    evidence = signatures.Evidence(run, screening, found.findings, QUEUE_WEIGHT, verdict)
    signature = signatures.signature(evidence)
    # Whatever a review makes of the run, since its copies have had none.
    candidate.likeness = signatures.likeness(run, signature)
    if confirmed and confirmed.step:
        category = cast(CategoryId, confirmed.category)
        signature = signatures.confirmed_signature(evidence, signature, confirmed.step, category)
    candidate.symptom, candidate.wording, candidate.symptom_step, candidate.is_explained = signature


def carry_over(old: Candidate, new: Candidate) -> None:
    """A reviewed run keeps its signature until the nightly job has looked at the review again."""
    if old.signed_review is not None:
        _copy(old, new, SIGNATURE_FIELDS)
        new.signed_review = 0
    keep_place(old, new)


def keep_place(old: Candidate, new: Candidate) -> None:
    if new.symptom and (old.is_set_apart or (old.symptom, old.wording) == (new.symptom, new.wording)):
        _copy(old, new, ("pattern_id", "cluster_id", "is_set_apart", "duplicate_of_id"))


def mark_changed(cluster_ids: Iterable[int | None]) -> None:
    if ids := {cluster_id for cluster_id in cluster_ids if cluster_id}:
        Cluster.objects.filter(pk__in=ids).update(changes=F("changes") + 1)


def mark_copies_changed(originals: Iterable[int]) -> None:
    """They may be in another cluster than a reviewed original."""
    mark_changed(Candidate.objects.filter(duplicate_of__in=originals).values_list("cluster", flat=True).distinct())


def _copy(old: Candidate, new: Candidate, names: Iterable[str]) -> None:
    for name in names:
        setattr(new, name, getattr(old, name))
