"""Finding the messages and tools in a recorded request or reply, whose shape is the provider's or the framework's."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from ingest import messages
from ingest.formats.traces.conventions import HIDDEN
from ingest.formats.traces.memo import Memo
from ingest.formats.traces.pack import Entry, entry, to_json
from ingest.items import BadRecordError
from ingest.messages import openai
from ingest.messages.model import Message, Role
from ingest.messages.parts import content, part_type
from ingest.values import DECODER, Json, as_dict, as_list, as_text, first, parsed

HISTORY_KEYS = ("messages", "contents", "input", "prompt", "prompts")
SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction", "system_prompt")
# Where an agent's own input and output hold the words that a person wrote or read.
TASK_KEYS = ("task", "query", "question", "message", "user_input", "user_prompt", "new_message", "inputs", "args")
ANSWER_KEYS = ("messages", "message", "output", "outputs", "final_output", "answer", "result", "response")
# Roles that frameworks invent. smolagents restates each reply as a `tool-call` message.
ROLES: dict[str, str | None] = {
    "human": "user", "ai": "assistant", "model": "assistant", "agent": "assistant", "chatbot": "assistant",
    "tool-response": "tool", "tool-call": None,
}  # fmt: skip
BLOCK_TYPES = ("text", "tool_use", "tool_result", "thinking", "image", "image_url", "input_text", "output_text")
PLAIN_KEYS = frozenset(("role", "content", "tool_calls", "tool_call_id", "name"))
SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema", "parametersJsonSchema")

_split = msgspec.json.Decoder(list[msgspec.Raw] | dict[str, msgspec.Raw]).decode
_entries: Memo[list[Entry]] = Memo()
_tool_lists: Memo[str | None] = Memo()


class Request(NamedTuple):
    entries: list[Entry]
    tools: str | None = None


def decoded(raw: Any) -> list[Entry]:
    """One entry of a message list. One that cannot be read is left out, so that the rest of its span is kept."""
    if isinstance(raw, list):
        # LangChain nests a batch of histories, and also takes pairs of role and text.
        if len(raw) == 2 and isinstance(raw[0], str) and raw[0] in (*ROLES, "user", "system", "assistant"):
            return decoded({"role": raw[0], "content": raw[1]})
        return [found for member in raw for found in decoded(member)]
    if isinstance(raw, str):
        return said("user", raw)
    if not isinstance(raw, dict) or _offered_tool(raw):
        return []
    if isinstance(role := raw.get("role"), str) and role not in openai.ROLES:
        # Langfuse's LangChain handler may give a tool's name as the role of its result.
        role = role.lower().removeprefix("messagerole.")
        unknown = "tool" if "tool_call_id" in raw else "user"
        raw = raw | {"role": role if role in openai.ROLES else ROLES.get(role, unknown)}
    if "blocks" in raw and "content" not in raw:
        raw = raw | {"content": raw["blocks"]}
    try:
        found = [openai.decode(raw)] if _is_plain(raw) else messages.decode(raw)
    except BadRecordError:
        return []
    for call in (call for message in found for call in message.calls if call.arguments in HIDDEN):
        call.arguments, call.malformed = None, False
    return list(map(entry, found))


def _is_plain(raw: Json) -> bool:
    """Text and calls under OpenAI's keys, which no other dialect needs to be asked about."""
    if "role" not in raw or not raw.keys() <= PLAIN_KEYS or isinstance(raw.get("content"), list | dict):
        return False
    # LangChain's calls stand under the same key.
    return not any("args" in as_dict(call) for call in as_list(raw.get("tool_calls")))


def said(role: Role, text: str) -> list[Entry]:
    return [entry(Message(role=role, text=text))] if text.strip() and text not in HIDDEN else []


def blocks(text: Any) -> Any:
    """Content blocks that were written as a JSON string; any other content unchanged."""
    if isinstance(text, str) and text.startswith("[{") and isinstance(listed := parsed(text), list):
        return listed if all(part_type(block) in BLOCK_TYPES for block in listed) else text
    return text


def request(value: Any, *, of_agent: bool = False) -> Request:
    """An agent's input, unlike a model's, may be any object, in which the task is looked for."""
    value = _opened(value)
    if isinstance(value, list):
        offered = [tool for raw in value if isinstance(raw, dict) and (tool := _offered_tool(raw))]
        return Request([found for raw in value for found in _remembered(raw)], tool_list(offered) if offered else None)
    if not isinstance(value, dict):
        return Request(said("user", as_text(value)))
    if messages.is_message(value):
        return Request(decoded(value))
    fields = value | as_dict(_whole(first(value, "config", "kwargs")))
    keys = HISTORY_KEYS + TASK_KEYS if of_agent else HISTORY_KEYS
    found = (request(fields[key], of_agent=of_agent) for key in keys if key in fields)
    history = next((inner for inner in found if inner.entries), Request([]))
    prompt = system(_whole(first(fields, *SYSTEM_KEYS)))
    return Request(prompt + history.entries, tool_list(first(fields, "tools", "functions")) or history.tools)


def system(value: Any) -> list[Entry]:
    value = parsed(value)
    parts = as_dict(value).get("parts", value)
    if isinstance(parts, list):
        parts = [as_dict(part).get("content", part) for part in parts]
    return said("system", content(parts)[0])


def reply(value: Any, *, of_agent: bool = False) -> list[Entry]:
    """What a model or an agent answered. An object that holds no message is itself the answer."""
    body = parsed(value)
    if isinstance(body, str) and body.startswith(('{"', '[{"')):
        # Cut off by a length limit. The next request repeats the reply whole.
        return []
    listed = _replies(body, of_agent)
    if listed is None:
        return said("assistant", as_text(value)) if body not in ({}, []) else []
    return decoded(listed)


def _replies(body: Any, of_agent: bool) -> list[Any] | None:
    if isinstance(body, str):
        return [{"role": "assistant", "content": body}] if body.strip() and body not in HIDDEN else []
    if isinstance(body, list):
        return _listed_replies(body)
    if not isinstance(body, dict):
        return None
    if messages.is_message(body):
        return [body]
    for key in ("generations", "candidates", "choices"):
        if isinstance(choices := body.get(key), list):
            return _first_choice(choices)
    if "parts" in as_dict(body.get("content")):
        return [{"role": "model"} | body["content"]]
    if isinstance(calls := first(body, "toolCalls", "tool_calls"), list):
        return [{"role": "assistant", "content": first(body, "text", "content"), "tool_calls": vercel_calls(calls)}]
    inner = (body[key] for key in ANSWER_KEYS if body.get(key) and (of_agent or not isinstance(body[key], str)))
    return next((found for member in inner if (found := _replies(member, of_agent)) is not None), None)


def _listed_replies(listed: list[Any]) -> list[Any] | None:
    members = [as_dict(member) for member in listed]
    if any(map(messages.is_message, members)):
        return listed
    if members and all("toolName" in member or "tool.name" in member for member in members):
        return [{"role": "assistant", "tool_calls": vercel_calls(members)}]
    if members and all(part_type(member) in BLOCK_TYPES for member in members):
        return [{"role": "assistant", "content": members}]
    return None


def _first_choice(choices: list[Any]) -> list[Any]:
    choice = choices[0] if choices else None
    if isinstance(choice, list):
        return _first_choice(choice)
    fields = as_dict(choice)
    message = as_dict(first(fields, "message", "content", "delta"))
    if message or "text" in fields:
        return [
            message if messages.is_message(message) else {"role": "assistant", "content": fields.get("text")} | message
        ]
    return []


def vercel_calls(listed: Any) -> list[Json]:
    """Calls as the AI SDK and any-agent list them, in OpenAI's shape."""
    return [
        {
            "id": first(call, "toolCallId", "id"),
            "name": first(call, "toolName", "tool.name", "name"),
            "arguments": first(call, "input", "args", "tool.args", "arguments"),
            "function": call.get("function"),
        }
        for call in map(as_dict, as_list(listed))
    ]


def tool_list(value: Any) -> str | None:
    """The JSON of a list of `Tool`; None where no list was recorded."""
    key = bytes(value) if isinstance(value, msgspec.Raw) else value
    if not isinstance(key, str | bytes):
        return _tool_list(value)
    if (found := _tool_lists.get(key)) is None:
        found = _tool_lists.keep(key, _tool_list(_whole(value)), len(key))
    return found


def _tool_list(value: Any) -> str | None:
    listed = parsed(value)
    if not isinstance(listed, list):
        return None
    definitions = []
    for raw in map(parsed, listed):
        if not isinstance(raw, dict):
            # One definition was cut off or hidden, and a partial list would pass for a whole one.
            return None
        declared = first(raw, "function_declarations", "functionDeclarations")
        for tool in map(as_dict, declared if isinstance(declared, list) else [raw]):
            tool = as_dict(first(tool, "function", "toolSpec")) or tool
            schema = as_dict(parsed(first(tool, *SCHEMA_KEYS)))
            definitions.append(tool | {"parameters": schema.get("json", schema)})
    return to_json(msgspec.to_builtins(messages.decode_tools(definitions)))


def _offered_tool(raw: Json) -> Json | None:
    """Langfuse's LangChain handler appends each tool's definition to the history, as a tool message."""
    body = raw.get("content")
    if raw.get("role") == "tool" and isinstance(body, dict) and "tool_call_id" not in raw:
        return body if "function" in body or any(key in body for key in SCHEMA_KEYS) else None
    return None


def _opened(value: Any) -> Any:
    """JSON text one level down, with the members left unparsed, since most were seen in an earlier span."""
    is_raw = isinstance(value, msgspec.Raw)
    if not is_raw and not (isinstance(value, str) and value.lstrip()[:1] in ("{", "[")):
        return value
    try:
        opened = _split(value)
    except (msgspec.MsgspecError, UnicodeError):
        return _whole(value) if is_raw else _complete_part(value)
    if isinstance(opened, dict) and not opened.keys().isdisjoint(("type", "role", "parts")):
        # It may be a single message, which the dialects can only tell when it is parsed.
        return {key: _whole(member) for key, member in opened.items()}
    return opened


def _whole(value: Any) -> Any:
    return DECODER.decode(str(value, "utf-8")) if isinstance(value, msgspec.Raw) else value


def _remembered(raw: Any) -> list[Entry]:
    if not isinstance(raw, msgspec.Raw):
        return decoded(raw)
    if (found := _entries.get(key := bytes(raw))) is not None:
        return found
    if key.startswith((b"[{", b"[\n")):
        return request(raw).entries
    return _entries.keep(key, decoded(_whole(raw)), len(key))


def _complete_part(text: str) -> Any:
    """What strict parsing refused: JSON with NaN or raw newlines, plain text, or a history cut off by a limit."""
    if (value := parsed(text)) is not text:
        return value
    if not text.lstrip("[{ \n").startswith('"'):
        return text
    return list(_complete_members(text, text.find("[")))


def _complete_members(text: str, place: int) -> Iterator[Any]:
    while place >= 0 and (place := text.find("{", place)) >= 0:
        try:
            member, place = DECODER.raw_decode(text, place)
        except ValueError:
            return
        yield member
        if not text.startswith(",", place):
            return
