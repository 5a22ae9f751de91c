"""Anthropic Messages: thoughts, calls and results are blocks of a message's content."""

from ingest.messages import openai
from ingest.messages.model import Dialect, Message, Result, make_call
from ingest.messages.parts import content, part_type
from ingest.values import Json, as_dict, as_int, as_text, first

CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use")
# A provider-side tool has a result block of its own, such as `web_search_tool_result`.
RESULT_SUFFIX = "tool_result"
THOUGHT_BLOCKS = ("thinking", "redacted_thinking")


def recognises(raw: Json) -> bool:
    blocks = raw.get("content")
    return "role" in raw and isinstance(blocks, list) and any(map(_is_own_block, map(part_type, blocks)))


def decode(raw: Json) -> list[Message]:
    blocks = raw["content"]
    message = openai.decode(raw | {"content": [block for block in blocks if not _is_own_block(part_type(block))]})
    # Gateways write a call twice: as a block, and in OpenAI's `tool_calls`.
    has_calls = bool(message.calls)
    thoughts = []
    for block in blocks:
        kind = part_type(block)
        if kind in CALL_BLOCKS and not has_calls:
            message.calls.append(make_call(block.get("name"), block.get("input"), block.get("id")))
        elif kind.endswith(RESULT_SUFFIX):
            message.results.append(_result(block))
        elif kind in THOUGHT_BLOCKS:
            thoughts.append(as_text(first(block, "thinking", "text")))
    message.thought = "\n\n".join(filter(None, thoughts)) or message.thought
    if message.role == "tool" and len(message.results) > 1:
        del message.results[0]
    return [message]


def _is_own_block(kind: str) -> bool:
    return kind in CALL_BLOCKS or kind in THOUGHT_BLOCKS or kind.endswith(RESULT_SUFFIX)


def _result(block: Json) -> Result:
    body = block.get("content")
    text, media = content(body)
    failed = block.get("is_error") or part_type(body).endswith("_error")
    return Result(
        call_id=as_text(block.get("tool_use_id")),
        text=text,
        media=media,
        state="failed" if failed else None,
        exit_code=as_int(as_dict(body).get("return_code")),
    )


DIALECT = Dialect("anthropic-messages", recognises, decode)
