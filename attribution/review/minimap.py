"""A whole run in one strip: kinds of step, failures, findings and latency."""

from typing import NamedTuple

from attribution.review.timeline import turn_begun_at
from attribution.review.viewing import Viewing

CELLS = 200
# Where a cell stands for several steps, it shows the first of these that one of them is.
KINDS = ("finding", "failed", "user", "tool", "message", "model", "thought")


class Cell(NamedTuple):
    step: int
    kind: str
    # Of the slowest cell's latency, in percent.
    latency: int


def minimap(viewing: Viewing) -> list[Cell]:
    run, reading = viewing.run, viewing.reading
    kinds: dict[int, str] = {number: step.kind for number, step in run.numbered()}
    kinds |= {number: "failed" for number, state in reading.states.items() if state in ("failed", "blocked", "partial")}
    kinds |= {finding.step: "finding" for finding in reading.screening.findings if finding.step}

    def latency(number: int) -> float:
        step, turn = run.step(number), turn_begun_at(run, number)
        return (step.duration_ms or 0) + ((turn and step.kind != "model" and turn.duration_ms) or 0)

    size = -(-len(run.steps) // CELLS) or 1
    groups = [range(first, min(first + size, len(run.steps) + 1)) for first in range(1, len(run.steps) + 1, size)]
    latencies = [max(0.0, *map(latency, group)) for group in groups]
    slowest = max(latencies, default=0) or 1
    telling = [min(group, key=lambda number: KINDS.index(kinds[number])) for group in groups]
    return [
        Cell(number, kinds[number], round(100 * slow / slowest))
        for number, slow in zip(telling, latencies, strict=True)
    ]
