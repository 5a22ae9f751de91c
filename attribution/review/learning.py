"""Letting a project's confirmed first errors inform the suggestions for its other runs."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from attribution.locator import Reranking, Suggestion, describe, rerank
from attribution.models import Attribution, Precedent
from attribution.review.studies import Study
from ingest.models import StoredRun

# The newest ones: older failures are mostly fixed.
PRECEDENTS = 500
# Comparing needs the run's actions, and reading those of a longer run would hold its page up.
MOST_STEPS = 5000


class Similar(NamedTuple):
    # The suggested step that it resembles.
    step: int
    similarity: float
    attribution: Attribution


class Ranking(NamedTuple):
    suggestions: list[Suggestion]
    similar: list[Similar]


class _Reranked(NamedTuple):
    # By id, newest first.
    precedents: dict[int, Any]
    reranking: Reranking


# Each study's last one, which holds until the precedents change.
_reranked: WeakKeyDictionary[Study, _Reranked] = WeakKeyDictionary()


def features_of(study: Study, step: int) -> list[str]:
    return describe(study.activity, study.reading.screening.findings, step) if study.is_comparable else []


def ranking(row: StoredRun, study: Study) -> Ranking:
    """A run's own review never informs it."""
    confirmed = Attribution.objects.filter(Attribution.CONFIRMED, precedent__project=row.project_id)
    newest = confirmed.exclude(run=row).order_by("-precedent__pk")[:PRECEDENTS]
    is_comparable = study.is_comparable and len(study.run.steps) <= MOST_STEPS
    if not is_comparable or not (ids := list(newest.values_list("pk", flat=True))):
        return Ranking(study.reading.screening.suggestions, [])
    reranking = _rerank(study, ids)
    pairs = [(step, near) for step, nearest in reranking.informed_by.items() for near in nearest]
    rows = (
        confirmed.select_related("run", "reviewer", "snapshot")
        .defer("snapshot__data")
        .in_bulk([near.id for _, near in pairs])
    )
    similar = [Similar(step, near.similarity, rows[near.id]) for step, near in pairs if near.id in rows]
    return Ranking(reranking.suggestions, similar)


def _rerank(study: Study, ids: list[int]) -> Reranking:
    last = _reranked.get(study)
    if last and list(last.precedents) == ids:
        return last.reranking
    known = last.precedents if last else {}
    missing = Precedent.objects.filter(pk__in=set(ids) - known.keys())
    known = known | {fields[0]: fields for fields in missing.values_list("pk", "features", "attribution__category")}
    precedents = {pk: known[pk] for pk in ids if pk in known}
    reranking = rerank(study.activity, study.reading.screening.findings, precedents.values())
    _reranked[study] = _Reranked(precedents, reranking)
    return reranking
