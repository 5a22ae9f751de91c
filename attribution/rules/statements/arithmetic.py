"""Whether a figure can be worked out from others in a few plain steps."""

from bisect import bisect_left
from collections.abc import Collection, Sequence

# Among more terms than this, nearly any figure is the sum of some.
MOST_TERMS = 12
LARGEST_SUM_IN_CENTS = 10**7


def is_near(target: float, tolerance: float, ordered: Sequence[float]) -> bool:
    place = bisect_left(ordered, target - tolerance)
    return place < len(ordered) and ordered[place] <= target + tolerance


def is_derivable(target: float, tolerance: float, terms: Sequence[float], factors: Collection[float]) -> bool:
    """By sums and differences of `terms`, latest first, and by multiplying with `factors`."""
    ordered = sorted(terms)
    if is_near(target, tolerance, ordered) or any(is_near(target / by, tolerance / by, ordered) for by in factors):
        return True
    # Rounding is forgiven for one step only, or every figure would be near some result.
    exact = 0.0101
    pairs = sorted(
        {
            result
            for place, one in enumerate(ordered)
            for other in ordered[:place]
            for result in (one + other, one - other)
        }
    )
    if is_near(target, tolerance, pairs) or any(is_near(target / by, exact / by, pairs) for by in factors):
        return True
    products = sorted({term * by for term in terms for by in factors})
    for term in terms:
        if is_near(target + term, exact, products) or is_near(abs(target - term), exact, products):
            return True
    if any(is_near(target - product, exact, products) for product in products if product < target / 2):
        return True
    return _is_sum_of_some(target, terms) or _is_sum_less_one(target, ordered, pairs)


def _is_sum_of_some(target: float, terms: Sequence[float]) -> bool:
    cents = round(target * 100)
    if cents > LARGEST_SUM_IN_CENTS:
        return False
    # Bit n says whether some of the terms add up to n cents.
    reachable = 1
    for term in terms[:MOST_TERMS]:
        if term <= target:
            reachable |= reachable << round(term * 100)
    return bool(reachable >> cents & 1)


def _is_sum_less_one(target: float, ordered: list[float], pairs: list[float]) -> bool:
    """`a + b - c` and `a - b - c`, with a third term that is not one of the first two over again."""
    known = {round(term, 2) for term in ordered}
    for third in ordered:
        rest = target + third
        if is_near(rest, 0.005, pairs) and any(
            other != third and partner in known and partner not in (round(third, 2), round(other, 2))
            for other in ordered
            for partner in (round(rest - other, 2), round(rest + other, 2))
        ):
            return True
    return False
