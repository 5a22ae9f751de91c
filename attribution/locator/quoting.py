"""Cutting a verbatim quote out of a step."""

import re
from collections.abc import Iterable

from attribution.locator.values import argument_values, position
from attribution.rules.leads.quoting import QUOTE_LENGTH
from ingest.trajectory import Step
from ingest.values import as_text

# A cue this short means little without the words around it.
SHORTEST_QUOTE = 25
BREAK = re.compile(r"\n|(?<=[^\d\s][.!?]) |(?<=[。！？])")
BARE_VALUE = re.compile(r"[\w#@.-]{0,40}")
FENCE = "```"


def quote(step: Step, cues: Iterable[str]) -> str:
    """The first cue that the step holds, else the step's opening. Empty only for a step with no content."""
    given = list(argument_values(step.call.arguments)) if step.call else []
    arguments = as_text(step.call.arguments or None) if step.call else ""
    texts = (*given, arguments, step.call.result or "") if step.call else (step.text,)
    for cue in filter(None, (cue.strip()[:QUOTE_LENGTH] for cue in cues)):
        if text := next((text for text in texts if cue in text), None):
            return _around(cue, arguments if text == cue and BARE_VALUE.fullmatch(cue) else text)
    if not step.call:
        return _opening(step.text.lstrip())
    # A command or a query reads better without the JSON around it.
    is_prose = len(given) == 1 and not BARE_VALUE.fullmatch(given[0])
    return ((given[0] if is_prose else arguments).strip() or step.call.name)[:QUOTE_LENGTH]


def _around(cue: str, text: str) -> str:
    start = max(text.find(cue), position(cue, text))
    if cue == FENCE:
        code = text[text.find(FENCE) :].partition("\n")[2].partition(FENCE)[0]
        return _opening(code.strip() or text.lstrip())
    if len(cue) >= SHORTEST_QUOTE:
        return cue
    reach = max(0, start - QUOTE_LENGTH + 2 * SHORTEST_QUOTE)
    left = max((found.end() for found in BREAK.finditer(text, reach, start)), default=reach)
    end = BREAK.search(text, max(start + len(cue), left + SHORTEST_QUOTE), left + QUOTE_LENGTH)
    return text[left : end.start() if end else left + QUOTE_LENGTH].strip()


def _opening(text: str) -> str:
    """Whole sentences or lines, where they fit."""
    if len(text) <= QUOTE_LENGTH:
        return text.rstrip()
    ends = [found.start() for found in BREAK.finditer(text, QUOTE_LENGTH // 3, QUOTE_LENGTH)]
    return text[: max(ends, default=QUOTE_LENGTH)].rstrip()
