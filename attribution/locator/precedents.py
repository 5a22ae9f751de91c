"""Letting a project's confirmed first errors inform the suggestions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from typing import NamedTuple

from attribution.actions import Activity
from attribution.categories import CategoryId
from attribution.findings import Finding
from attribution.locator.features import IMPORTANCE, describe_steps
from attribution.locator.ranking import Inquiry, Suggestion

# Only a run's likeliest steps are compared, so that a long run costs no more than a short one.
STEPS_COMPARED = 100
# A precedent that is less similar than this has no effect at all.
SIMILAR = 0.5
# A precedent this similar also has a say in the category.
ALIKE = 0.7
NEAREST = 3
# What an identical precedent adds to the factor on a step's odds. The pull falls steeply with the similarity:
# a recurrence says much about a run, and another failure of the same tool says next to nothing.
PULL = 30
STEEPNESS = 3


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


Neighbours = list[tuple[float, Precedent]]


def rerank(
    activity: Activity, findings: list[Finding], precedents: Iterable[tuple[int, Sequence[str], CategoryId]]
) -> Reranking:
    """With no similar precedent the suggestions are exactly those of `suggest`. Of equals, the earlier one counts."""
    inquiry = Inquiry(activity, findings)
    return rerank_chances(inquiry, inquiry.chances(), map(Precedent._make, precedents))


def rerank_chances(inquiry: Inquiry, chances: dict[int, float], precedents: Iterable[Precedent]) -> Reranking:
    likeliest = nlargest(STEPS_COMPARED, chances, key=chances.__getitem__)
    nearest = _nearest(describe_steps(inquiry, likeliest), precedents)
    if nearest:
        odds = {number: chance * _factor(nearest.get(number, [])) for number, chance in chances.items()}
        total = sum(odds.values())
        chances = {number: odd / total for number, odd in odds.items()}
    suggestions, informed_by = inquiry.suggestions(chances), {}
    for suggestion in suggestions:
        if neighbours := nearest.get(suggestion.step):
            suggestion.category = _vote(neighbours) or suggestion.category
            informed_by[suggestion.step] = [Resemblance(one.id, round(near, 2)) for near, one in neighbours]
    return Reranking(suggestions, informed_by)


def _factor(neighbours: Neighbours) -> float:
    return 1 + PULL * sum(((similarity - SIMILAR) / (1 - SIMILAR)) ** STEEPNESS for similarity, _ in neighbours)


def _vote(neighbours: Neighbours) -> CategoryId | None:
    votes = Counter(precedent.category for similarity, precedent in neighbours if similarity >= ALIKE)
    return votes.most_common(1)[0][0] if votes else None


def _nearest(described: dict[int, list[str]], precedents: Iterable[Precedent]) -> dict[int, Neighbours]:
    """By the weighted Dice coefficient. A feature has as many bits as it counts, so one `&` compares two steps."""
    bits: dict[str, int] = {}
    used = 0
    for feature in dict.fromkeys(feature for features in described.values() for feature in features):
        bits[feature] = (2 ** _importance(feature) - 1) << used
        used += _importance(feature)
    by_subject: dict[str, list[tuple[int, int, Precedent]]] = defaultdict(list)
    for precedent in precedents:
        if (subject := _subject(precedent.features)) in bits:
            mask = sum(bits.get(feature, 0) for feature in set(precedent.features))
            by_subject[subject].append((mask, sum(map(_importance, precedent.features)), precedent))
    nearest = {}
    for number, features in described.items():
        own = sum(map(bits.__getitem__, features))
        size = own.bit_count()
        similar = [
            (similarity, precedent)
            for mask, other_size, precedent in by_subject[_subject(features)]
            if (similarity := 2 * (own & mask).bit_count() / (size + other_size)) > SIMILAR
        ]
        if similar:
            nearest[number] = nlargest(NEAREST, similar, key=lambda neighbour: neighbour[0])
    return nearest


def _subject(features: Sequence[str]) -> str:
    return next((feature for feature in features if feature.startswith("is:")), "")


def _importance(feature: str) -> int:
    return IMPORTANCE.get(feature.partition(":")[0], 0)
