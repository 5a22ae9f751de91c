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
# What a layout holds for each name besides its text, in the memo's unit.
_SIZE_OF_A_NAME = 150

Texts = tuple[str, ...]


class _Group(NamedTuple):
    """The attributes of one message or tool."""

    fields: Texts
    # Where their values are among those of the layout's keys.
    place: slice
    # For a message that names none.
    role: str


class _Layout(NamedTuple):
    """What a span's attribute names alone say. An instrumentor writes the same few lists of names again and again."""

    keys: list[str]
    inputs: list[_Group]
    outputs: list[_Group]
    tools: list[_Group]
    is_whole: bool


_layouts: Memo[_Layout] = Memo()
_messages: Memo[list[Entry]] = Memo()
_tool_lists: Memo[str | None] = Memo()


class Flattened(NamedTuple):
    inputs: list[Entry]
    outputs: list[Entry]
    tools: str | None
    # False when the numbering shows that some input was dropped.
    is_whole: bool


def read(attributes: Json) -> Flattened:
    if (layout := _layouts.get(names := tuple(attributes))) is None:
        layout = _layouts.keep(names, _layout(names), sum(map(len, names)) + _SIZE_OF_A_NAME * len(names))
    values = tuple(map(attributes.__getitem__, layout.keys))
    if set(map(type, values)) != {str}:
        values = tuple(map(as_text, values))
    tools = _tools(layout.tools, values) if layout.tools else None
    return Flattened(_entries(layout.inputs, values), _entries(layout.outputs, values), tools, layout.is_whole)


def _layout(names: Texts) -> _Layout:
    numbered: dict[str, dict[int, dict[str, str]]] = {family: defaultdict(dict) for family in _FAMILIES.values()}
    for name in names:
        if place := _place(name):
            family, index, field = place
            numbered[family][index][field] = name
    keys: list[str] = []

    def groups(family: str) -> list[_Group]:
        found = []
        for _, named in sorted(numbered[family].items()):
            role = "assistant" if family == "outputs" or "tool_calls" in "".join(named) else "user"
            found.append(_Group(tuple(named), slice(len(keys), len(keys) + len(named)), role))
            keys.extend(named.values())
        return found

    is_whole = max(numbered["inputs"], default=-1) == len(numbered["inputs"]) - 1
    return _Layout(keys, groups("inputs"), groups("outputs"), groups("tools"), is_whole)


@lru_cache(maxsize=8192)
def _place(key: str) -> tuple[str, int, str] | None:
    match = _NUMBERED.fullmatch(key)
    return (_FAMILIES[match[1]], int(match[2]), match[3]) if match else None


def _entries(groups: list[_Group], values: Texts) -> list[Entry]:
    entries: list[Entry] = []
    for fields, place, role in groups:
        if (found := _messages.get(key := (fields, own := values[place], role))) is None:
            message = _message({"role": role} | dict(zip(fields, own, strict=True)))
            found = _messages.keep(key, payloads.decoded(message), sum(map(len, own)))
        entries += found
    return entries


def _message(fields: dict[str, str]) -> Json | None:
    """The message in OpenAI's shape; None if it says nothing but that its content is hidden."""
    message: Json = {}
    calls: dict[int, Json] = defaultdict(dict)
    parts: dict[int, Json] = defaultdict(dict)
    for field, value in fields.items():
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
    is_hidden = not (calls or message.get("content")) and any(value in HIDDEN for value in fields.values())
    return None if is_hidden else message


def _part(fields: Json) -> Any:
    if url := first(fields, "image.image.url", "image.url"):
        return {"type": "image_url", "image_url": {"url": url}}
    if fields.get("type") in ("reasoning", "thinking"):
        return {"type": "thinking", "thinking": fields.get("text")}
    return {"type": "text", "text": fields.get("text")}


def _tools(groups: list[_Group], values: Texts) -> str | None:
    key = tuple([(fields, values[place]) for fields, place, _ in groups])
    if (found := _tool_lists.get(key)) is None:
        tools = [dict(zip(fields, own, strict=True)) for fields, own in key]
        listed = [tool.get("json_schema", tool) for tool in tools]
        found = _tool_lists.keep(key, payloads.tool_list(listed), sum(len(value) for _, own in key for value in own))
    return found
