"""Providers' messages, decoded once for every envelope that carries them."""

from typing import Any

from ingest.items import BadRecordError
from ingest.messages import frameworks, openai
from ingest.messages.model import Dialect, Message
from ingest.trajectory import Tool
from ingest.values import parsed

# The first that recognises a message decodes it; OpenAI's shape is the default.
DIALECTS: tuple[Dialect, ...] = (*frameworks.DIALECTS,)


def decode(raw: Any) -> list[Message]:
    """Decode one entry of a message list, whichever provider wrote it. An entry may hold several turns, or none."""
    if not isinstance(raw, dict):
        raise BadRecordError("a message must be a JSON object")
    dialect = next((dialect for dialect in DIALECTS if dialect.recognises(raw)), None)
    return dialect.decode(raw) if dialect else [openai.decode(raw)]


def decode_tools(raw: Any) -> list[Tool] | None:
    """Decode a list of tool definitions; None where the source has no list."""
    listed = parsed(raw)
    if not isinstance(listed, list):
        return None
    return [openai.tool(entry) for entry in map(parsed, listed) if isinstance(entry, dict)]
