"""Letting a project's confirmed first errors inform the suggestions."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from attribution.actions import Activity
from attribution.categories import CategoryId
from attribution.findings import Finding
from attribution.locator.features import describe
from attribution.locator.ranking import Suggestion, suggest


class Precedent(NamedTuple):
    id: int
    # From `describe`.
    features: Sequence[str]
    category: CategoryId


class Resemblance(NamedTuple):
    id: int
    # From 0 to 1.
    similarity: float


class Reranking(NamedTuple):
    suggestions: list[Suggestion]
    # By suggested step, most similar first. A step that no precedent informed is absent.
    informed_by: dict[int, list[Resemblance]]


def rerank(
    activity: Activity, findings: list[Finding], precedents: Iterable[tuple[int, Sequence[str], CategoryId]]
) -> Reranking:
    suggestions, known = suggest(activity, findings), [Precedent(*precedent) for precedent in precedents]
    informed_by = {}
    for suggestion in suggestions:
        features = describe(activity, findings, suggestion.step)
        if alike := [Resemblance(one.id, 1.0) for one in known if list(one.features) == features]:
            informed_by[suggestion.step] = alike[:3]
    return Reranking(sorted(suggestions, key=lambda one: one.step not in informed_by), informed_by)
