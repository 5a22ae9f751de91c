"""Running the rules over a run."""

import logging
import math
import traceback
from collections.abc import Iterable

import msgspec

from attribution.actions import Activity
from attribution.categories import CategoryId
from attribution.rules import all_rules
from attribution.rules.protocol import CannotCheck, Hit, Rule

logger = logging.getLogger(__name__)

EVIDENCE_LENGTH = 500
DIFF_LENGTH = 4000
# A rule that fires all through a long run has made its point by then.
HITS_PER_RULE = 20


class Finding(msgspec.Struct, kw_only=True):
    rule: str
    version: int
    category: CategoryId
    # None for a finding about the run as a whole.
    step: int | None
    message_index: int | None
    kind: str
    summary: str
    evidence: str
    weight: float
    related_steps: list[int] = []
    diff: str = ""


class Unchecked(msgspec.Struct, kw_only=True):
    """A question that a rule could not answer."""

    rule: str
    step: int | None
    summary: str


def apply_rules(activity: Activity) -> tuple[list[Finding], list[Unchecked]]:
    findings: list[Finding] = []
    unchecked: list[Unchecked] = []
    for rule in list(all_rules().values()):
        if rule.id in activity.settings.muted:
            continue
        try:
            answers = list(rule.check(activity))
            hits = [answer for answer in answers if isinstance(answer, Hit)]
            findings += [_finding(rule, hit, activity) for hit in hits[:HITS_PER_RULE]]
        except Exception as error:
            # One rule's crash must not cost the run its other findings. Its message may quote content: not logged.
            place = traceback.extract_tb(error.__traceback__)[-1]
            raised = f"{type(error).__name__} at {place.filename}:{place.lineno}"
            logger.error("Rule %s raised %s on run %r", rule.id, raised, activity.run.id)
            unchecked.append(Unchecked(rule=rule.id, step=None, summary=f"The rule raised {type(error).__name__}."))
            continue
        gaps = [answer for answer in answers if isinstance(answer, CannotCheck)]
        unchecked += [Unchecked(rule=rule.id, step=gap.step, summary=gap.summary) for gap in gaps[:HITS_PER_RULE]]
    return sorted(findings, key=lambda finding: (finding.step or 0, -finding.weight)), unchecked


def combined_weight(weights: Iterable[tuple[str, float]]) -> float:
    """Independent sources add up like chances; one source counts once, at its strongest."""
    strongest: dict[str, float] = {}
    for source, weight in weights:
        strongest[source] = max(weight, strongest.get(source, 0.0))
    return round(1 - math.prod((1 - weight for weight in strongest.values()), start=1.0), 4)


def _finding(rule: Rule, hit: Hit, activity: Activity) -> Finding:
    return Finding(
        rule=rule.id,
        version=rule.version,
        category=hit.category or rule.category,
        step=hit.step,
        message_index=activity.run.step(hit.step).message_index,
        kind=hit.kind,
        summary=hit.summary[:EVIDENCE_LENGTH],
        evidence=hit.evidence[:EVIDENCE_LENGTH],
        weight=hit.weight,
        related_steps=hit.related_steps,
        diff=hit.diff[:DIFF_LENGTH],
    )
