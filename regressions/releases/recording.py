"""Storing results, and the gate's decisions on them."""

from collections import Counter
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.utils.translation import gettext

from ingest.redaction import redact
from ingest.storage.bulk import insert_rows
from ingest.storage.facts import short
from ingest.storage.privacy import storable
from regressions.cases.suites import digest
from regressions.gate import Waiver, decide
from regressions.models import CheckOutcome, GateDecision, ResultSet, StoredResult
from regressions.runner.results import CaseResult, standings
from workspace import audit
from workspace.errors import RefusalError
from workspace.models import Project

MAX_RESULTS = 50_000
LONGEST_ID = 200
LONGEST_REASON = 2000
# With the columns, these are all that is kept of a line: no title and no actions, which are content.
FACTS = (
    *("family", "critical", "safety", "interactive", "known_failing", "cost_usd", "first_token_ms", "latency_ms"),
    *("attempts", "passes", "flaky", "case_version"),
)


def store_results(project: Project, lines: list[Any], agent_version: str, user: User) -> ResultSet:
    """Lines that were sent before, for this version or for none, give the set that is already there."""
    results, version = _checked(lines), short(agent_version)
    rows = [_row(project, result) for result in results]
    fingerprint = digest(msgspec.json.encode(results))
    with project.locked():
        same = project.result_sets.filter(digest=fingerprint)
        if earlier := (same.filter(agent_version__in=(version, "")) if version else same).first():
            earlier.agent_version = version or earlier.agent_version
            earlier.save(update_fields=["agent_version"])
            return earlier
        counts = standings(results)
        stored = project.result_sets.create(
            agent_version=version,
            suite_version=short(results[0].suite_version),
            digest=fingerprint,
            sender=user.username,
            passed=counts["pass"] + counts["now passing"],
            failed=counts["fail"],
            known_failing=counts["known failing"],
            errors=counts["error"],
            families=_families(results),
        )
        erased = set(project.cases.filter(document="").values_list("key", flat=True))
        for row in rows:
            row.result_set, row.reason = stored, "" if row.key in erased else row.reason
        insert_rows(rows)
    return stored


def record_decision(
    results: ResultSet, baseline: ResultSet, tier: int, waiver: Waiver | None, user: User
) -> GateDecision:
    """The workbench decides for itself, as the command does. The same decision is kept once."""
    project = results.project
    if waiver and not waiver.is_complete:
        raise RefusalError(gettext("A waiver needs both a reason and an approver."))
    decision = decide(results.results, baseline.results, tier, redact(waiver))
    document = msgspec.json.decode(msgspec.json.encode(decision))
    with project.locked():
        for earlier in results.decisions.filter(baseline=baseline, tier=tier):
            if earlier.document == document:
                return earlier
        row = project.gate_decisions.create(
            results=results,
            baseline=baseline,
            tier=tier,
            verdict=decision.verdict,
            document=document,
            sender=user.username,
        )
        CheckOutcome.objects.bulk_create(
            CheckOutcome(decision=row, name=check.name, status=check.status) for check in decision.checks
        )
        if decision.waiver:
            audit.record(project, user, "gate.waive", f"{results}, approved by {short(decision.waiver.approver)}")
    return row


def _checked(lines: list[Any]) -> list[CaseResult]:
    if not 0 < len(lines) <= MAX_RESULTS:
        raise RefusalError(gettext("Send 1 to {max_results:,} results.").format(max_results=MAX_RESULTS))
    try:
        results = msgspec.convert(lines, list[CaseResult])
    except msgspec.ValidationError as error:
        raise RefusalError(gettext("results: {error}").format(error=error)) from error
    for case_id, times in Counter(result.id for result in results).items():
        if len(case_id) > LONGEST_ID:
            raise RefusalError(
                gettext("The id `{name}…` is longer than {longest_id} characters.").format(
                    name=case_id[:60], longest_id=LONGEST_ID
                )
            )
        if times > 1:
            raise RefusalError(
                gettext("The case `{case_id}` has {times} results.").format(case_id=case_id, times=times)
            )
    return results


def _row(project: Project, result: CaseResult) -> StoredResult:
    reason = "" if project.metadata_only else storable(result.reason or "", project)
    return StoredResult(
        project=project,
        key=result.id,
        verdict=result.verdict,
        reason=reason[:LONGEST_REASON],
        case_digest=short(result.case_digest),
        facts={name: value for name in FACTS if (value := getattr(result, name)) is not None},
    )


def _families(results: list[CaseResult]) -> dict[str, list[int]]:
    graded = Counter(result.family or "" for result in results if result.verdict != "error")
    passed = Counter(result.family or "" for result in results if result.verdict == "pass")
    return {family: [passed[family], size] for family, size in graded.items()}
