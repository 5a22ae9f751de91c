"""Cases that test the same decision, with other ids and amounts."""

import re
from collections.abc import Iterable
from itertools import pairwise

from ingest.messages import openai
from ingest.values import Json
from regressions.cases import Case

# Anything with a digit in it: ids, amounts, dates.
VOLATILE = re.compile(r"\d")
TOKEN = re.compile(r"[a-z0-9_@.-]*[a-z0-9]|[一-鿿]")
MESSAGES_COMPARED = 4
TEXT_COMPARED = 2000
ALIKE = 0.6


def near_duplicates(case: Case, others: Iterable[Case]) -> list[Case]:
    """Those of the same category that reach the same bad action from much the same place, most alike first."""
    action, wording = _action(case), _wording(case)
    rivals = (
        other for other in others if other.id != case.id and (other.category, _action(other)) == (case.category, action)
    )
    scored = [(1.0 if _same_step(case, other) else _overlap(wording, _wording(other)), other) for other in rivals]
    return [other for score, other in sorted(scored, key=lambda pair: -pair[0]) if score >= ALIKE]


def _action(case: Case) -> tuple[str, list[str]]:
    return case.kind, [call.name for message in case.recorded[-1:] for call in openai.decode(message).calls]


def _same_step(case: Case, other: Case) -> bool:
    one, two = case.source, other.source
    return bool(one and two and one.step and (one.run_id, one.step) == (two.run_id, two.step))


def _wording(case: Case) -> set[tuple[str, str]]:
    """Word pairs of the request and of the last messages. A system prompt would make all cases alike."""
    dialogue = [message for message in case.prefix.messages if message.get("role") != "system"]
    text = " ".join(map(_text, dialogue[:1] + dialogue[1:][-MESSAGES_COMPARED:] + case.recorded[-1:]))
    words = ["0" if VOLATILE.search(word) else word for word in TOKEN.findall(text.lower())]
    return set(pairwise(words))


def _text(raw: Json) -> str:
    message = openai.decode(raw)
    calls = (f"{call.name} {call.arguments}" for call in message.calls)
    return " ".join([message.text, *calls, *(result.text for result in message.results)])[:TEXT_COMPARED]


def _overlap(one: set[tuple[str, str]], other: set[tuple[str, str]]) -> float:
    return len(one & other) / len(one | other) if one or other else 0.0
