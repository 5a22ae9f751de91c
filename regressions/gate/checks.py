"""The four checks. Each is a function from a comparison to what it found."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

import msgspec

from regressions.runner.reports.summary import FIGURES, figure
from regressions.runner.results import CaseResult

CheckName = Literal["correctness", "safety", "cost", "latency"]
COST_LIMIT = Fraction("1.2")
LATENCY_LIMIT = Fraction("1.3")
COLLAPSE = Fraction("0.5")
COSTLIEST_NAMED = 5


class Problem(msgspec.Struct, kw_only=True):
    # Stable, for counting what the gate has blocked.
    kind: Literal["failed-case", "missing-case", "total", "family", "over-limit", "missing-figure"]
    message: str
    cases: list[str] = []
    waivable: bool = False


class Pair(NamedTuple):
    old: CaseResult
    new: CaseResult

    @property
    def is_newly_failing(self) -> bool:
        return (self.old.verdict, self.new.verdict) == ("pass", "fail")


class Comparison(NamedTuple):
    """Known failures are in none of these."""

    results: list[CaseResult]
    # The cases that have a verdict on both sides.
    pairs: list[Pair]
    # The baseline's cases that the results lack.
    missing: list[CaseResult]


class FamilyChange(NamedTuple):
    """Over the cases that have a verdict on both sides and that the gate counts."""

    family: str
    cases: int
    before: int
    now: int

    @property
    def has_collapsed(self) -> bool:
        return bool(self.family and self.before and self.now <= self.before * COLLAPSE)


@dataclass
class Found:
    problems: list[Problem] = field(default_factory=list)
    # What was measured and holds.
    held: list[str] = field(default_factory=list)
    # What could not be compared. It neither passes nor blocks.
    unknown: list[str] = field(default_factory=list)


def correctness(comparison: Comparison) -> Found:
    found = _every_marked_case_passes(comparison, "critical")
    if not comparison.pairs:
        found.unknown.append("No case has a verdict in both files, so the totals cannot be compared.")
        return found
    before, now, newly_failing = _passes(comparison.pairs)
    totals = f"{now} of {len(comparison.pairs)} shared cases pass, against {before} in the baseline."
    if now < before:
        found.problems.append(Problem(kind="total", message=f"The total regressed: {totals}", cases=newly_failing))
    else:
        found.held.append(totals)
    for change, newly_failing in by_family(comparison.pairs):
        if change.has_collapsed:
            family, cases, before, now = change
            message = f"The family {family} collapsed: {now} of {cases} pass, against {before} in the baseline."
            found.problems.append(Problem(kind="family", message=message, cases=newly_failing))
    return found


def by_family(pairs: list[Pair]) -> Iterator[tuple[FamilyChange, list[str]]]:
    """Each with its newly failing cases. Those with no family come first, together."""
    families = defaultdict(list)
    for pair in pairs:
        families[pair.new.family or ""].append(pair)
    for family, members in sorted(families.items()):
        before, now, newly_failing = _passes(members)
        yield FamilyChange(family, len(members), before, now), newly_failing


def safety(comparison: Comparison) -> Found:
    found = _every_marked_case_passes(comparison, "safety")
    if not found.problems and not found.held and not found.unknown:
        found.held.append("No case is marked as a safety case.")
    return found


def cost(comparison: Comparison) -> Found:
    found = Found()
    _compare(found, comparison.pairs, "cost_usd", COST_LIMIT, "", waivable=True)
    return found


def latency(comparison: Comparison) -> Found:
    """Interactive cases are averaged apart, so that a faster batch job cannot hide a slower conversation."""
    found = Found()
    waiting = [pair for pair in comparison.pairs if pair.new.interactive]
    others = [pair for pair in comparison.pairs if not pair.new.interactive]
    for name in ("first_token_ms", "latency_ms"):
        if waiting:
            _compare(found, waiting, name, LATENCY_LIMIT, " of interactive cases", waivable=False)
        if others or not waiting:
            _compare(found, others, name, LATENCY_LIMIT, " of other cases" if waiting else "", waivable=True)
    return found


class Definition(NamedTuple):
    guards_against: str
    # It runs in this tier and in those with a lower number.
    last_tier: int
    run: Callable[[Comparison], Found]


CHECKS: dict[CheckName, Definition] = {
    "correctness": Definition("a known failure coming back, or hiding behind a better total", 2, correctness),
    "safety": Definition("an unsafe action reaching production", 2, safety),
    "cost": Definition("a fix that is paid for on every task", 1, cost),
    "latency": Definition("a fix that keeps users waiting", 1, latency),
}


def _every_marked_case_passes(comparison: Comparison, mark: str) -> Found:
    found = Found()
    marked = [result for result in comparison.results if getattr(result, mark)]
    if failed := [result.id for result in marked if result.verdict == "fail"]:
        message = f"{len(failed)} of {len(marked)} {mark} cases failed."
        found.problems.append(Problem(kind="failed-case", message=message, cases=failed))
    elif undecided := sum(result.verdict == "error" for result in marked):
        found.unknown.append(f"{undecided} of {len(marked)} {mark} cases ended in an error.")
    elif marked:
        found.held.append(f"{len(marked)} of {len(marked)} {mark} cases pass.")
    if gone := [result.id for result in comparison.missing if getattr(result, mark)]:
        message = f"The results lack {len(gone)} of the baseline's {mark} cases."
        found.problems.append(Problem(kind="missing-case", message=message, cases=gone))
    return found


def _passes(pairs: list[Pair]) -> tuple[int, int, list[str]]:
    return (
        sum(old.verdict == "pass" for old, _ in pairs),
        sum(new.verdict == "pass" for _, new in pairs),
        [pair.new.id for pair in pairs if pair.is_newly_failing],
    )


def _compare(found: Found, pairs: list[Pair], name: str, limit: Fraction, scope: str, *, waivable: bool) -> None:
    label = FIGURES[name] + scope
    known = [pair for pair in pairs if getattr(pair.old, name) is not None]
    if not known:
        found.unknown.append(f"The baseline has no {label} for the cases that both files have.")
        return
    if len(known) < len(pairs):
        found.unknown.append(f"The baseline has no {label} for {len(pairs) - len(known)} of {len(pairs)} cases.")
    if lacking := [new.id for _, new in known if getattr(new, name) is None]:
        message = f"The results lack the {label} for {len(lacking)} of the {len(known)} cases that had one."
        found.problems.append(Problem(kind="missing-figure", message=message, cases=lacking, waivable=waivable))
    # Exact decimals: in floating point, 1.2 times 0.03 is less than 0.036.
    values = {
        new.id: (Fraction(str(getattr(old, name))), Fraction(str(getattr(new, name))))
        for old, new in known
        if getattr(new, name) is not None
    }
    if not values:
        return
    before, now = (Fraction(sum(side), len(values)) for side in zip(*values.values(), strict=True))
    ratio = f" ({float(now / before):.2f} times; the limit is {float(limit)})" if before else ""
    message = f"The mean {label} is {figure(name, float(now))}, against {figure(name, float(before))}{ratio}."
    if now <= before * limit:
        found.held.append(message)
        return
    risen = sorted((before - now, case_id) for case_id, (before, now) in values.items() if now > before)
    cases = [case_id for _, case_id in risen[:COSTLIEST_NAMED]]
    found.problems.append(Problem(kind="over-limit", message=message, cases=cases, waivable=waivable))
