"""The release decision: new results against a baseline."""

from regressions.gate.decisions import Check, Decision, Problem, Waiver, decide

__all__ = ["Check", "Decision", "Problem", "Waiver", "decide"]
