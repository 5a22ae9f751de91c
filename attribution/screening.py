"""Everything that can be said of a run without a person or a model."""

import msgspec

from attribution.actions import Activity, read_activity
from attribution.chains import Diagnosis, diagnose
from attribution.findings import Finding, Unchecked, apply_rules
from attribution.locator import Suggestion, suggest
from attribution.rule_settings import RuleSettings
from attribution.suspicion import suspicion
from ingest.trajectory import Run

# Raise it when the actions, the locator or the suspicion change: stored runs are then screened again.
VERSION = 2


class Screening(msgspec.Struct, kw_only=True):
    suspicion: float
    findings: list[Finding]
    unchecked: list[Unchecked]
    suggestions: list[Suggestion]
    diagnosis: Diagnosis


def screen(run: Run, settings: RuleSettings) -> Screening:
    return screen_activity(read_activity(run, settings))


def screen_activity(activity: Activity) -> Screening:
    findings, unchecked = apply_rules(activity)
    return Screening(
        suspicion=suspicion(activity, findings),
        findings=findings,
        unchecked=unchecked,
        suggestions=suggest(activity, findings),
        diagnosis=diagnose(activity.run),
    )
