"""Everything that can be said of a run without a person or a model."""

import msgspec

from attribution.actions import read_activity
from attribution.chains import Diagnosis, diagnose
from attribution.findings import Finding, Unchecked, apply_rules, combined_weight
from attribution.locator import Suggestion, suggest
from attribution.rule_settings import RuleSettings
from ingest.trajectory import Run


class Screening(msgspec.Struct, kw_only=True):
    suspicion: float
    findings: list[Finding]
    unchecked: list[Unchecked]
    suggestions: list[Suggestion]
    diagnosis: Diagnosis


def screen(run: Run, settings: RuleSettings) -> Screening:
    activity = read_activity(run, settings)
    findings, unchecked = apply_rules(activity)
    return Screening(
        suspicion=combined_weight((finding.rule, finding.weight) for finding in findings),
        findings=findings,
        unchecked=unchecked,
        suggestions=suggest(activity, findings),
        diagnosis=diagnose(run),
    )
