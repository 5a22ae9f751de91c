"""`anthropic:MODEL`: a model behind the Messages API, to and from which a case's OpenAI messages are translated."""

import re
from collections import defaultdict, deque
from itertools import count

from attribution.endpoints import Endpoint
from ingest.messages import openai
from ingest.messages.model import Message
from ingest.values import Json, as_dict, as_text
from regressions.grading.wording import quote
from regressions.runner.agents.protocol import AgentError, Reply, as_reply, functions_offered
from regressions.runner.agents.remote import RemoteAgent

DEFAULT_MAX_TOKENS = 4096
_DATA_URL = re.compile(r"data:([\w/+.-]+);base64,")


class AnthropicAgent(RemoteAgent):
    def __init__(self, endpoint: Endpoint, options: Json) -> None:
        super().__init__(endpoint)
        self._options = {"max_tokens": DEFAULT_MAX_TOKENS} | options

    def reply(self, request: Json) -> Reply:
        body = self._options | _conversation(request["messages"])
        if functions := functions_offered(request):
            body["tools"] = [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "input_schema": tool.parameters or {"type": "object"},
                }
                for tool in map(openai.tool, functions)
            ]
        return _reply(as_dict(self._post(body)))


class _CallIds:
    """The API wants ids that are unique and plain. Recorded ones repeat, so each call gets a new one."""

    def __init__(self) -> None:
        self._numbers = count(1)
        self._open: defaultdict[str, deque[str]] = defaultdict(deque)

    def issue(self, recorded: str) -> str:
        self._open[recorded].append(issued := f"toolu_{next(self._numbers)}")
        return issued

    def answer(self, recorded: str) -> str:
        return self._open[recorded].popleft() if self._open[recorded] else recorded


def _conversation(listed: list[Json]) -> Json:
    system: list[str] = []
    messages: list[Json] = []
    ids = _CallIds()
    for raw in listed:
        message = openai.decode(raw)
        if message.role == "system" and not messages:
            system.append(message.text)
            continue
        role = "assistant" if message.role == "assistant" else "user"
        # A turn that thought before calling a tool must be sent back with its signed thinking.
        blocks = [*(raw.get("thinking_blocks") or ()), *_blocks(message, ids)]
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        elif blocks:
            messages.append({"role": role, "content": blocks})
    return {"messages": messages} | ({"system": "\n\n".join(system)} if any(system) else {})


def _blocks(message: Message, ids: _CallIds) -> list[Json]:
    results = [
        {
            "type": "tool_result",
            "tool_use_id": ids.answer(result.call_id),
            "content": _content(result.text, result.media),
        }
        for result in message.results
    ]
    calls = [
        {"type": "tool_use", "id": ids.issue(call.id), "name": call.name, "input": call.named_arguments}
        for call in message.calls
    ]
    return [*results, *_content(message.text, message.media), *calls]


def _content(text: str, media: list[str]) -> list[Json]:
    """The API refuses a blank text block."""
    return [*([{"type": "text", "text": text}] if text.strip() else []), *map(_image, media)]


def _image(url: str) -> Json:
    if inline := _DATA_URL.match(url):
        return {"type": "image", "source": {"type": "base64", "media_type": inline[1], "data": url[inline.end() :]}}
    return {"type": "image", "source": {"type": "url", "url": url}}


def _reply(response: Json) -> Reply:
    if not isinstance(response.get("content"), list):
        raise AgentError(f"answered with something other than a message: {quote(response)}")
    blocks = [as_dict(block) for block in response["content"]]
    return as_reply(
        {
            "role": "assistant",
            "content": "".join(as_text(block.get("text")) for block in blocks if block.get("type") == "text"),
            "tool_calls": [_call(block) for block in blocks if block.get("type") == "tool_use"],
            "thinking_blocks": [block for block in blocks if block.get("type") in ("thinking", "redacted_thinking")],
            "usage": response.get("usage"),
        }
    )


def _call(block: Json) -> Json:
    function = {"name": block.get("name"), "arguments": as_text(block.get("input"))}
    return {"id": block.get("id"), "type": "function", "function": function}
