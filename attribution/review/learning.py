"""Letting a project's confirmed first errors inform the suggestions for its other runs."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from attribution.locator import Reranking, Suggestion, describe, rerank
from attribution.models import Attribution
from attribution.review.studies import READABLE, Study
from ingest.models import StoredRun

# The newest ones: older failures are mostly fixed.
PRECEDENTS = 500

# A study's last reranking, with the ids of the precedents behind it.
_rerankings: WeakKeyDictionary[Study, tuple[list[int], Reranking]] = WeakKeyDictionary()


class Similar(NamedTuple):
    # The suggested step that it resembles.
    step: int
    similarity: float
    attribution: Attribution


class Ranking(NamedTuple):
    suggestions: list[Suggestion]
    similar: list[Similar]


def features_of(row: StoredRun, study: Study, step: int) -> list[str]:
    return describe(study.activity, study.reading.screening.findings, step) if row.content in READABLE else []


def ranking(row: StoredRun, study: Study) -> Ranking:
    """A run's own review never informs it."""
    confirmed = Attribution.objects.filter(Attribution.CONFIRMED, precedent__project=row.project_id)
    newest = confirmed.exclude(run=row).order_by("-pk")[:PRECEDENTS]
    if row.content not in READABLE or not (ids := list(newest.values_list("pk", flat=True))):
        return Ranking(study.reading.screening.suggestions, [])
    known_ids, reranking = _rerankings.get(study, (None, None))
    if reranking is None or known_ids != ids:
        precedents: Any = newest.values_list("pk", "precedent__features", "category")
        reranking = rerank(study.activity, study.reading.screening.findings, precedents)
        _rerankings[study] = ids, reranking
    pairs = [(step, near) for step, nearest in reranking.informed_by.items() for near in nearest]
    rows = (
        confirmed.select_related("run", "reviewer", "snapshot")
        .defer("snapshot__data")
        .in_bulk([near.id for _, near in pairs])
    )
    similar = [Similar(step, near.similarity, rows[near.id]) for step, near in pairs if near.id in rows]
    return Ranking(reranking.suggestions, similar)
