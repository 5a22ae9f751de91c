"""A run's steps, ready to show. A long run is shown a window at a time, and a long text only its ends."""

import difflib
import json
from collections import defaultdict
from typing import Any, NamedTuple

from attribution.actions.model import FileEdit
from attribution.findings import Finding, Unchecked
from attribution.locator import Suggestion
from attribution.review.recording import step_quote
from attribution.review.viewing import Viewing
from ingest.trajectory import Run, Step, Tool, Turn
from ingest.values import parsed

WINDOW = 80
SHOWN_CHARACTERS = 1800
EXPANDED_CHARACTERS = 1_000_000
DIFF_LINES = 60
# Comparing lines takes quadratic time at worst.
DIFFED_LINES = 2000
INLINE_CHARACTERS = 60
CALLS_BESIDE_A_CLAIM = 4
MINIMAP_CELLS = 240


class Excerpt(NamedTuple):
    head: str
    omitted: int = 0
    tail: str = ""


class Related(NamedTuple):
    number: int
    quote: str
    state: str | None
    result: str


class FindingView(NamedTuple):
    finding: Finding
    related: list[Related]


class StepView(NamedTuple):
    number: int
    step: Step
    state: str | None
    text: Excerpt
    short_arguments: list[tuple[str, str]]
    long_arguments: list[tuple[str, Excerpt]]
    result: Excerpt | None
    # (path, unified diff)
    diffs: list[tuple[str, str]]
    findings: list[FindingView]
    unchecked: list[Unchecked]
    suggestion: Suggestion | None
    # On the first step of a turn; the tools only where they differ from the turn before.
    turn: Turn | None
    tools: list[Tool] | None

    @property
    def is_edit(self) -> bool:
        """A diff then says more than the arguments do."""
        return bool(self.diffs) or any(view.finding.diff for view in self.findings)

    @property
    def lead(self) -> Suggestion | Finding | None:
        """What selecting the step puts into the form."""
        return self.suggestion or (self.findings[0].finding if self.findings else None)


class Cell(NamedTuple):
    """A step of the minimap, or several in a long run."""

    step: int
    kind: str
    # Of the slowest cell's latency, in percent.
    latency: int


def window_around(run: Run, number: int | None) -> range:
    first = max(1, min((number or 1) - WINDOW // 2, len(run.steps) - WINDOW + 1))
    return window_from(run, first)


def window_from(run: Run, first: int, last: int | None = None) -> range:
    return range(max(first, 1), min(first + WINDOW - 1, last or len(run.steps), len(run.steps)) + 1)


def step_views(viewing: Viewing, numbers: range, *, expanded: bool = False) -> list[StepView]:
    run, reading = viewing.run, viewing.reading
    limit = EXPANDED_CHARACTERS if expanded else SHOWN_CHARACTERS
    findings, edits = _by_step(reading.screening.findings), _by_step(reading.edits)
    unchecked, suggested = _by_step(reading.screening.unchecked), _by_step(viewing.suggestions)
    views = []
    for number in numbers:
        step = run.step(number)
        arguments = _arguments(step)
        is_short = {name: len(text) <= INLINE_CHARACTERS and "\n" not in text for name, text in arguments}
        has_own_diff = any(finding.diff for finding in findings[number])
        views.append(
            StepView(
                number=number,
                step=step,
                state=reading.states.get(number),
                text=excerpt(step.text, limit),
                short_arguments=[(name, text) for name, text in arguments if is_short[name]],
                long_arguments=[(name, excerpt(text, limit)) for name, text in arguments if not is_short[name]],
                result=None if not step.call or step.call.result is None else excerpt(step.call.result, limit),
                diffs=[]
                if has_own_diff
                else [(edit.path, diff) for edit in edits[number][:5] if (diff := _diff(edit))],
                findings=[FindingView(finding, _related(viewing, finding)) for finding in findings[number]],
                unchecked=unchecked[number],
                suggestion=next(iter(suggested[number]), None),
                **_turn_start(run, number),
            )
        )
    return views


def minimap(viewing: Viewing) -> list[Cell]:
    run, states = viewing.run, viewing.reading.states
    flagged = {finding.step for finding in viewing.reading.screening.findings}
    kinds = ("finding", "failed", "user", "tool", "message", "model", "thought")

    def kind(number: int) -> str:
        is_bad = states.get(number) in ("failed", "blocked", "partial")
        return "finding" if number in flagged else "failed" if is_bad else run.step(number).kind

    def latency(number: int) -> float:
        step, turn = run.step(number), _turn_start(run, number, with_tools=False)["turn"]
        return (step.duration_ms or 0) + ((turn and step.kind != "model" and turn.duration_ms) or 0)

    size = -(-len(run.steps) // MINIMAP_CELLS) or 1
    groups = [range(first, min(first + size, len(run.steps) + 1)) for first in range(1, len(run.steps) + 1, size)]
    latencies = [max(0.0, *map(latency, group)) for group in groups]
    slowest = max(latencies, default=0) or 1
    telling = [min(group, key=lambda number: kinds.index(kind(number))) for group in groups]
    return [
        Cell(number, kind(number), round(100 * slow / slowest)) for number, slow in zip(telling, latencies, strict=True)
    ]


def excerpt(text: str, limit: int = SHOWN_CHARACTERS) -> Excerpt:
    """Both ends, since a command's verdict comes last."""
    if len(text) <= limit + limit // 4:
        return Excerpt(text)
    return Excerpt(text[: limit * 2 // 3], len(text) - limit, text[-limit // 3 :])


def _by_step(things: list[Any]) -> dict[int | None, list[Any]]:
    grouped = defaultdict(list)
    for thing in things:
        grouped[thing.step].append(thing)
    return grouped


def _arguments(step: Step) -> list[tuple[str, str]]:
    arguments = step.call and step.call.arguments
    if not isinstance(arguments, dict):
        return [("input", arguments)] if arguments else []
    return [
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in arguments.items()
    ]


def _diff(edit: FileEdit) -> str:
    if edit.before is None or edit.after is None:
        return ""
    before, after = edit.before.splitlines(), edit.after.splitlines()
    if not before or len(before) + len(after) > DIFFED_LINES:
        return ""
    lines = list(difflib.unified_diff(before, after, lineterm="", n=2))[3:]
    return "\n".join("⋯" if line.startswith("@@") else line for line in lines[:DIFF_LINES])


def _related(viewing: Viewing, finding: Finding) -> list[Related]:
    """A claim with nothing to compare it with is shown beside the last calls that really ran."""
    run, numbers = viewing.run, finding.related_steps
    if not numbers and finding.rule == "unsupported-claim":
        numbers = [number for number, _ in run.calls() if number < (finding.step or 0)]
    related = []
    for number in numbers[-CALLS_BESIDE_A_CLAIM:]:
        step = run.step(number)
        result = (step.call and step.call.result) or ""
        shown = result[:160] if isinstance(parsed(result[:20_000]), dict | list) else result.strip()[-160:]
        related.append(Related(number, step_quote(step)[:160], viewing.reading.states.get(number), shown))
    return related


def _turn_start(run: Run, number: int, *, with_tools: bool = True) -> dict[str, Any]:
    index = run.step(number).turn
    if index is None or (number > 1 and run.step(number - 1).turn == index):
        return {"turn": None, "tools": None}
    turn = run.turns[index]
    is_new = with_tools and turn.toolset is not None and (index == 0 or run.turns[index - 1].toolset != turn.toolset)
    return {"turn": turn, "tools": run.tools_offered(run.step(number)) if is_new else None}
