"""The sequential tests, on a few short simulated watches. `benchmarks/canary.py` runs many long ones."""

from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import canary
from benchmarks.canary import THRESHOLD
from firstfault.canary.statistics import Count, is_really_new, judge_rate, rise_at_most


def average(watch, *arguments, watches=150):
    return mean(canary.simulate(watch, *arguments, runs=2000, watches=watches))


@pytest.mark.parametrize(("share", "rate"), [(0.05, 0.02), (0.5, 0.5)])
def test_an_unchanged_rate_rarely_fires_even_with_no_threshold(share, rate):
    assert average(canary.rate_fires, share, (rate, rate), 0) <= 0.02


def test_a_fixed_sample_test_would_cry_wolf_on_the_same_watches():
    assert average(canary.fixed_test_fires, 0.5, (0.1, 0.1)) > 0.2


def test_a_real_rise_fires_and_does_not_pass():
    assert average(canary.rate_fires, 0.2, (0.25, 0.1), watches=50) > 0.95
    assert average(canary.rate_passes, 0.5, (0.16, 0.1), watches=50) < 0.05
    assert average(canary.rate_passes, 0.5, (0.1, 0.1), watches=50) > 0.9


def test_scattered_complaints_rarely_fire():
    assert average(canary.complaints_fire, 0.2, 0.05, watches=60) <= 0.02


def test_a_long_tail_rarely_fires_even_after_a_short_record_and_a_new_type_does():
    assert average(canary.new_type_fires, 0.5, 300, 300) <= 0.06
    assert average(canary.first_sight_fires, 0.5, 300, 300) > 0.9
    assert all(0 < runs <= 8 for runs in canary.simulate(canary.runs_to_catch, 0.5, 300, 300, runs=2000, watches=30))


@given(st.integers(1, 30), st.floats(0.001, 0.999), st.lists(st.integers(1, 40)))
def test_one_more_run_never_makes_a_type_less_new(runs, share, known):
    assert is_really_new(runs + 1, share, known) >= is_really_new(runs, share, known)


def test_a_decision_near_the_line_holds():
    near = Count(22, 100), Count(6, 100)
    assert judge_rate(*near, THRESHOLD) == "too-little-data"
    assert judge_rate(*near, THRESHOLD, "fired") == "fired"
    assert judge_rate(Count(60, 1000), Count(60, 1000), THRESHOLD, "fired") == "clear"


def test_the_interval_matches_newcombes_worked_example(monkeypatch):
    monkeypatch.setattr("firstfault.canary.statistics.Z", 1.96)
    assert rise_at_most(Count(56, 70), Count(48, 80)) == pytest.approx(0.3339, abs=1e-4)
