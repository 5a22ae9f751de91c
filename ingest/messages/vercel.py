"""Vercel AI SDK messages: UI messages, which hold whole tool loops, and model messages."""

from typing import Any

from ingest.messages import openai
from ingest.messages.model import Dialect, Message, Result, make_call
from ingest.messages.parts import MEDIA_TYPES, content, part_type
from ingest.trajectory import ResultState
from ingest.values import Json, as_dict, as_list, as_text, first, optional_time

NAME = "vercel-ai"
# By a UI part's state, or by the type of a model message's output.
FAILURES: dict[str, ResultState] = {
    "output-error": "failed",
    "error-text": "failed",
    "error-json": "failed",
    "output-denied": "blocked",
    "execution-denied": "blocked",
}
ANSWERED = ("output-available", "result", *FAILURES)
TYPED_OUTPUTS = ("text", "json", "content", *FAILURES)


def recognises(raw: Json) -> bool:
    if "role" not in raw:
        return False
    if isinstance(parts := raw.get("parts"), list):
        kinds = {part_type(part) for part in parts}
        # OpenTelemetry's parts are typed too, but keep their text under `content` and spell `tool_call`.
        has_text = any(part_type(part) in ("text", "reasoning") and "text" in part for part in parts)
        is_ours = has_text or "step-start" in kinds or any(map(_is_tool_part, parts))
        return is_ours and kinds.isdisjoint(("tool_call", "tool_call_response"))
    parts = as_list(raw.get("content"))
    return "toolInvocations" in raw or any(
        _is_tool_part(part) or (part_type(part) == "reasoning" and "text" in part and "tool_calls" not in raw)
        for part in parts
    )


def decode(raw: Json) -> list[Message]:
    role, at = openai.role_of(raw), optional_time(raw.get("createdAt"))
    turns = [Message(role=role, at=at)]
    for part in map(as_dict, _parts(raw)):
        kind, message = part_type(part), turns[-1]
        if kind == "step-start":
            turns.append(Message(role=role, at=at))
        elif kind == "text":
            if message.results and role == "assistant":
                # Text after a result is the next turn, even where no marker says so.
                turns.append(message := Message(role=role, at=at))
            message.text = _joined(message.text, part.get("text"))
        elif kind == "reasoning":
            message.thought = _joined(message.thought, first(part, "text", "reasoning"))
        elif kind in MEDIA_TYPES:
            message.media += content([part])[1]
        elif _is_tool_part(part):
            _add_tool_part(message, part)
    return [message for message in turns if not message.is_empty] or ([] if role == "tool" else turns[:1])


def _parts(raw: Json) -> list[Any]:
    listed = first(raw, "parts", "content")
    if isinstance(listed, list):
        return listed
    # Version 4, before it had parts.
    invocations = [
        {"type": "tool-invocation", "toolInvocation": entry} for entry in as_list(raw.get("toolInvocations"))
    ]
    return [*invocations, *([{"type": "text", "text": listed}] if listed else [])]


def _is_tool_part(part: Any) -> bool:
    kind = part_type(part)
    return kind == "dynamic-tool" or (kind.startswith("tool-") and not kind.startswith("tool-approval-"))


def _add_tool_part(message: Message, part: Json) -> None:
    kind, fields = part_type(part), as_dict(part.get("toolInvocation")) or part
    name, call_id = as_text(fields.get("toolName")) or kind.removeprefix("tool-"), as_text(fields.get("toolCallId"))
    state, output = as_text(fields.get("state")), first(fields, "errorText", "output", "result", "error")
    is_result = kind in ("tool-result", "tool-error") and not state
    if not is_result:
        message.calls.append(make_call(name, first(fields, "input", "args", "rawInput"), call_id))
        if state not in ANSWERED:
            return
    result = Result(call_id=call_id, name=name, text=as_text(output))
    if is_result and part_type(output) in TYPED_OUTPUTS:
        state, value = part_type(output), first(output, "value", "reason")
        result.text, result.media = content(value) if state == "content" else (as_text(value), [])
    result.text = result.text or as_text(as_dict(fields.get("approval")).get("reason"))
    result.state = FAILURES.get(state, "partial" if fields.get("preliminary") else None)
    if fields.get("isError") or kind == "tool-error":
        result.state = "failed"
    message.results.append(result)


def _joined(earlier: str, value: Any) -> str:
    return "\n".join(filter(None, (earlier, as_text(value))))


DIALECT = Dialect(NAME, recognises, decode)
