"""Tests that stay valid however often they are looked at.

A p-value that is read every minute will cross any line sooner or later. These use a likelihood ratio instead: while
nothing has changed, the chance that it ever reaches 1/a is at most a (Ville's inequality).
"""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

from attribution.intervals import wilson

State = Literal["fired", "clear", "too-little-data"]

# Each side needs this many runs before anything is called clear.
MIN_RUNS = 30
# A false alarm in one watch of 100, for each test.
FIRING_EVIDENCE = 100
# A fired trigger holds down to this share of what fired it, so that a decision near the line does not flap.
HOLDING_SHARE = 0.1
# How many times as common an event might have become. The evidence is the mean over them.
RATIOS = (1.25, 1.5, 2, 4, 16)
# One-sided 95%.
Z = 1.645
# A kind of failure is taken for new when chance would have put fewer than this many like it in the canary alone.
CHANCE_KINDS = 0.01
# What a known kind says about unseen kinds of another size: this much less for each run of difference.
NEIGHBOUR_WEIGHT = 0.6


class Count(NamedTuple):
    hits: int
    runs: int

    @property
    def rate(self) -> float:
        return self.hits / self.runs

    @property
    def misses(self) -> "Count":
        return Count(self.runs - self.hits, self.runs)


def evidence_of_more(one: Count, other: Count) -> float:
    """With equal rates, each hit falls to `one` with its share of the runs. This bets that more do."""
    if not (one.runs and other.runs):
        return 1
    share, hits = one.runs / (one.runs + other.runs), one.hits + other.hits
    logs = (one.hits * math.log(ratio) - hits * math.log1p(share * (ratio - 1)) for ratio in RATIOS)
    return sum(math.exp(min(log, 100)) for log in logs) / len(RATIOS)


def rise_at_most(canary: Count, baseline: Count) -> float:
    """The upper end of Newcombe's interval for a difference of two rates."""
    spread = math.hypot(wilson(*canary, Z) - canary.rate, baseline.rate - wilson(*baseline, -Z))
    return canary.rate - baseline.rate + spread


def judge_rate(canary: Count, baseline: Count, threshold: float, previous: State | None = None) -> State:
    """Fired: past the threshold, and higher beyond chance. Clear: a rise past the threshold is ruled out."""
    if not (canary.runs and baseline.runs):
        return "too-little-data"
    rise = canary.rate - baseline.rate
    # Where most runs fail, the missing successes say more than the added failures.
    evidence = (evidence_of_more(canary, baseline) + evidence_of_more(baseline.misses, canary.misses)) / 2
    if rise > threshold and evidence >= FIRING_EVIDENCE:
        return "fired"
    if previous == "fired" and rise > threshold / 2 and evidence >= FIRING_EVIDENCE * HOLDING_SHARE:
        return "fired"
    if min(canary.runs, baseline.runs) < MIN_RUNS:
        return "too-little-data"
    is_ruled_out = rise_at_most(canary, baseline) <= threshold
    return "clear" if is_ruled_out or (previous == "clear" and rise <= threshold) else "too-little-data"


def is_concentrated(canary: Count, baseline: Count, behaviours: int, *, has_fired: bool = False) -> bool:
    """The more behaviours draw complaints, the more evidence any one of them needs."""
    return evidence_of_more(canary, baseline) >= FIRING_EVIDENCE * behaviours * (HOLDING_SHARE if has_fired else 1)


def is_really_new(runs: int, share: float, other_kinds: Iterable[int], *, has_fired: bool = False) -> bool:
    """Whether a kind with this many runs, all in the canary, is more than the long tail of rare failures.

    `share` is the canary's share of all runs ever, and `other_kinds` has the size of each kind seen elsewhere. By
    chance, a kind with n runs has them all in the canary once in 1/share**n. A short record may happen to have no
    kind of just that size while many are still unseen, so their number is smoothed over the sizes nearby.
    """
    # Never below the share, or one more run could make a kind look less new.
    weight = max(NEIGHBOUR_WEIGHT, share)
    expected = share**runs * sum(weight ** abs(size - runs) for size in other_kinds)
    return expected * (HOLDING_SHARE if has_fired else 1) < CHANCE_KINDS
