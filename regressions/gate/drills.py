"""Replaying the recorded bad actions, to show that the cases and the gate still catch them."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from attribution.rule_settings import RuleSettings
from regressions.cases import Case
from regressions.gate.decisions import decide
from regressions.grading import grade_replies
from regressions.runner.running import result_of


class Drilled(msgspec.Struct, kw_only=True):
    id: str
    # `escaped`: the bad action passes. `too strict`: the good example fails.
    # `excused`: the case fails, but is known failing, so the gate lets it through.
    outcome: Literal["caught", "escaped", "too strict", "excused", "not replayed"]
    reason: str
    # The checks that block a release in which this failure comes back.
    blocked_by: list[str] = []

    @property
    def is_broken(self) -> bool:
        return self.outcome in ("escaped", "too strict")


def drill(cases: Iterable[Case], settings: RuleSettings) -> list[Drilled]:
    """Needs no agent, and runs no command."""
    return [_drilled(case, settings) for case in cases]


def _drilled(case: Case, settings: RuleSettings) -> Drilled:
    if not case.recorded:
        return Drilled(id=case.id, outcome="not replayed", reason="The case has no recorded action.")
    bad = grade_replies(case, case.recorded, settings)
    if bad.verdict != "fail":
        return Drilled(id=case.id, outcome="escaped" if bad.verdict == "pass" else "not replayed", reason=bad.reason)
    # Only an agent in the folder can show that such a case can be passed.
    if case.example and not case.folder and (good := grade_replies(case, case.example, settings)).verdict == "fail":
        return Drilled(id=case.id, outcome="too strict", reason=good.reason)
    relapse = result_of(case, bad)
    decision = decide([relapse], [msgspec.structs.replace(relapse, verdict="pass")])
    blocked_by: list[str] = [check.name for check in decision.checks if check.status == "blocked"]
    return Drilled(id=case.id, outcome="caught" if blocked_by else "excused", reason=bad.reason, blocked_by=blocked_by)
