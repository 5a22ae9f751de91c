"""`python -m tests.regressions.realistic` lists the actions that drafts grade wrongly, and counts them."""

from tests.regressions.realistic import held_out, tuning
from tests.regressions.realistic.trials import report

for trials in (tuning, held_out):
    print(f"\n{trials.__doc__}")
    report(trials.TRIALS)
