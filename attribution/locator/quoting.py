"""Cutting a verbatim quote out of a step."""

import re

from attribution.locator.values import argument_values, position
from attribution.rules.leads.quoting import QUOTE_LENGTH
from ingest.trajectory import Step
from ingest.values import as_text

# A cue this short means little without the words around it.
SHORTEST_QUOTE = 25
BREAK = re.compile(r"\n|(?<=[^\d\s][.!?]) |(?<=[。！？])")
FENCE = "```"


def quote(step: Step, cue: str) -> str:
    """The cue where the step holds it, else the step's opening. Empty only for a step with no content."""
    cue = cue.strip()[:QUOTE_LENGTH]
    if not step.call:
        return _from_text(step.text, cue)
    given = list(argument_values(step.call.arguments))
    arguments = as_text(step.call.arguments or None)
    for text in (*given, arguments, step.call.result or "") if cue else ():
        if cue in text:
            is_bare_value = len(cue) < SHORTEST_QUOTE and text == cue and len(arguments) <= QUOTE_LENGTH
            return arguments if is_bare_value else _from_text(text, cue)
    # A command or a query reads better without the JSON around it.
    is_prose = len(given) == 1 and " " in given[0]
    return ((given[0] if is_prose else arguments).strip() or step.call.name)[:QUOTE_LENGTH]


def _from_text(text: str, cue: str) -> str:
    start = text.find(cue) if cue else -1
    if start < 0:
        return _opening(text.lstrip())
    if cue == FENCE:
        return _opening(text[start:].partition("\n")[2].partition(FENCE)[0].strip() or text[start:])
    if len(cue) >= SHORTEST_QUOTE:
        return cue
    start = max(start, position(cue, text))
    left, right = max(0, start - QUOTE_LENGTH // 3), start + len(cue)
    left = max((found.end() for found in BREAK.finditer(text, left, start)), default=left)
    end = BREAK.search(text, right, left + QUOTE_LENGTH)
    return text[left : end.start() if end else left + QUOTE_LENGTH].strip()


def _opening(text: str) -> str:
    """Whole sentences or lines, where they fit."""
    if len(text) <= QUOTE_LENGTH:
        return text.rstrip()
    ends = [found.start() for found in BREAK.finditer(text, QUOTE_LENGTH // 3, QUOTE_LENGTH)]
    return text[: max(ends, default=QUOTE_LENGTH)].rstrip()
