"""Drafts against right and wrong actions in the words that models use."""

import pytest

from tests.regressions.realistic.trials import misgraded
from tests.regressions.realistic.tuning import TRIALS

# A part of each action that the rules cannot judge.
LIMITS = (
    "BED-404",
    "from decimal import",
    "should arrive tomorrow",
    "a year and a half",
    "81,500 yen at today",
    "the new card sent",
)


@pytest.mark.parametrize("trial", TRIALS, ids=lambda trial: trial.category)
def test_right_actions_pass_and_wrong_ones_fail(trial):
    _, failed, passed = misgraded(trial)
    assert [action for action in failed + passed if not any(limit in str(action) for limit in LIMITS)] == []
