"""Gemini contents, in the SDK's snake case or the API's camel case. A part has no type: its key says what it is."""

from ingest.messages import openai
from ingest.messages.model import Dialect, Message, Result, make_call
from ingest.trajectory import Call
from ingest.values import Json, as_dict, as_text, first

ROLES = {"model": "assistant", "function": "user", "tool": "user", "": "user"}
CODE_TOOL = "code_execution"


def recognises(raw: Json) -> bool:
    parts = raw.get("parts")
    if not isinstance(parts, list):
        return False
    return raw.get("role") == "model" or (bool(parts) and all("type" not in as_dict(part) for part in parts))


def decode(raw: Json) -> list[Message]:
    role = as_text(raw.get("role"))
    message = openai.decode({"role": ROLES.get(role, role)})
    texts: list[str] = []
    thoughts: list[str] = []
    for part in raw["parts"]:
        fields = part if isinstance(part, dict) else {"text": part}
        if text := as_text(fields.get("text")):
            (thoughts if fields.get("thought") else texts).append(text)
        else:
            _add(message, fields)
    message.text, message.thought = "\n".join(texts), "\n\n".join(thoughts)
    return [message]


def _add(message: Message, part: Json) -> None:
    if call := as_dict(first(part, "function_call", "functionCall")):
        message.calls.append(make_call(call.get("name"), call.get("args"), call.get("id")))
    elif answer := as_dict(first(part, "function_response", "functionResponse")):
        result = Result(call_id=as_text(answer.get("id")), name=as_text(answer.get("name")))
        result.text = as_text(answer.get("response"))
        # The API reserves this key for a failure.
        result.state = "failed" if as_dict(answer.get("response")).get("error") else None
        message.results.append(result)
    elif code := as_dict(first(part, "executable_code", "executableCode")):
        message.calls.append(Call(name=CODE_TOOL, arguments=code))
    elif ran := as_dict(first(part, "code_execution_result", "codeExecutionResult")):
        failed = ran.get("outcome") not in (None, "OUTCOME_OK")
        message.results.append(
            Result(name=CODE_TOOL, text=as_text(ran.get("output")), state="failed" if failed else None)
        )
    elif blob := as_dict(first(part, "inline_data", "inlineData")):
        message.media.append(f"data:{as_text(first(blob, 'mime_type', 'mimeType'))};base64,{as_text(blob.get('data'))}")
    elif file := as_dict(first(part, "file_data", "fileData")):
        message.media.append(as_text(first(file, "file_uri", "fileUri")))


DIALECT = Dialect("gemini", recognises, decode)
