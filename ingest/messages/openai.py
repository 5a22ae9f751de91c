"""OpenAI Chat Completions messages, and every provider's tool definitions."""

from ingest.items import BadRecordError
from ingest.messages.model import Message, Result, Role, make_call
from ingest.messages.parts import content
from ingest.trajectory import Call, Tool
from ingest.values import Json, as_dict, as_list, as_name, as_text, first, optional_time, parsed, quoted

ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
ROLE_ALIASES: dict[str, Role] = {"human": "user", "ai": "assistant", "agent": "assistant", "model": "assistant"}


def role_of(raw: Json) -> Role:
    word = str(raw.get("role")).strip().lower()
    role = ROLES.get(word) or ROLE_ALIASES.get(word)
    if role is None:
        raise BadRecordError(f"the role {quoted(raw.get('role'))} is not one of {', '.join(ROLES)}")
    return role


def decode(raw: Json) -> Message:
    role = role_of(raw)
    text, media = content(raw.get("content"))
    name = as_name(raw.get("name")) or ""
    at = optional_time(raw.get("timestamp"))
    if role == "tool":
        call_id = as_text(first(raw, "tool_call_id", "id") or next(iter(as_list(raw.get("tool_call_ids"))), None))
        failed = raw.get("error") or raw.get("is_error")
        result = Result(call_id=call_id, name=name, text=text, media=media, state="failed" if failed else None)
        return Message(role=role, results=[result], at=at)
    return Message(
        role=role,
        name=name,
        text=text or as_text(raw.get("refusal")),
        thought=as_text(first(raw, "reasoning_content", "reasoning", "thinking")),
        media=media,
        calls=_calls(raw),
        at=at,
    )


def _calls(raw: Json) -> list[Call]:
    listed = parsed(raw.get("tool_calls")) or ([raw["function_call"]] if raw.get("function_call") else [])
    if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
        raise BadRecordError("`tool_calls` must be a list of objects")
    return [_call(entry) for entry in join_call_fragments(listed)]


def join_call_fragments(entries: list[Json]) -> list[Json]:
    """Streamed calls come in pieces that share an `index`; only the first piece has the name."""
    calls: list[Json] = []
    latest: dict[int, tuple[Json, list[str]]] = {}
    joined: list[tuple[Json, list[str]]] = []
    for entry in entries:
        index, function = entry.get("index"), as_dict(entry.get("function"))
        if not isinstance(index, int) or not function:
            calls.append(entry)
            continue
        known = latest.get(index)
        repeats_id = known is not None and bool(entry.get("id")) and entry["id"] == known[0].get("id")
        if known is None or (function.get("name") and not repeats_id):
            calls.append(call := entry | {"function": dict(function)})
            joined.append(known := (call, []))
            latest[index] = known
        known[1].append(as_text(function.get("arguments")))
    for call, pieces in joined:
        call["function"]["arguments"] = "".join(pieces)
    return calls


def _call(entry: Json) -> Call:
    if custom := as_dict(entry.get("custom")):
        return Call(
            name=as_text(custom.get("name")), id=as_text(entry.get("id")), arguments=as_text(custom.get("input"))
        )
    function = as_dict(entry.get("function")) or entry
    return make_call(
        first(function, "name", "function"), first(function, "arguments", "args", "input"), entry.get("id")
    )


def tool(raw: Json) -> Tool:
    function = as_dict(first(raw, "function", "custom")) or raw
    return Tool(
        name=as_text(first(function, "name", "type")),
        description=as_text(function.get("description")),
        parameters=as_dict(first(function, "parameters", "input_schema", "inputSchema")) or None,
    )
