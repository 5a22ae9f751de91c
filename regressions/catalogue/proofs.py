"""A case proves itself when the recorded bad action fails it and an example good action passes it."""

from typing import NamedTuple

from attribution.rule_settings import RuleSettings
from regressions.cases import Case
from regressions.grading import Grade, grade_replies


class Proof(NamedTuple):
    recorded: Grade | None
    example: Grade | None

    @property
    def obstacle(self) -> str | None:
        if self.recorded is None:
            return "The case has no recorded bad action."
        if self.recorded.verdict != "fail":
            return f"The recorded bad action has to fail the case. {self.recorded.reason}"
        if self.example is None:
            return "Write an example of a good action."
        if self.example.verdict != "pass":
            return f"The example has to pass the case. {self.example.reason}"
        return None


def prove(case: Case, settings: RuleSettings) -> Proof:
    return Proof(
        *(grade_replies(case, replies, settings) if replies else None for replies in (case.recorded, case.example))
    )
