"""A run's steps, ready to show. A long run is shown a window at a time, and a long text only its ends."""

import difflib
from collections import defaultdict
from collections.abc import Callable
from itertools import groupby
from typing import Any, NamedTuple

from django.utils.translation import gettext

from attribution.actions.model import FileEdit
from attribution.actions.shell.output import TAGGED, read_output
from attribution.findings import Finding, Unchecked
from attribution.locator import Suggestion
from attribution.review import markup
from attribution.review.viewing import Viewing
from ingest.trajectory import PERSON, Call, Run, Step, Tool, Turn
from ingest.values import as_text

# The page comes with a few steps, so that it opens at once, and fetches their neighbours while they are read.
OPENING_WINDOW = 12
WINDOW = 100
SHOWN_CHARACTERS = 1800
SUSPECT_CHARACTERS = 6000
EXPANDED_CHARACTERS = 1_000_000
DIFF_LINES = 60
DIFFS = 5
# Comparing lines takes quadratic time at worst.
DIFFED_LINES = 2000
INLINE_CHARACTERS = 60
CALLS_BESIDE_A_CLAIM = 4
GIST_CHARACTERS = 200
VOICES = 6
MOST_REQUESTS, REQUEST_CHARACTERS = 200, 600


class Excerpt(NamedTuple):
    head: str
    omitted: int = 0
    tail: str = ""

    @property
    def has_lines(self) -> bool:
        return "\n" in self.head


class Related(NamedTuple):
    number: int
    tool: str
    gist: str
    state: str | None
    result: str


class FindingView(NamedTuple):
    finding: Finding
    diff: str
    related: list[Related]


class StepView(NamedTuple):
    number: int
    step: Step
    # Which colour its actor has, in a run with several agents.
    voice: int | None
    state: str | None
    exit_code: int | None
    text: Excerpt
    short_arguments: list[tuple[str, str]]
    long_arguments: list[tuple[str, Excerpt]]
    result: Excerpt | None
    # (path, diff)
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
        return bool(self.diffs) or any(view.diff for view in self.findings)

    @property
    def lead(self) -> Suggestion | Finding | None:
        """What selecting the step puts into the form."""
        return self.suggestion or (self.findings[0].finding if self.findings else None)


def window_around(run: Run, number: int | None) -> range:
    first = max(1, min((number or 1) - OPENING_WINDOW // 2, len(run.steps) - OPENING_WINDOW + 1))
    return window_from(run, first, first + OPENING_WINDOW - 1)


def window_from(run: Run, first: int, last: int | None = None) -> range:
    return range(max(first, 1), min(first + WINDOW - 1 if last is None else last, len(run.steps)) + 1)


def step_views(viewing: Viewing, numbers: range, *, expanded: bool = False) -> list[StepView]:
    run, reading = viewing.run, viewing.reading
    findings, edits = _by_step(reading.screening.findings), _by_step(reading.edits)
    unchecked, suggested = _by_step(reading.screening.unchecked), _by_step(viewing.suggestions)
    agents = list(dict.fromkeys(step.actor for step in run.steps if step.kind != "user"))
    views = []
    for number in numbers:
        step = run.step(number)
        shown = SUSPECT_CHARACTERS if findings[number] or suggested[number] else SHOWN_CHARACTERS
        limit = EXPANDED_CHARACTERS if expanded else shown
        arguments = _arguments(step)
        is_short = {name: len(text) <= INLINE_CHARACTERS and "\n" not in text for name, text in arguments}
        own_edits = [] if any(finding.diff for finding in findings[number]) else edits[number][:DIFFS]
        result, exit_code = _result(step.call)
        views.append(
            StepView(
                number=number,
                step=step,
                voice=agents.index(step.actor) % VOICES if len(agents) > 1 and step.kind != "user" else None,
                state=reading.states.get(number),
                exit_code=exit_code,
                text=excerpt(step.text.strip(), limit, markup.prose),
                short_arguments=[(name, text) for name, text in arguments if is_short[name]],
                long_arguments=[(name, _data(text, limit)) for name, text in arguments if not is_short[name]],
                result=None if result is None else _data(result, limit),
                diffs=[(edit.path, diff) for edit in own_edits if (diff := _diff(edit))],
                findings=[_finding_view(viewing, finding) for finding in findings[number]],
                unchecked=unchecked[number],
                suggestion=next(iter(suggested[number]), None),
                turn=turn_begun_at(run, number),
                tools=_new_tools(run, number),
            )
        )
    return views


def excerpt(text: str, limit: int, style: Callable[[str], str] = str) -> Excerpt:
    """Both ends, since a command's verdict comes last."""
    if len(text) <= limit + limit // 4:
        return Excerpt(style(text))
    return Excerpt(style(text[: limit * 2 // 3]), len(text) - limit, style(text[-limit // 3 :]))


def later_requests(run: Run) -> list[tuple[int, str]]:
    """In a conversation, what is wanted often comes long after the first message."""
    said = [(number, step.text) for number, step in run.numbered() if step.kind == "user" and step.actor == PERSON]
    return [(number, text[:REQUEST_CHARACTERS]) for number, text in said[1:]] if len(said) <= MOST_REQUESTS else []


def turn_begun_at(run: Run, number: int) -> Turn | None:
    index = run.step(number).turn
    return None if index is None or (number > 1 and run.step(number - 1).turn == index) else run.turns[index]


def _new_tools(run: Run, number: int) -> list[Tool] | None:
    turn, index = turn_begun_at(run, number), run.step(number).turn
    is_new = turn and (not index or run.turns[index - 1].toolset != turn.toolset)
    return run.tools_offered(run.step(number)) if is_new else None


def _by_step(things: list[Any]) -> dict[int | None, list[Any]]:
    grouped = defaultdict(list)
    for thing in things:
        grouped[thing.step].append(thing)
    return grouped


def _arguments(step: Step) -> list[tuple[str, str]]:
    arguments = step.call and step.call.arguments
    if not isinstance(arguments, dict):
        return [("input", arguments)] if arguments else []
    return [(name, "null" if value is None else as_text(value)) for name, value in arguments.items()]


def _result(call: Call | None) -> tuple[str | None, int | None]:
    """A wrapping that holds only the exit code is taken off."""
    if call is None or call.result is None:
        return None, None
    if call.result.startswith("<returncode>") and TAGGED.match(call.result):
        output = read_output(call)
        return (output.text or "").strip("\n"), output.exit_code
    return call.result.strip("\n"), call.exit_code


def _data(text: str, limit: int) -> Excerpt:
    return excerpt(markup.laid_out(text), limit, markup.data)


def _diff(edit: FileEdit) -> str:
    if edit.before is None or edit.after is None:
        return ""
    before, after = edit.before.splitlines(), edit.after.splitlines()
    if not before or len(before) + len(after) > DIFFED_LINES:
        return ""
    lines = [line[:SHOWN_CHARACTERS] for line in difflib.unified_diff(before, after, lineterm="", n=2)]
    rest = [gettext("⋯ {number} more lines").format(number=len(lines) - DIFF_LINES)] if len(lines) > DIFF_LINES else []
    return markup.bare_diff("\n".join(lines[:DIFF_LINES] + rest))


def _finding_view(viewing: Viewing, finding: Finding) -> FindingView:
    """A claim with nothing to compare it with is shown beside the last calls that really ran."""
    numbers = finding.related_steps
    if not numbers and finding.rule == "unsupported-claim":
        numbers = [number for number, _ in viewing.run.calls() if number < (finding.step or 0)]
    related = [_related(viewing, number) for number in numbers[-CALLS_BESIDE_A_CLAIM:]]
    return FindingView(finding, markup.bare_diff(finding.diff), related)


def _related(viewing: Viewing, number: int) -> Related:
    step = viewing.run.step(number)
    arguments = _arguments(step)
    gist = arguments[0][1] if len(arguments) == 1 else " ".join(f"{name} {text[:40]}" for name, text in arguments)
    result = (_result(step.call)[0] or "").strip()
    # Data says what it is at its start, and a command at its end.
    if result.startswith(("{", "[")):
        result = " ".join(result[:GIST_CHARACTERS].split())
    else:
        lines = (line for line in result[-SHOWN_CHARACTERS:].splitlines() if line.strip())
        result = "\n".join([line for line, _ in groupby(lines)][-3:])
    tool, state = step.call.name if step.call else step.actor, viewing.reading.states.get(number)
    return Related(number, tool, (gist or step.text)[:GIST_CHARACTERS], state, result)
