"""Messages and tools that OpenInference and OpenLLMetry spread over numbered attributes."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import Any, NamedTuple

from ingest.formats.traces import payloads
from ingest.formats.traces.conventions import HIDDEN
from ingest.formats.traces.memo import Memo
from ingest.formats.traces.pack import Entry
from ingest.values import Json, as_text, first, parsed

_FAMILIES = {
    "llm.input_messages": "inputs",
    "gen_ai.prompt": "inputs",
    "llm.output_messages": "outputs",
    "gen_ai.completion": "outputs",
    "llm.tools": "tools",
    "llm.request.functions": "tools",
}
_NUMBERED = re.compile(rf"({'|'.join(map(re.escape, _FAMILIES))})\.(\d{{1,9}})\.(?:message\.|tool\.)?(.+)", re.DOTALL)
_MEMBER = re.compile(r"(tool_calls|contents?)\.(\d{1,9})\.?(?:tool_call\.|message_content\.)?(?:function\.)?(.*)")
_LEGACY_CALL = re.compile(r"function_call[._](name|arguments)(?:_json)?")

# A group is the attributes of one message or tool, as field, value, field, value.
Groups = dict[int, list[str]]
_messages: Memo[list[Entry]] = Memo()
_tool_lists: Memo[str | None] = Memo()


class Flattened(NamedTuple):
    inputs: list[Entry]
    outputs: list[Entry]
    tools: str | None
    # False when the numbering shows that some input was dropped.
    is_whole: bool


def read(attributes: Json) -> Flattened:
    groups: dict[str, Groups] = {family: defaultdict(list) for family in ("inputs", "outputs", "tools")}
    for place, value in zip(map(_place, attributes), attributes.values(), strict=True):
        if place:
            family, index, field = place
            groups[family][index] += field, value if type(value) is str else as_text(value)
    inputs = groups["inputs"]
    return Flattened(
        _entries(inputs, "user"),
        _entries(groups["outputs"], "assistant"),
        _tools(groups["tools"]) if groups["tools"] else None,
        is_whole=max(inputs, default=-1) == len(inputs) - 1,
    )


@lru_cache(maxsize=8192)
def _place(key: str) -> tuple[str, int, str] | None:
    match = _NUMBERED.fullmatch(key)
    return (_FAMILIES[match[1]], int(match[2]), match[3]) if match else None


def _entries(groups: Groups, default_role: str) -> list[Entry]:
    entries: list[Entry] = []
    for index in sorted(groups):
        key = tuple(groups[index])
        if "role" not in key:
            key += "role", "assistant" if "tool_calls" in "".join(key[::2]) else default_role
        if (found := _messages.get(key)) is None:
            found = _messages.keep(key, payloads.decoded(_message(key)), sum(map(len, key)))
        entries += found
    return entries


def _fields(group: tuple[str, ...]) -> Json:
    return dict(zip(group[::2], group[1::2], strict=True))


def _message(group: tuple[str, ...]) -> Json | None:
    """The message in OpenAI's shape; None if it says nothing but that its content is hidden."""
    message: Json = {}
    calls: dict[int, Json] = defaultdict(dict)
    parts: dict[int, Json] = defaultdict(dict)
    for field, value in _fields(group).items():
        if value in HIDDEN and "arguments" not in field:
            continue
        if match := _MEMBER.fullmatch(field):
            (calls if match[1] == "tool_calls" else parts)[int(match[2])][match[3] or "text"] = value
        elif match := _LEGACY_CALL.fullmatch(field):
            calls[0][match[1]] = value
        else:
            message[field] = value
    if parts and not message.get("content"):
        message["content"] = [_part(parts[index]) for index in sorted(parts)]
    elif "content" in message and message.get("role") != "tool":
        message["content"] = payloads.blocks(message["content"])
    message["tool_calls"] = [calls[index] for index in sorted(calls)] or parsed(message.get("tool_calls"))
    if "tool_call_id" in message and message.get("role") == "user":
        message["role"] = "tool"
    is_hidden = any(value in HIDDEN for value in group) and not (calls or message.get("content"))
    return None if is_hidden else message


def _part(fields: Json) -> Any:
    if url := first(fields, "image.image.url", "image.url"):
        return {"type": "image_url", "image_url": {"url": url}}
    if fields.get("type") in ("reasoning", "thinking"):
        return {"type": "thinking", "thinking": fields.get("text")}
    return {"type": "text", "text": fields.get("text")}


def _tools(groups: Groups) -> str | None:
    key = tuple([tuple(groups[index]) for index in sorted(groups)])
    if (found := _tool_lists.get(key)) is None:
        listed = [fields.get("json_schema", fields) for fields in map(_fields, key)]
        found = _tool_lists.keep(key, payloads.tool_list(listed), sum(len(value) for group in key for value in group))
    return found
