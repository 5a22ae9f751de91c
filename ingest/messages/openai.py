"""OpenAI Chat Completions messages, tools and responses."""

from typing import Any

from ingest.items import BadRecordError
from ingest.messages.model import Message, Result, Role, make_call
from ingest.trajectory import Call, Tool, Turn
from ingest.values import Json, as_dict, as_float, as_int, as_name, as_text, as_time, first

ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}


def decode(raw: Json) -> Message:
    role = ROLES.get(str(raw.get("role")).lower())
    if role is None:
        raise BadRecordError(f"the role {as_text(raw.get('role'))[:40]!r} is not one of {', '.join(ROLES)}")
    text, media = content(raw.get("content"))
    name = as_name(raw.get("name")) or ""
    at = as_time(raw.get("timestamp"))
    if role == "tool":
        call_id = as_text(first(raw, "tool_call_id", "id"))
        failed = raw.get("error") or raw.get("is_error")
        result = Result(call_id=call_id, name=name, text=text, media=media, state="failed" if failed else None)
        return Message(role=role, results=[result], at=at)
    return Message(
        role=role,
        name=name,
        text=text or as_text(raw.get("refusal")),
        thought=as_text(first(raw, "reasoning_content", "reasoning")),
        media=media,
        calls=_calls(raw),
        at=at,
    )


def content(value: Any) -> tuple[str, list[str]]:
    """The text and the media references of a string or a list of parts."""
    if not isinstance(value, list):
        return as_text(value), []
    texts, media = [], []
    for part in value:
        fields = as_dict(part)
        if image := fields.get("image_url"):
            media.append(as_text(as_dict(image).get("url", image)))
        else:
            texts.append(as_text(fields.get("text", fields.get("refusal", part))))
    return "\n".join(texts), media


def _calls(raw: Json) -> list[Call]:
    listed = raw.get("tool_calls") or ([raw["function_call"]] if raw.get("function_call") else [])
    if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
        raise BadRecordError("`tool_calls` must be a list of objects")
    return [_call(entry) for entry in listed]


def _call(entry: Json) -> Call:
    if custom := as_dict(entry.get("custom")):
        return Call(
            name=as_text(custom.get("name")), id=as_text(entry.get("id")), arguments=as_text(custom.get("input"))
        )
    function = as_dict(entry.get("function")) or entry
    return make_call(function.get("name"), function.get("arguments"), entry.get("id"))


def tool(raw: Json) -> Tool:
    function = as_dict(raw.get("function")) or raw
    return Tool(
        name=as_text(first(function, "name", "type")),
        description=as_text(function.get("description")),
        parameters=as_dict(first(function, "parameters", "input_schema")) or None,
    )


def turn(response: Json) -> Turn:
    """What a completion, or a logged message that carries the same keys, says of its model call."""
    usage = as_dict(response.get("usage"))
    choices = response.get("choices")
    choice = as_dict(choices[0]) if isinstance(choices, list) and choices else response
    return Turn(
        provider=as_name(response.get("provider")),
        model=as_name(response.get("model")),
        input_tokens=as_int(usage.get("prompt_tokens")),
        cached_tokens=as_int(as_dict(usage.get("prompt_tokens_details")).get("cached_tokens")),
        output_tokens=as_int(usage.get("completion_tokens")),
        cost_usd=as_float(usage.get("cost", response.get("cost"))),
        started_at=as_time(response.get("created")),
        stop_reason=as_name(choice.get("finish_reason")),
    )
