"""What went wrong at a run's first error, in the terms that clustering compares."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from attribution import event_findings
from attribution.actions.results import json_object
from attribution.categories import CATEGORIES, CategoryId
from attribution.chains import Diagnosis
from attribution.clusters import vocabulary
from attribution.clusters.wording import mask
from attribution.findings import Finding
from attribution.screening import Screening
from ingest.trajectory import Call, Run, Step

# Raise it when a run would get another signature: stored runs are then screened again.
VERSION = 3
SYMPTOM_LENGTH = 200
OUTPUT_READ = 2000
# The rules for which the tool's own complaint says what went wrong.
ABOUT_THE_RESULT = ("failed-calls", "ignored-result")
MODEL_CALL = "model call"
INVENTED_TOOL = "unknown-tool"
STEP_NAMES = {"user": "a user's message", "message": "a reply", "thought": "a thought", "model": "a model call"}


class Signature(NamedTuple):
    # The failure type. Runs with different symptoms never share a cluster, unless someone merges them.
    symptom: str
    # The error message, where there is one, with its volatile values masked.
    wording: str = ""
    step: int | None = None
    # False for a guess, which is no reason to let one run stand for another.
    is_explained: bool = True


class Evidence(NamedTuple):
    run: Run
    screening: Screening
    # The rules' findings and the problem events.
    findings: Sequence[Finding]
    # The weight from which a finding explains a failure.
    strong: float
    # What a post-hoc check said.
    verdict: str = ""


def signature(evidence: Evidence) -> Signature:
    found = next(_accounts(evidence), Signature("Nothing is known of the cause", is_explained=False))
    return found._replace(symptom=found.symptom[:SYMPTOM_LENGTH])


def confirmed_signature(evidence: Evidence, screened: Signature, step: int, category: CategoryId) -> Signature:
    """A reviewer who agrees with the screening leaves the run among its like. One who does not, moves it."""
    run = evidence.run
    suggested = [best.step for best in evidence.screening.suggestions[:1]]
    if screened.is_explained and (screened.step is None or step in (screened.step, *suggested)):
        return screened
    if found := _strongest(finding for finding in evidence.findings if finding.step == step):
        return _of_finding(found, evidence)._replace(is_explained=True)
    place = f", confirmed at {_action(run.step(step))}" if step <= len(run.steps) else ""
    return Signature(f"{CATEGORIES[category].name}{place}"[:SYMPTOM_LENGTH], step=step)


def likeness(run: Run, found: Signature) -> str:
    """Equal for exact and near duplicates: one request, course of calls and failure. Empty if too little is known."""
    names = [call.name for _, call in run.calls()]
    if found.is_explained:
        parts = [mask(run.goal), *(name for name, _ in groupby(names))]
    elif run.goal:
        # With the cause unknown, only the same work on the very same request counts.
        parts = [run.goal, *(f"{call.name} {call.arguments}" for _, call in run.calls())]
        parts += [] if names else [step.text for step in run.steps]
    else:
        return ""
    return hashlib.blake2b(repr((found.symptom, found.wording, parts)).encode(), digest_size=12).hexdigest()


def _accounts(evidence: Evidence) -> Iterator[Signature]:
    """From the best account of the failure to the poorest."""
    best = next(iter(evidence.screening.suggestions), None)
    placed = [finding for finding in evidence.findings if finding.step]
    strong = [finding for finding in placed if finding.weight >= evidence.strong]
    blamed = [finding for finding in placed if best and best.step in (finding.step, *finding.related_steps)]
    if found := _strongest(finding for finding in strong if best and finding.step == best.step) or _strongest(strong):
        yield _of_finding(found, evidence)
    yield from (_of_event(finding) for finding in evidence.findings if finding.rule == event_findings.RULE)
    yield from _of_blocker(evidence.run, evidence.screening.diagnosis)
    if found := _strongest(blamed):
        yield _of_finding(found, evidence)
    if evidence.verdict:
        yield Signature("Failed a check", mask(evidence.verdict), is_explained=False)
    if best:
        guess = (
            f"Unexplained; perhaps {CATEGORIES[best.category].name.lower()}, at {_action(evidence.run.step(best.step))}"
        )
        yield Signature(guess, step=best.step, is_explained=False)


def _strongest(findings: Iterable[Finding]) -> Finding | None:
    return max(findings, key=lambda finding: finding.weight, default=None)


def _action(step: Step) -> str:
    return step.call.name if step.call else STEP_NAMES[step.kind]


def _of_finding(finding: Finding, evidence: Evidence) -> Signature:
    step = evidence.run.step(finding.step or 1)
    kind, message = finding.kind, ""
    if step.call and finding.rule in ABOUT_THE_RESULT:
        message = _complaint(step.call)
    elif step.call and finding.kind == "invented tool":
        kind = f"{kind} {step.call.name}"
    elif finding.kind.startswith(MODEL_CALL):
        message = next((turn.error for turn in evidence.run.turns[step.turn or 0 :] if turn.error), "")
    # "refund failed" needs no heading.
    symptom = kind if step.call and kind.startswith(f"{step.call.name} ") else f"{_heading(finding.rule)}: {kind}"
    return Signature(symptom[:SYMPTOM_LENGTH], mask(message), finding.step, finding.weight >= evidence.strong)


def _of_event(finding: Finding) -> Signature:
    kind, _, rest = finding.kind.partition(" ")
    code, _, detail = finding.evidence.partition(": ")
    if not f"{rest} ".startswith(f"{code} "):
        code, detail = "", "" if finding.evidence == kind else finding.evidence
    operation = rest.removeprefix(code).strip()
    if kind == INVENTED_TOOL and (name := vocabulary.TOOL_NAME.search(detail)):
        operation, detail = name[name.lastindex or 0], ""
    place = f" {operation}" if kind == INVENTED_TOOL else f" in {operation}"
    return Signature(f"{_heading(kind)}{place if operation else ''}{f' ({code})' if code else ''}", mask(detail))


def _of_blocker(run: Run, diagnosis: Diagnosis) -> Iterator[Signature]:
    stage = diagnosis.terminal_blocker
    if stage and stage != "unknown":
        entries = (entry for entry in reversed(run.timeline) if entry.stage == stage and entry.status != "ok")
        codes = next((sorted(entry.reason_codes) or [entry.status] for entry in entries), None)
        if codes is None:
            failed = [call for _, call in run.calls() if call.state in ("failed", "blocked")][-1:]
            codes = [part for call in failed for part in (call.name, call.error_code or call.policy_gate) if part]
        owner = [f"{diagnosis.timeout_owner} timeout"] if diagnosis.timeout_owner else []
        said = ", ".join([*codes, *owner]) or run.error_code
        yield Signature(f"Stopped at {stage.replace('_', ' ')}{f' ({said})' if said else ''}", is_explained=bool(said))
    elif run.error_code:
        yield Signature("Ended with an error", mask(run.error_code))


def _heading(name: str) -> str:
    return name.replace("-", " ").capitalize()


def _complaint(call: Call) -> str:
    result = call.result or ""
    if fields := json_object(result):
        message = " ".join(_said(fields))
    else:
        lines = [
            line for line in map(str.strip, f"{result[:OUTPUT_READ]}\n{result[-OUTPUT_READ:]}".split("\n")) if line
        ]
        # A traceback names the error last.
        lines = lines[::-1] if "Traceback (most recent" in result else lines
        message = next((line for line in lines if vocabulary.COMPLAINT.search(line)), lines[0] if lines else "")
    recorded = (call.error_code, call.policy_gate, f"exit code {call.exit_code}" if call.exit_code else None)
    return " ".join([*(code for code in recorded if code and code not in message), message]).strip()


def _said(fields: dict[str, Any], depth: int = 2) -> Iterator[str]:
    for key in vocabulary.MESSAGE_KEYS:
        value = fields.get(key)
        value = value[0] if isinstance(value, list) and value else value
        if isinstance(value, dict) and depth:
            yield from _said(value, depth - 1)
        elif isinstance(value, str):
            yield value
        elif type(value) is int:
            yield f"code {value}"
