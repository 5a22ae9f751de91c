"""Failure chains: what a run's record proves about where it stopped."""

import msgspec

from ingest.trajectory import Run


class Diagnosis(msgspec.Struct, kw_only=True):
    terminal_blocker: str | None = None
    timeout_owner: str | None = None
    contributing_failures: list[str] = []
    delivery: str = "unknown"
    repair: str | None = None
    confidence: str = "partial"


def diagnose(run: Run) -> Diagnosis:
    return Diagnosis()
