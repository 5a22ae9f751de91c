"""Whether a figure can be worked out from others in a few plain steps."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import NamedTuple

# Among more terms than this, nearly any figure is the sum of some.
MOST_TERMS = 12
MOST_SIGNED_TERMS = 7
LARGEST_SUM_IN_CENTS = 10**7
CENT = 0.0101


class Operands(NamedTuple):
    # Latest first.
    terms: Sequence[float]
    # Sums of terms. Adding terms to them freely would count those twice.
    totals: Sequence[float] = ()
    counts: Collection[float] = ()
    rates: Collection[float] = ()


def is_near(target: float, tolerance: float, ordered: Sequence[float]) -> bool:
    place = bisect_left(ordered, target - tolerance)
    return place < len(ordered) and ordered[place] <= target + tolerance


def is_derivable(target: float, tolerance: float, operands: Operands) -> bool:
    terms, totals, counts, rates = operands
    everything = sorted({*terms, *totals})
    factors = (1, *rates, *counts, *(1 / count for count in counts))
    if any(is_near(target / by, tolerance / by, everything) for by in factors):
        return True
    pairs = _pairs(everything)
    if is_near(target, tolerance, pairs):
        return True
    # Rounding is forgiven for one step only, or every figure would be near some result.
    plain_pairs = _pairs(sorted(terms)) if totals else pairs
    scaled = [(by, pairs) for by in rates] + [(by, plain_pairs) for count in counts for by in (count, 1 / count)]
    if any(is_near(target / by, CENT / by, among) for by, among in scaled):
        return True
    return (
        _has_product_term(target, operands)
        or _is_sum_of_some(target, terms)
        or _is_sum_less_one(target, terms, everything)
    )


def _pairs(ordered: list[float]) -> list[float]:
    return sorted(
        {one + sign * other for place, one in enumerate(ordered) for other in ordered[:place] for sign in (1, -1)}
    )


def _has_product_term(target: float, operands: Operands) -> bool:
    """Such as nights times a rate plus a fee, or a total with tax plus shipping."""
    terms, totals, counts, rates = operands
    lines = sorted({term * count for term in terms for count in counts})
    shares = sorted({term * rate for term in (*terms, *totals) for rate in rates})
    products = sorted(lines + shares)
    return (
        any(is_near(abs(target + sign * term), CENT, products) for term in terms for sign in (1, -1))
        or any(is_near(abs(total - target), CENT, shares) or is_near(total - target, CENT, lines) for total in totals)
        or any(is_near(target - line, CENT, lines) for line in lines if line < target / 2)
    )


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


def _is_sum_less_one(target: float, terms: Sequence[float], ordered: list[float]) -> bool:
    """Such as a subtotal with tax and shipping less a discount, or a total less two fees."""
    few = list(terms[:MOST_SIGNED_TERMS])
    if any(_is_sum_of_some(target + term, few[:place] + few[place + 1 :]) for place, term in enumerate(few)):
        return True
    return any(
        is_near(target + one + other, CENT, ordered) or (is_near(rest, CENT, ordered) and abs(rest - other) > CENT)
        for one in terms
        for other in terms
        if one != other
        for rest in [target - one + other]
    )
