"""OpenAI Responses: a flat list of items, of which several adjacent ones make a model turn."""

from ingest.messages import openai
from ingest.messages.model import Dialect, Message, Result, make_call
from ingest.messages.parts import content, part_type
from ingest.trajectory import Call, ResultState
from ingest.values import Json, as_dict, as_text, first

PART_TYPES = ("input_text", "output_text", "input_image", "input_file")
# Items that hold nothing the model said or was told in words.
SILENT_ITEMS = ("item_reference", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response", "compaction")
# The application runs these, and answers with an output item. Any other `*_call` is run by the provider.
CLIENT_CALLS = (
    "function_call", "custom_tool_call", "local_shell_call", "shell_call", "apply_patch_call", "computer_call",
    "tool_search_call",
)  # fmt: skip
HOSTED_ARGUMENT_KEYS = ("queries", "code", "revised_prompt")
HOSTED_STATES: dict[str, ResultState] = {"completed": "success", "failed": "failed", "incomplete": "partial"}


def recognises(raw: Json) -> bool:
    kind = part_type(raw)
    if "role" in raw and kind in ("", "message"):
        parts = raw.get("content")
        # Anthropic's responses have `type: "message"` too, so the parts decide where there are any.
        return any(part_type(part) in PART_TYPES for part in parts) if isinstance(parts, list) else bool(kind)
    return kind == "reasoning" or kind in SILENT_ITEMS or _is_call(raw) or _is_output(raw)


def decode(raw: Json) -> list[Message]:
    kind = part_type(raw)
    if kind in SILENT_ITEMS:
        return []
    if _is_output(raw):
        return [Message(role="tool", results=[_result(raw)])]
    if kind == "reasoning":
        thought = content(raw.get("content"))[0] or content(raw.get("summary"))[0]
        # Encrypted reasoning has no words to show.
        return [Message(role="assistant", thought=thought, joins_turn=True)] if thought.strip() else []
    if _is_call(raw):
        return [Message(role="assistant", calls=[_call(raw)], joins_turn=True)]
    message = openai.decode(raw)
    message.joins_turn = message.role == "assistant"
    return [message]


def _is_call(raw: Json) -> bool:
    return part_type(raw).endswith("_call") and part_type(raw) != "tool_call"


def _is_output(raw: Json) -> bool:
    return part_type(raw).endswith(("_call_output", "tool_search_output"))


def _call(raw: Json) -> Call:
    kind = part_type(raw)
    name, call_id = as_text(raw.get("name")) or kind.removesuffix("_call"), as_text(first(raw, "call_id", "id"))
    if kind == "custom_tool_call":
        return Call(name=name, id=call_id, arguments=as_text(raw.get("input")))
    arguments = first(raw, "arguments", "action", "operation")
    call = make_call(name, arguments or {key: raw[key] for key in HOSTED_ARGUMENT_KEYS if key in raw}, call_id)
    if kind not in CLIENT_CALLS:
        call.result = as_text(first(raw, "error", "output", "outputs", "results")) or None
        call.state = "failed" if raw.get("error") else HOSTED_STATES.get(as_text(raw.get("status")))
    return call


def _result(raw: Json) -> Result:
    output = raw.get("output", raw.get("tools"))
    text, media = content([output] if part_type(output) else output)
    failed = raw.get("status") == "failed" or as_dict(output).get("success") is False
    return Result(
        call_id=as_text(first(raw, "call_id", "id")), text=text, media=media, state="failed" if failed else None
    )


DIALECT = Dialect("openai-responses", recognises, decode)
