"""Messages of OpenTelemetry's GenAI conventions: a role and typed parts."""

from ingest.messages import openai
from ingest.messages.model import Dialect, Message, Result, make_call
from ingest.messages.parts import content, part_type
from ingest.values import Json, as_dict, as_text, first

CALL_PARTS = ("tool_call", "server_tool_call")
RESULT_PARTS = ("tool_call_response", "server_tool_call_response")
THOUGHT_PARTS = ("reasoning", "thinking")
MEDIA_PARTS = ("blob", "uri", "file", "binary", "image-url")


def recognises(raw: Json) -> bool:
    """The AI SDK's messages also have typed parts, but keep their words under `text`."""
    parts = raw.get("parts")
    if not isinstance(parts, list) or "role" not in raw:
        return False
    return any(map(_is_own_part, parts)) or (not parts and "id" not in raw)


def _is_own_part(part: object) -> bool:
    kind = part_type(part)
    return kind in (*CALL_PARTS, *RESULT_PARTS, "uri") or bool(kind and "content" in as_dict(part))


def decode(raw: Json) -> list[Message]:
    role = "user" if raw["role"] == "tool" else raw["role"]
    message = openai.decode({"role": role, "name": raw.get("name")})
    texts, thoughts = [], []
    for part in map(as_dict, raw["parts"]):
        kind = part_type(part)
        if kind in CALL_PARTS:
            message.calls.append(make_call(part.get("name"), first(part, "arguments", kind), part.get("id")))
        elif kind in RESULT_PARTS:
            message.results.append(_result(part))
        elif kind in MEDIA_PARTS:
            message.media.append(_media(part))
        elif kind in THOUGHT_PARTS:
            thoughts.append(as_text(first(part, "content", "text")))
        else:
            texts.append(as_text(first(part, "content", "text")))
    message.text, message.thought = "\n".join(filter(None, texts)), "\n\n".join(filter(None, thoughts))
    if raw["role"] == "tool":
        return [Message(role="tool", results=message.results or [Result(text=message.text)])]
    return [message]


def _result(part: Json) -> Result:
    response = first(part, "response", "result", "server_tool_call_response")
    is_parts = isinstance(response, list) and all("text" in as_dict(member) for member in response)
    text = content(response)[0] if response and is_parts else as_text(response)
    return Result(call_id=as_text(part.get("id")), name=as_text(part.get("name")), text=text)


def _media(part: Json) -> str:
    if reference := first(part, "uri", "url", "file_id"):
        return as_text(reference)
    media_type = as_text(first(part, "mime_type", "media_type")) or "application/octet-stream"
    return f"data:{media_type};base64,{as_text(part.get('content'))}"


DIALECT = Dialect("genai-parts", recognises, decode)
