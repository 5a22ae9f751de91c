"""Putting together what the rules, the events and the signals say of one stored run."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import msgspec

from attribution import event_findings
from attribution.actions import read_activity
from attribution.actions.model import FileEdit, State
from attribution.findings import Finding, combined_weight
from attribution.models import Reason
from attribution.pools.rulebook import settings_of
from attribution.rule_settings import RuleSettings
from attribution.screening import Screening, screen_activity
from ingest.items import ProblemEvent
from ingest.models import Problem, StoredRun, StoredSignal
from ingest.storage.facts import short
from ingest.storage.runs import ScreenOnArrival
from ingest.trajectory import Run
from workspace.models import Project

# The combined weight of its reasons at which a run joins the queue.
QUEUE_WEIGHT = 0.3
# A correction is reliable. A thumbs-down only narrows the search.
SIGNALS = {
    Reason.Source.CORRECTION: (0.9, "A user corrected the agent."),
    Reason.Source.VERIFIER: (0.6, "A check found that the run did not succeed."),
    Reason.Source.COMPLAINT: (0.6, "A user complained."),
    Reason.Source.THUMBS_DOWN: (0.35, "A user gave a thumbs-down."),
}
OUTCOME_WEIGHTS = {"failed": 0.6, "partial": 0.45, "blocked": 0.35}


class Reading(msgspec.Struct):
    """What the content alone says."""

    screening: Screening
    # The result state of each call, by step.
    states: dict[int, State]
    edits: list[FileEdit]


class Heard(NamedTuple):
    """What else has arrived about a run."""

    problems: list[Problem]
    signals: list[StoredSignal]


class Examination(NamedTuple):
    findings: list[Finding]
    reasons: list[Reason]
    outcome: str
    suspicion: float

    @property
    def is_suspect(self) -> bool:
        return combined_weight((reason.name, reason.weight) for reason in self.reasons) >= QUEUE_WEIGHT


def read_content(row: StoredRun, run: Run, settings: RuleSettings) -> Reading:
    if row.arrival_screening is None:
        return _read(run, settings)
    reading = msgspec.msgpack.decode(row.arrival_screening, type=Reading)
    reading.screening.findings = [found for found in reading.screening.findings if found.rule not in settings.muted]
    return reading


def screen_on_arrival(project: Project) -> ScreenOnArrival:
    return partial(_read_without_quotes, settings=settings_of(project))


def hear(project: Project, rows: Sequence[StoredRun]) -> dict[int, Heard]:
    heard: dict[int, Heard] = defaultdict(lambda: Heard([], []))
    ids = {row.key: row.pk for row in rows}
    for problem in Problem.objects.filter(run__in=ids.values()).order_by("at", "pk"):
        heard[problem.run_id].problems.append(problem)
    for signal in project.signals.filter(run_key__in=ids).order_by("at", "pk"):
        heard[ids[signal.run_key]].signals.append(signal)
    return heard


def examine(run: Run, screening: Screening, heard: Heard) -> Examination:
    events = (
        ProblemEvent(run_id=run.id, kind=row.kind, code=row.code, operation=row.operation, detail=row.detail)
        for row in heard.problems
    )
    findings = screening.findings + event_findings.event_findings(events)
    # A verifier has the last word on the outcome.
    verdicts = [signal.outcome or "failed" for signal in heard.signals if signal.kind == Reason.Source.VERIFIER]
    outcome = next((verdict for verdict in reversed(verdicts) if verdict != "unknown"), run.outcome)
    reasons = _finding_reasons(findings) + _signal_reasons(heard.signals, outcome, len(run.steps))
    outside = [(reason.name, reason.weight) for reason in reasons if reason.source != Reason.Source.RULE]
    reasons.sort(key=lambda reason: -reason.weight)
    return Examination(findings, reasons, outcome, combined_weight([("", screening.suspicion), *outside]))


def _read(run: Run, settings: RuleSettings) -> Reading:
    activity = read_activity(run, settings)
    return Reading(screen_activity(activity), activity.states, activity.of(FileEdit))


def _read_without_quotes(run: Run, settings: RuleSettings) -> bytes:
    """Summaries may quote the run too, so only each finding's kind is kept."""
    reading = _read(run, settings)
    reading.edits = []
    for finding in reading.screening.findings:
        finding.summary, finding.evidence, finding.diff = f"{finding.kind.capitalize()}.", "", ""
    for suggestion in reading.screening.suggestions:
        suggestion.evidence = suggestion.reason = ""
    for gap in reading.screening.unchecked:
        gap.summary = "The record is incomplete."
    return msgspec.msgpack.encode(reading)


def _finding_reasons(findings: list[Finding]) -> list[Reason]:
    strongest: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.weight):
        strongest.setdefault(finding.rule, finding)
    return [
        Reason(
            source=Reason.Source.PROBLEM_EVENT if finding.rule == event_findings.RULE else Reason.Source.RULE,
            name=short(finding.rule),
            version=finding.version,
            category=finding.category,
            step=finding.step,
            kind=short(finding.kind),
            summary=finding.summary,
            evidence=finding.evidence,
            weight=finding.weight,
        )
        for finding in strongest.values()
    ]


def _signal_reasons(signals: list[StoredSignal], outcome: str, steps: int) -> list[Reason]:
    latest: dict[str, StoredSignal | None] = {signal.kind: signal for signal in signals}
    if outcome in OUTCOME_WEIGHTS:
        latest.setdefault(Reason.Source.VERIFIER, None)
    else:
        latest.pop(Reason.Source.VERIFIER, None)
    reasons = []
    for kind, signal in latest.items():
        weight, summary = SIGNALS[Reason.Source(kind)]
        if kind == Reason.Source.VERIFIER:
            weight, summary = OUTCOME_WEIGHTS[outcome], summary if signal else f"The run's outcome is {outcome}."
        step = signal.step if signal and signal.step and 1 <= signal.step <= steps else None
        evidence = short(signal.text) if signal else ""
        reasons.append(
            Reason(source=kind, name=kind, kind=kind, step=step, summary=summary, evidence=evidence, weight=weight)
        )
    return reasons
