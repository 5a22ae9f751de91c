"""A tool span's name, arguments and result, out of the wrappers that frameworks put round them."""

from typing import Any

from ingest.formats.traces import conventions as keys
from ingest.formats.traces.pack import Pack, ToolUse, to_json
from ingest.messages.frameworks import langchain
from ingest.messages.parts import content
from ingest.values import Json, as_dict, as_name, as_text, first, parsed

NAME_PREFIXES = ("execute_tool ", "running tool: ", "Tool: ")
# A result is parsed only when it has one of these, since most are plain data.
WRAPPER_MARKS = ('"content"', '"output"', '"parts"')
RESULT_WRAPPER_KEYS = frozenset(("content", "isError", "is_error", "structuredContent", "meta", "_meta"))


def name(attributes: Json, span_name: str) -> str:
    if named := as_name(first(attributes, *keys.TOOL_NAME)):
        return named
    for prefix in NAME_PREFIXES:
        span_name = span_name.removeprefix(prefix)
    return span_name.removesuffix(".tool")


def read(attributes: Json, pack: Pack) -> ToolUse:
    use = ToolUse(id=as_name(first(attributes, *keys.TOOL_CALL_ID)) or "")
    use.failed = attributes.get("gen_ai.tool.status") == "error"
    arguments, result = first(attributes, *keys.TOOL_ARGUMENTS), first(attributes, *keys.TOOL_RESULT)
    if arguments is None and (part := _part(attributes.get("gen_ai.input.messages"))):
        arguments = part.get("arguments")
    if result is None and (part := _part(attributes.get("gen_ai.output.messages"))):
        result = {"content": part.get("response")}
    use.arguments = pack.add_text(_text(arguments))
    use.result = pack.add_text(_text(_unwrapped(result, use)))
    return use


def _part(messages: Any) -> Json:
    """Strands records a tool's input and output each as a message with one part."""
    match parsed(messages):
        case [{"parts": [dict() as part]}]:
            return part
    return {}


def _text(value: Any) -> str | None:
    if value is None or value in keys.HIDDEN:
        return None
    return value if isinstance(value, str) else to_json(value)


def _unwrapped(result: Any, use: ToolUse) -> Any:
    """The result inside a LangChain tool message or an MCP reply, which may also name the call and its failure."""
    if isinstance(result, str) and not (result.startswith("{") and any(mark in result for mark in WRAPPER_MARKS)):
        return result
    body = as_dict(parsed(result))
    if "output" in body and body.keys() <= {"output", "kwargs"}:
        return _unwrapped(body["output"], use)
    fields = langchain.fields(body)
    if "tool_call_id" in fields:
        use.id = use.id or as_text(fields["tool_call_id"])
        use.failed |= fields.get("status") == "error"
        return content(fields.get("content"))[0]
    if isinstance(body.get("content"), list) and body.keys() <= RESULT_WRAPPER_KEYS:
        use.failed |= first(body, "isError", "is_error") is True
        return content(body["content"])[0]
    return result
