"""LangChain messages: serialised constructors, plain dumps, and the mixtures that tracers write. Read as data only."""

from ingest.messages import anthropic, openai
from ingest.messages.model import Dialect, Message, make_call
from ingest.messages.parts import content, part_type
from ingest.values import Json, as_dict, as_list, as_text, first

ROLES = {
    "human": "user",
    "ai": "assistant",
    "system": "system",
    "tool": "tool",
    "function": "tool",
    "chat": "user",
}
# Blocks that repeat `tool_calls`.
CALL_BLOCKS = ("tool_call", "tool_call_chunk", "invalid_tool_call", "function_call")


def recognises(raw: Json) -> bool:
    if "role" in raw:
        has_args = any("args" in as_dict(call) for call in as_list(raw.get("tool_calls")))
        return has_args or "additional_kwargs" in raw or "invalid_tool_calls" in raw
    return _role(raw) is not None and ("content" in fields(raw) or "lc" in raw)


def fields(raw: Json) -> Json:
    return as_dict(raw.get("kwargs") if "lc" in raw else raw.get("data")) or raw


def decode(raw: Json) -> list[Message]:
    body = fields(raw)
    extra = as_dict(body.get("additional_kwargs"))
    role = as_text(body.get("role")) or _role(raw)
    plain = {
        "role": ROLES.get(as_text(role), role),
        "name": body.get("name"),
        "content": _content(body.get("content")),
        "tool_call_id": body.get("tool_call_id"),
        "is_error": body.get("status") == "error",
        "reasoning_content": extra.get("reasoning_content"),
        "refusal": extra.get("refusal"),
        "tool_calls": extra.get("tool_calls"),
        "function_call": extra.get("function_call"),
    }
    (message,) = anthropic.decode(plain) if anthropic.recognises(plain) else [openai.decode(plain)]
    listed = [call for key in ("tool_calls", "invalid_tool_calls") for call in as_list(body.get(key))]
    if listed:
        functions = [as_dict(call) | as_dict(as_dict(call).get("function")) for call in listed]
        message.calls = [
            make_call(call.get("name"), first(call, "args", "arguments"), call.get("id")) for call in functions
        ]
    return [message]


def _role(raw: Json) -> str | None:
    """From `type`, or from the class that a constructor names."""
    path = raw.get("id")
    name = as_text(path[-1]) if "lc" in raw and isinstance(path, list) and path else part_type(raw)
    return ROLES.get(name.removesuffix("Chunk").removesuffix("Message").lower())


def _content(value: object) -> object:
    if not isinstance(value, list):
        return value
    return [
        {"type": "thinking", "thinking": _thought(block)} if part_type(block) == "reasoning" else block
        for block in value
        if part_type(block) not in CALL_BLOCKS
    ]


def _thought(block: Json) -> str:
    return content(first(block, "reasoning", "summary", "text"))[0]


DIALECT = Dialect("langchain", recognises, decode)
