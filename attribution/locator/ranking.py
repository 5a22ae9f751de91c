"""Ranking the steps that may hold a run's first error."""

import msgspec

from attribution.actions import Activity
from attribution.categories import CategoryId
from attribution.findings import Finding

SUGGESTIONS = 3


class Suggestion(msgspec.Struct, kw_only=True):
    step: int
    message_index: int | None
    category: CategoryId
    confidence: float
    # A verbatim quote from the step.
    evidence: str
    # Why this step, in a sentence.
    reason: str


def suggest(activity: Activity, findings: list[Finding]) -> list[Suggestion]:
    by_step: dict[int, Suggestion] = {}
    for finding in sorted(findings, key=lambda finding: -finding.weight):
        if finding.step is not None and finding.step not in by_step:
            by_step[finding.step] = Suggestion(
                step=finding.step,
                message_index=finding.message_index,
                category=finding.category,
                confidence=finding.weight,
                evidence=finding.evidence,
                reason=finding.summary,
            )
    return list(by_step.values())[:SUGGESTIONS]
