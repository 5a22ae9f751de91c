"""How early a run should be reviewed. It never reads the run's recorded outcome."""

import math
from collections.abc import Mapping

from attribution.actions import Activity
from attribution.findings import Finding, combined_weight
from attribution.locator.story import Story

# All the signs together count for less than one finding of this weight.
MOST_FROM_SIGNS = 0.45
# What each sign adds, for each e-fold of its count. `benchmarks/locator.py` fits and prints them.
WEIGHTS = {"deliberation": 1.0, "second thoughts": 0.5, "changes": 0.3}
# The sum at which the signs give half of what they can.
HALFWAY = 4.0
CHARACTERS_PER_UNIT = 1000

SECOND_THOUGHTS = ("Wait", "Actually", "Hmm", "等等，", "等一下", "不对，", "再想想")


def suspicion(activity: Activity, findings: list[Finding]) -> float:
    return combine(findings, signs_of_trouble(activity), WEIGHTS)


def signs_of_trouble(activity: Activity) -> dict[str, float]:
    """An agent that is struggling says more, doubts itself and changes more. None of that is an error."""
    story = Story(activity)
    prose = "\n".join(step.text for step in story.steps.values())
    counts = {
        "deliberation": len(prose) / CHARACTERS_PER_UNIT,
        "second thoughts": sum(map(prose.count, SECOND_THOUGHTS)),
        "changes": len(story.changes),
    }
    return {sign: math.log1p(count) for sign, count in counts.items()}


def combine(findings: list[Finding], signs: Mapping[str, float], weights: Mapping[str, float]) -> float:
    trouble = max(0, sum(weights[sign] * strength for sign, strength in signs.items()))
    from_signs = MOST_FROM_SIGNS * trouble / (trouble + HALFWAY)
    return combined_weight([("", from_signs), *((finding.rule, finding.weight) for finding in findings)])
