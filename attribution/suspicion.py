"""How early a run should be reviewed. It never reads the run's recorded outcome."""

import math
from collections.abc import Mapping

from attribution.actions import Activity
from attribution.findings import Finding, combined_weight
from attribution.locator.story import Story

# What each sign adds to the trouble. `benchmarks/locator.py` fits and prints them.
WEIGHTS = {"deliberation": 0.9, "second thoughts": 0.6, "changes": 0.3}
# All the signs together count for less than one finding of this weight.
MOST_FROM_SIGNS = 0.45
# The trouble at which the signs give half of that.
HALFWAY = 4.0
# Below this a finding is one more sign: weak findings pile up in any long run, so they are no independent evidence.
FIRM = 0.3
CHARACTERS_PER_UNIT = 1000

SECOND_THOUGHTS = ("Wait", "Actually", "Hmm", "等等，", "等一下", "不对，", "再想想")


def suspicion(activity: Activity, findings: list[Finding], weights: Mapping[str, float] = WEIGHTS) -> float:
    trouble = max(0, sum(weights[sign] * strength for sign, strength in signs_of_trouble(activity).items()))
    trouble += combined_weight((finding.rule, finding.weight) for finding in findings if finding.weight < FIRM)
    firm = [(finding.rule, finding.weight) for finding in findings if finding.weight >= FIRM]
    return combined_weight([("", MOST_FROM_SIGNS * trouble / (trouble + HALFWAY)), *firm])


def signs_of_trouble(activity: Activity) -> dict[str, float]:
    """An agent that is struggling says more, doubts itself and changes more. None of that is an error."""
    story = Story(activity)
    prose = "\n".join(step.text for step in story.steps.values())
    return {
        "deliberation": math.log1p(len(prose) / CHARACTERS_PER_UNIT),
        "second thoughts": math.log1p(sum(map(prose.count, SECOND_THOUGHTS))),
        "changes": math.log1p(len(story.changes)),
    }
