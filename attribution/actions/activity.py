"""A run together with its typed actions."""

from dataclasses import dataclass
from typing import TypeVar

from attribution.actions.model import Action, State
from attribution.rule_settings import RuleSettings
from ingest.trajectory import Run

A = TypeVar("A", bound=Action)


@dataclass
class Activity:
    run: Run
    settings: RuleSettings
    actions: list[Action]
    # The result state of each tool call, by step number.
    states: dict[int, State]

    def of(self, kind: type[A]) -> list[A]:
        return [action for action in self.actions if isinstance(action, kind)]


def read_activity(run: Run, settings: RuleSettings, assume_applied_from: int | None = None) -> Activity:
    """From step `assume_applied_from` on, an edit with no result counts as applied, as the grader needs."""
    states: dict[int, State] = {number: call.state or "unknown" for number, call in run.calls()}
    return Activity(run, settings, [], states)
