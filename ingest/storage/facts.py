"""What a run's row says of its content."""

from typing import Any

from ingest.models import LABEL_BYTES, LABEL_LENGTH, StoredRun
from ingest.trajectory import Run

FACT_FIELDS = (
    *("format", "task_id", "family", "version", "model", "session", "environment", "goal", "outcome"),
    *("occurred_at", "step_count", "call_count", "latency_ms", "cost_usd"),
)
CHANGE_FIELDS = ("revision", "screened_epoch", "attempts")


def short(text: str | None) -> str:
    line = " ".join(text[: LABEL_LENGTH * 4].split())[:LABEL_LENGTH] if text else ""
    return line.encode(errors="replace")[:LABEL_BYTES].decode(errors="ignore")


def facts_of(run: Run) -> dict[str, Any]:
    """Only what is known, so that a later record never erases what an earlier one said."""
    named = ("format", "task_id", "family", "version", "model", "session", "environment", "goal")
    facts: dict[str, Any] = {name: short(getattr(run, name)) or None for name in named}
    starts = (run.started_at, *(step.started_at for step in run.steps[:1]), *(t.started_at for t in run.turns[:1]))
    facts |= {
        "outcome": None if run.outcome == "unknown" else run.outcome,
        "occurred_at": next(filter(None, starts), None),
        "step_count": len(run.steps),
        "call_count": sum(1 for _ in run.calls()),
        "latency_ms": _latency_ms(run),
        "cost_usd": _cost_usd(run),
    }
    return {name: value for name, value in facts.items() if value is not None}


def apply_facts(row: StoredRun, facts: dict[str, Any]) -> None:
    for name, value in facts.items():
        setattr(row, name, value)


def mark_changed(row: StoredRun) -> None:
    row.revision, row.screened_epoch, row.attempts = row.revision + 1, 0, 0


def _latency_ms(run: Run) -> float | None:
    if run.latency_ms is None and run.started_at and run.ended_at:
        return (run.ended_at - run.started_at).total_seconds() * 1000
    return run.latency_ms


def _cost_usd(run: Run) -> float | None:
    """A total only when every model call has a cost: a missing one is not 0."""
    costs = [turn.cost_usd for turn in run.turns if turn.cost_usd is not None]
    if run.cost_usd is None and costs and len(costs) == len(run.turns):
        return sum(costs)
    return run.cost_usd
