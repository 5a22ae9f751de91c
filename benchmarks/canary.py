"""Simulate canary watches that are read after every ten runs: how often each trigger fires, and how soon.

    python benchmarks/canary.py

It takes a few minutes.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate
from statistics import mean
from typing import Any

from firstfault.canary.statistics import Count, is_concentrated, is_really_new, judge_rate, rise_at_most

THRESHOLD = 0.05
EVERY = 10
SEED = 7
RUNS, WATCHES = 14_400, 500
BEHAVIOURS = 8
FAILURE_RATE = 0.1
# The share of the canary's runs that a truly new type takes.
NEW_TYPE_RATE = 0.02
NEW_TYPE = -1
# The canary's, then the baseline's.
Rates = tuple[float, float]


def looks(rng: random.Random, share: float, rates: Rates, runs: int) -> Iterator[tuple[Count, Count]]:
    hits, totals = [0, 0], [0, 0]
    for number in range(1, runs + 1):
        side = rng.random() >= share
        totals[side] += 1
        hits[side] += rng.random() < rates[side]
        if number % EVERY == 0:
            yield Count(hits[0], totals[0]), Count(hits[1], totals[1])


def rate_fires(rng: random.Random, runs: int, share: float, rates: Rates, threshold: float = THRESHOLD) -> bool:
    return any(judge_rate(*counts, threshold) == "fired" for counts in looks(rng, share, rates, runs))


def rate_passes(rng: random.Random, runs: int, share: float, rates: Rates) -> bool:
    *_, counts = looks(rng, share, rates, runs)
    return judge_rate(*counts, THRESHOLD) == "clear"


def fixed_test_fires(rng: random.Random, runs: int, share: float, rates: Rates) -> bool:
    """What the sequential test replaces: a one-sided 95% interval, read at every look."""
    seen = looks(rng, share, rates, runs)
    return any(canary.runs and baseline.runs and rise_at_most(baseline, canary) < 0 for canary, baseline in seen)


def complaints_fire(rng: random.Random, runs: int, share: float, rate: float) -> bool:
    totals = [0, 0]
    hits: list[Counter[int]] = [Counter(), Counter()]
    for number in range(1, runs + 1):
        side = rng.random() >= share
        totals[side] += 1
        if rng.random() < rate:
            hits[side][rng.randrange(BEHAVIOURS)] += 1
        if number % EVERY == 0:
            seen = len(hits[0] + hits[1])
            pairs = ((Count(hits[0][kind], totals[0]), Count(hits[1][kind], totals[1])) for kind in hits[0])
            if any(is_concentrated(*pair, seen) for pair in pairs):
                return True
    return False


def unseen_kinds(
    rng: random.Random, runs: int, share: float, kinds: int, history: int, new_rate: float = 0
) -> Iterator[tuple[dict[int, int], float, list[int]]]:
    """At each look that has any: the runs of each kind in the canary alone, its share, and the other kinds' sizes.

    The kinds' sizes follow Zipf's law, the same for both versions.
    """
    weights = list(accumulate(1 / rank**1.5 for rank in range(1, kinds + 1)))
    elsewhere = Counter(rng.choices(range(kinds), cum_weights=weights, k=round(history * FAILURE_RATE)))
    canary: Counter[int] = Counter()
    canary_runs = 0
    for number in range(1, runs + 1):
        is_canary = rng.random() < share
        canary_runs += is_canary
        if (draw := rng.random()) < FAILURE_RATE:
            (canary if is_canary else elsewhere).update(rng.choices(range(kinds), cum_weights=weights))
        elif is_canary and draw < FAILURE_RATE + new_rate:
            canary[NEW_TYPE] += 1
        if number % EVERY == 0 and (new := {kind: size for kind, size in canary.items() if kind not in elsewhere}):
            yield new, canary_runs / (history + number), [size + canary[kind] for kind, size in elsewhere.items()]


def new_type_fires(rng: random.Random, runs: int, share: float, kinds: int, history: int) -> bool:
    seen = unseen_kinds(rng, runs, share, kinds, history)
    return any(is_really_new(max(new.values()), canary_share, known) for new, canary_share, known in seen)


def first_sight_fires(rng: random.Random, runs: int, share: float, kinds: int, history: int) -> bool:
    """What the new-type test replaces: any type that was never seen."""
    return any(unseen_kinds(rng, runs, share, kinds, history))


def runs_to_catch(rng: random.Random, runs: int, share: float, kinds: int, history: int) -> int:
    """How many runs a truly new type has when it fires the trigger, or 0 if it never does."""
    for new, canary_share, known in unseen_kinds(rng, runs, share, kinds, history, NEW_TYPE_RATE):
        if NEW_TYPE in new and is_really_new(new[NEW_TYPE], canary_share, known):
            return new[NEW_TYPE]
    return 0


def simulate(watch: Callable[..., int], *arguments: Any, runs: int = RUNS, watches: int = WATCHES) -> list[int]:
    rng = random.Random(SEED)
    return [watch(rng, runs, *arguments) for _ in range(watches)]


def print_rates() -> None:
    trials: list[tuple[Any, ...]] = [
        *((rate_fires, share, (rate, rate)) for share in (0.05, 0.5) for rate in (0.02, 0.1, 0.5)),
        (rate_fires, 0.5, (0.1, 0.1), 0),
        (fixed_test_fires, 0.5, (0.1, 0.1)),
        (rate_fires, 0.05, (0.2, 0.1)),
        (rate_passes, 0.05, (0.1, 0.1)),
        (rate_passes, 0.05, (0.15, 0.1)),
        (complaints_fire, 0.05, 0.02),
        (first_sight_fires, 0.05, 1000, 100_000),
    ]
    for watch, *arguments in trials:
        print(watch.__name__, arguments, f"{mean(simulate(watch, *arguments)):.1%}", flush=True)


def print_new_types() -> None:
    for share, history in ((0.05, 1000), (0.05, 100_000), (0.5, 1000)):
        for kinds in (20, 1000):
            false_alarms = mean(simulate(new_type_fires, share, kinds, history))
            caught = [runs for runs in simulate(runs_to_catch, share, kinds, history) if runs]
            print(
                f"new type, share {share:.0%}, {history:,} earlier runs, {kinds:,} types: {false_alarms:.1%} false;",
                f"{len(caught) / WATCHES:.1%} of true ones caught, at {mean(caught):.1f} runs",
                flush=True,
            )


if __name__ == "__main__":
    print_rates()
    print_new_types()
