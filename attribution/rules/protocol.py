"""What a rule is. Adding one is a module and a line in its package's `RULES`, or an entry point."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import msgspec

from attribution.actions import Activity
from attribution.categories import CategoryId


class Hit(msgspec.Struct, kw_only=True):
    """What a rule saw at one step."""

    step: int
    # One sentence for the reviewer.
    summary: str
    # A verbatim quote from that step.
    evidence: str
    # Roughly the chance that a run with this hit really went wrong, from 0 to 1.
    weight: float
    # What kind of hit it is, in a few stable words with no ids or amounts. Duplicates share it.
    kind: str
    # Where it differs from the rule's usual one.
    category: CategoryId | None = None
    # The steps that the summary compares it with, such as the test run that failed.
    related_steps: list[int] = []
    diff: str = ""


class CannotCheck(msgspec.Struct, kw_only=True):
    """The record is too incomplete to judge this step. It is shown, and never held against the run."""

    step: int
    summary: str


@dataclass(frozen=True)
class Rule:
    id: str
    # Raise it whenever the rule would answer differently: stored runs are then screened again.
    version: int
    category: CategoryId
    description: str
    check: Callable[[Activity], Iterable[Hit | CannotCheck]]
