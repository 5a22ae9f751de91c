"""Content that the older GenAI conventions, Strands and Logfire record as span events, given as attributes."""

from typing import Any

from ingest.formats.traces import payloads
from ingest.formats.traces.recorded import Event
from ingest.values import Json, as_dict, as_list, as_text, first, parsed

MESSAGE_ROLES = {
    "gen_ai.system.message": "system",
    "gen_ai.user.message": "user",
    "gen_ai.assistant.message": "assistant",
    "gen_ai.tool.message": "tool",
}
CHOICE = "gen_ai.choice"
# These carry the very attributes that other instrumentors put on the span.
DETAIL_EVENTS = ("gen_ai.client.inference.operation.details", "gen_ai.content.prompt", "gen_ai.content.completion")
BEDROCK_BLOCKS = frozenset(("text", "toolUse", "toolResult", "reasoningContent", "image", "json"))


def listed_in(attributes: Json) -> list[Event]:
    """Logfire keeps a span's events in an attribute."""
    members = map(as_dict, as_list(parsed(attributes.get("events"))))
    return [Event(as_text(member.get("event.name")), 0, member) for member in members]


def as_attributes(events: list[Event], *, of_tool: bool) -> Json:
    found: Json = {}
    for name, _, attributes in events:
        if name in DETAIL_EVENTS:
            found |= attributes
        elif name == CHOICE and of_tool:
            found["gen_ai.tool.call.result"] = {"content": parsed(attributes.get("message"))}
        elif name == CHOICE:
            body = _body(attributes)
            found.setdefault("gen_ai.output.messages", [_choice(body)])
            found.setdefault("gen_ai.response.finish_reasons", body.get("finish_reason"))
        elif name in MESSAGE_ROLES and of_tool:
            found["gen_ai.tool.call.arguments"] = attributes.get("content")
        elif name in MESSAGE_ROLES:
            found.setdefault("messages", []).append(_message(MESSAGE_ROLES[name], _body(attributes)))
    if history := found.pop("messages", None):
        found.setdefault("gen_ai.input.messages", history)
    return found


def _body(attributes: Json) -> Json:
    return as_dict(parsed(first(attributes, "gen_ai.event.content", "body"))) or attributes


def _choice(body: Json) -> Json:
    message = body.get("message")
    fields = as_dict(parsed(message))
    if fields.keys().isdisjoint(("role", "content", "tool_calls")):
        fields = {"content": message}
    return _message("assistant", body | fields)


def _message(role: str, body: Json) -> Json:
    return {
        "role": role,
        "content": _content(body.get("content")),
        "tool_calls": parsed(body.get("tool_calls")),
        "tool_call_id": first(body, "id", "tool_call_id"),
    }


def _content(value: Any) -> Any:
    listed = parsed(value)
    is_bedrock = isinstance(listed, list) and all(not BEDROCK_BLOCKS.isdisjoint(as_dict(block)) for block in listed)
    return listed if is_bedrock else payloads.blocks(value)
