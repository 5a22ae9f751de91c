"""Amazon Bedrock's Converse messages, which Strands also writes. A block has no type: its key says what it is."""

from ingest.messages import openai
from ingest.messages.model import Dialect, Message, Result, make_call
from ingest.messages.parts import content
from ingest.values import Json, as_dict, as_text

OWN_BLOCKS = frozenset(("toolUse", "toolResult", "reasoningContent"))


def recognises(raw: Json) -> bool:
    blocks = raw.get("content")
    return "role" in raw and isinstance(blocks, list) and any(not OWN_BLOCKS.isdisjoint(as_dict(b)) for b in blocks)


def decode(raw: Json) -> list[Message]:
    blocks = list(map(as_dict, raw["content"]))
    role = "user" if raw["role"] == "tool" else raw["role"]
    message = openai.decode({"role": role, "content": [block for block in blocks if "text" in block]})
    for block in blocks:
        if call := as_dict(block.get("toolUse")):
            message.calls.append(make_call(call.get("name"), call.get("input"), call.get("toolUseId")))
        elif result := as_dict(block.get("toolResult")):
            message.results.append(_result(result))
        elif reasoning := as_dict(block.get("reasoningContent")):
            message.thought += as_text(as_dict(reasoning.get("reasoningText")).get("text"))
    return [message]


def _result(result: Json) -> Result:
    body = result.get("content")
    parts = [as_dict(part).get("json", part) for part in body] if isinstance(body, list) else body
    failed = result.get("status") == "error"
    return Result(call_id=as_text(result.get("toolUseId")), text=content(parts)[0], state="failed" if failed else None)


DIALECT = Dialect("bedrock-converse", recognises, decode)
