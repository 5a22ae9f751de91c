"""Simulated watches, looked at after every few runs. Run this file to print the rates from many more of them."""

import random
from collections import Counter
from itertools import accumulate

import pytest

from firstfault.canary.statistics import Count, is_concentrated, is_really_new, judge_rate, rise_at_most

THRESHOLD = 0.05


def looks(rng, share, rates, runs, every):
    """The canary's and the baseline's counts at each look."""
    hits, totals = [0, 0], [0, 0]
    for number in range(1, runs + 1):
        side = rng.random() >= share
        totals[side] += 1
        hits[side] += rng.random() < rates[side]
        if number % every == 0:
            yield Count(hits[0], totals[0]), Count(hits[1], totals[1])


def rate_fires(rng, share, rates, runs=2000, every=10, threshold=THRESHOLD):
    return any(judge_rate(*counts, threshold) == "fired" for counts in looks(rng, share, rates, runs, every))


def rate_passes(rng, share, rates, runs=2000):
    (counts,) = looks(rng, share, rates, runs, runs)
    return judge_rate(*counts, THRESHOLD) == "clear"


def fixed_test_fires(rng, share, rates, runs=2000, every=10):
    """What the sequential test replaces: a one-sided 95% interval, read at every look."""
    seen = looks(rng, share, rates, runs, every)
    return any(canary.runs and baseline.runs and rise_at_most(baseline, canary) < 0 for canary, baseline in seen)


def complaints_fire(rng, share, rate, behaviours=8, runs=2000, every=10):
    totals, hits = [0, 0], [Counter(), Counter()]
    for number in range(1, runs + 1):
        side = rng.random() >= share
        totals[side] += 1
        if rng.random() < rate:
            hits[side][rng.randrange(behaviours)] += 1
        if number % every == 0:
            seen = len(hits[0] + hits[1])
            pairs = ((Count(hits[0][kind], totals[0]), Count(hits[1][kind], totals[1])) for kind in hits[0])
            if any(is_concentrated(*pair, seen) for pair in pairs):
                return True
    return False


def new_type_fires(rng, share, kinds, history, runs=2000, every=10, at_first_sight=False):
    """A tenth of the runs fail, in kinds whose sizes follow Zipf's law, the same for both versions."""
    weights = list(accumulate(1 / rank**1.5 for rank in range(1, kinds + 1)))
    elsewhere, canary, canary_runs = (
        Counter(rng.choices(range(kinds), cum_weights=weights, k=history // 10)),
        Counter(),
        0,
    )
    for number in range(1, runs + 1):
        is_canary = rng.random() < share
        canary_runs += is_canary
        if rng.random() < 0.1:
            (canary if is_canary else elsewhere).update(rng.choices(range(kinds), cum_weights=weights))
        if number % every == 0 and (new := [size for kind, size in canary.items() if kind not in elsewhere]):
            known = [size + canary[kind] for kind, size in elsewhere.items()]
            if at_first_sight or is_really_new(max(new), canary_runs / (history + number), known):
                return True
    return False


def how_often(watch, *arguments, watches=150, **options):
    rng = random.Random(7)
    return sum(watch(rng, *arguments, **options) for _ in range(watches)) / watches


@pytest.mark.parametrize(("share", "rate"), [(0.05, 0.02), (0.5, 0.5)])
def test_an_unchanged_rate_rarely_fires_even_with_no_threshold(share, rate):
    assert how_often(rate_fires, share, (rate, rate), threshold=0) <= 0.02


def test_a_fixed_sample_test_would_cry_wolf_on_the_same_watches():
    assert how_often(fixed_test_fires, 0.5, (0.1, 0.1)) > 0.2


def test_a_real_rise_fires_and_does_not_pass():
    assert how_often(rate_fires, 0.2, (0.25, 0.1), watches=50) > 0.95
    assert how_often(rate_passes, 0.5, (0.16, 0.1), watches=50) < 0.05
    assert how_often(rate_passes, 0.5, (0.1, 0.1), watches=50) > 0.9


def test_scattered_complaints_and_a_long_tail_rarely_fire():
    assert how_often(complaints_fire, 0.2, 0.05, watches=60) <= 0.02
    assert how_often(new_type_fires, 0.1, 300, 5000, watches=100) <= 0.06
    assert how_often(new_type_fires, 0.1, 300, 5000, watches=100, at_first_sight=True) > 0.3


def test_a_decision_near_the_line_holds():
    near = Count(22, 100), Count(6, 100)
    assert judge_rate(*near, THRESHOLD) == "too-little-data"
    assert judge_rate(*near, THRESHOLD, "fired") == "fired"
    assert judge_rate(Count(60, 1000), Count(60, 1000), THRESHOLD, "fired") == "clear"


def test_the_interval_matches_newcombes_worked_example(monkeypatch):
    monkeypatch.setattr("firstfault.canary.statistics.Z", 1.96)
    assert rise_at_most(Count(56, 70), Count(48, 80)) == pytest.approx(0.3339, abs=1e-4)


if __name__ == "__main__":
    DAY = {"runs": 14_400, "watches": 500}
    for watch, arguments, options in [
        *((rate_fires, (share, (rate, rate)), {}) for share in (0.05, 0.5) for rate in (0.02, 0.1, 0.5)),
        (rate_fires, (0.5, (0.1, 0.1)), {"threshold": 0}),
        (fixed_test_fires, (0.5, (0.1, 0.1)), {}),
        (rate_fires, (0.05, (0.2, 0.1)), {}),
        (rate_passes, (0.05, (0.1, 0.1)), {}),
        (rate_passes, (0.05, (0.15, 0.1)), {}),
        (complaints_fire, (0.05, 0.02), {}),
        *((new_type_fires, (0.05, kinds, history), {}) for kinds in (20, 1000) for history in (1000, 100_000)),
        (new_type_fires, (0.05, 1000, 100_000), {"at_first_sight": True}),
    ]:
        print(watch.__name__, arguments, options, f"{how_often(watch, *arguments, **DAY, **options):.1%}", flush=True)
