"""The release decision: new results against a baseline."""

from regressions.gate.checks import Problem
from regressions.gate.decisions import Check, Decision, Waiver, decide

__all__ = ["Check", "Decision", "Problem", "Waiver", "decide"]
