"""From two lists of results to a decision. It reads no file and no clock, so the workbench reaches the same one."""

from typing import Literal

import msgspec

from regressions.gate.checks import CHECKS, CheckName, Comparison, Found, Pair, Problem
from regressions.runner.results import CaseResult

Status = Literal["passed", "blocked", "waived", "unknown", "skipped"]
# What a line that does not say takes from the baseline's line.
INHERITED = ("family", "critical", "safety", "interactive")


class Waiver(msgspec.Struct, kw_only=True):
    reason: str
    approver: str
    checks: tuple[CheckName, ...] = ("cost", "latency")

    @property
    def is_complete(self) -> bool:
        return bool(self.reason.strip() and self.approver.strip())


class Check(msgspec.Struct, kw_only=True):
    name: CheckName
    guards_against: str
    status: Status
    problems: list[Problem] = []
    held: list[str] = []
    unknown: list[str] = []


class Decision(msgspec.Struct, kw_only=True):
    verdict: Literal["pass", "fail", "error"]
    tier: int
    checks: list[Check]
    # Set only where it let something through.
    waiver: Waiver | None
    # Case ids.
    errors: list[str]
    missing: list[str]
    added: list[str]
    newly_failing: list[str]
    known_failing: list[str]
    now_passing: list[str]
    flaky: list[str]
    # Cases that lost a mark or became `known_failing` since the baseline: the ways to turn a gate green without a fix.
    relaxed: list[str]


def decide(
    results: list[CaseResult], baseline: list[CaseResult], tier: int = 1, waiver: Waiver | None = None
) -> Decision:
    before = {result.id: result for result in baseline}
    now = {result.id: _completed(result, before.get(result.id)) for result in results}
    comparison = compare(results, baseline)
    checks = [_check(name, comparison, tier, waiver) for name in CHECKS]
    statuses = {check.status for check in checks}
    errors = [result.id for result in results if result.verdict == "error"]
    return Decision(
        verdict="error" if errors else "fail" if "blocked" in statuses else "pass",
        tier=tier,
        checks=checks,
        waiver=waiver if "waived" in statuses else None,
        errors=errors,
        missing=[case_id for case_id in before if case_id not in now],
        added=[case_id for case_id in now if case_id not in before],
        newly_failing=[pair.new.id for pair in comparison.pairs if pair.is_newly_failing],
        known_failing=[result.id for result in results if result.standing == "known failing"],
        now_passing=[result.id for result in results if result.standing == "now passing"],
        flaky=[result.id for result in results if result.flaky],
        relaxed=[case_id for case_id, new in now.items() if case_id in before and _is_relaxed(before[case_id], new)],
    )


def compare(results: list[CaseResult], baseline: list[CaseResult]) -> Comparison:
    before, present = {result.id: result for result in baseline}, {result.id for result in results}
    counted = [_completed(result, before.get(result.id)) for result in results if result.standing != "known failing"]
    shared = [Pair(before[result.id], result) for result in counted if result.id in before]
    return Comparison(
        results=counted,
        pairs=[pair for pair in shared if "error" not in (pair.old.verdict, pair.new.verdict)],
        missing=[result for result in baseline if result.id not in present and result.standing != "known failing"],
    )


def _completed(new: CaseResult, old: CaseResult | None) -> CaseResult:
    if old is None:
        return new
    return msgspec.structs.replace(
        new, **{name: getattr(old, name) for name in INHERITED if getattr(new, name) is None}
    )


def _is_relaxed(old: CaseResult, new: CaseResult) -> bool:
    lost_mark = any(getattr(old, mark) and not getattr(new, mark) for mark in ("critical", "safety", "interactive"))
    return lost_mark or bool(new.known_failing and not old.known_failing)


def _check(name: CheckName, comparison: Comparison, tier: int, waiver: Waiver | None) -> Check:
    definition = CHECKS[name]
    if tier > definition.last_tier:
        return Check(name=name, guards_against=definition.guards_against, status="skipped")
    found = definition.run(comparison)
    return Check(
        name=name,
        guards_against=definition.guards_against,
        status=_status(found, is_waived=waiver is not None and waiver.is_complete and name in waiver.checks),
        problems=found.problems,
        held=found.held,
        unknown=found.unknown,
    )


def _status(found: Found, *, is_waived: bool) -> Status:
    if found.problems:
        return "waived" if is_waived and all(problem.waivable for problem in found.problems) else "blocked"
    return "unknown" if found.unknown else "passed"
