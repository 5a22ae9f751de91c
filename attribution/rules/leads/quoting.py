"""Quoting calls and sentences as evidence, and telling when two calls are the same."""

import re

import msgspec

from attribution.rules.statements.sentences import sentences
from ingest.trajectory import Call

QUOTE_LENGTH = 300
# Agents say where they stand at the start of a message or at its end.
EDGE_READ = 3000


def quote_result(call: Call) -> str:
    """For a content-free record, what it holds in place of a result."""
    recorded = (call.name, call.state, call.error_code, call.policy_gate, *call.missing_fields)
    return (call.result or "").strip()[:QUOTE_LENGTH] or " ".join(filter(None, recorded))


def quote_call(call: Call) -> str:
    if (
        isinstance(call.arguments, dict)
        and isinstance(command := call.arguments.get("command"), str)
        and " " in command
    ):
        return command[:QUOTE_LENGTH]
    return f"{call.name} {_arguments(call)}".strip()[:QUOTE_LENGTH]


def signature(call: Call) -> tuple[str, str]:
    return call.name, _arguments(call)


def sentence_with(pattern: re.Pattern[str], text: str, cues: tuple[str, ...]) -> str | None:
    """The first sentence that matches in lower case. Only sentences with one of the cues are tried."""
    if len(text) > 2 * EDGE_READ:
        text = f"{text[:EDGE_READ]}\n{text[-EDGE_READ:]}"
    return next((found.text for found in sentences(text, cues) if pattern.search(found.lowered)), None)


def _arguments(call: Call) -> str:
    if isinstance(call.arguments, dict):
        return msgspec.json.encode(call.arguments, order="sorted").decode()
    return call.arguments or ""
