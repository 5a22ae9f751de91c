"""What points at a step."""

from typing import NamedTuple

from attribution.categories import CategoryId


class Account(NamedTuple):
    """What to tell the reviewer about a step."""

    category: CategoryId
    reason: str
    # A quote from the step, or a value whose sentence is to be quoted.
    cue: str = ""


class Clue(NamedTuple):
    """A general sign, too weak to be a finding, that a step is or is not the first error."""

    step: int
    # A key of `weights.WEIGHTS`.
    sign: str
    # None for a sign that speaks against the step, or tells a reviewer nothing.
    account: Account | None = None
    strength: float = 1.0
