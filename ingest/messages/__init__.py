"""Providers' messages, decoded once for every envelope that carries them."""

from typing import Any

from ingest.items import BadRecordError
from ingest.messages import anthropic, frameworks, openai, responses, vercel
from ingest.messages.model import Dialect, Message
from ingest.messages.parts import content
from ingest.trajectory import Tool
from ingest.values import Json, as_dict, first, parsed

# The first that recognises a message decodes it; OpenAI's shape is the default.
DIALECTS: tuple[Dialect, ...] = (vercel.DIALECT, *frameworks.DIALECTS, anthropic.DIALECT, responses.DIALECT)


def decode(raw: Any) -> list[Message]:
    """Decode one entry of a message list, whichever provider wrote it. An entry may hold several turns, or none."""
    if not isinstance(raw, dict):
        raise BadRecordError("a message must be a JSON object")
    dialect = next((dialect for dialect in DIALECTS if dialect.recognises(raw)), None)
    if dialect is None:
        return [openai.decode(raw)]
    decoded = dialect.decode(raw)
    for message in decoded:
        message.dialect = dialect.name
    return decoded


def is_message(raw: Json) -> bool:
    return "role" in raw or any(dialect.recognises(raw) for dialect in DIALECTS)


def is_response(raw: Json) -> bool:
    """Whether this is a completion that wraps its messages. An Anthropic response is itself a message."""
    return "role" not in raw and (isinstance(raw.get("choices"), list) or raw.get("object") == "response")


def decode_system(request: Json) -> list[Message]:
    """The system prompt that an Anthropic or a Responses request holds beside its messages."""
    text = content(first(request, "system", "instructions", "system_prompt"))[0]
    return [Message(role="system", text=text)] if text else []


def replies(response: Json) -> list[Any]:
    """The entries, for `decode`, that a Chat Completions, Responses or Anthropic response adds to the history."""
    if isinstance(choices := response.get("choices"), list):
        return [{"role": "assistant"} | as_dict(as_dict(choice).get("message")) for choice in choices[:1]]
    if isinstance(output := response.get("output"), list):
        return output
    return [response] if "role" in response else []


def decode_tools(raw: Any) -> list[Tool] | None:
    """Decode a list of tool definitions; None where the source has no list."""
    listed = parsed(raw)
    if not isinstance(listed, list):
        return None
    return [openai.tool(entry) for entry in map(parsed, listed) if isinstance(entry, dict)]
