"""What the runner asks of an agent."""

from typing import Any, NamedTuple, Protocol

import msgspec

from ingest.messages.usage import from_usage
from ingest.values import Json, as_dict, as_float
from regressions.grading.wording import quote


class AgentError(Exception):
    """The agent gave no answer to grade. The message completes "The agent ..."."""


class BusyError(AgentError):
    """A rate limit or an overload, which waiting may cure."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Usage(msgspec.Struct, kw_only=True):
    cost_usd: float | None = None
    first_token_ms: float | None = None
    latency_ms: float | None = None
    input_tokens: float | None = None
    output_tokens: float | None = None


class Reply(NamedTuple):
    message: Json
    # Where it has no latency, the runner times the call.
    usage: Usage


class Agent(Protocol):
    """Several threads call it at once."""

    def reply(self, request: Json) -> Reply:
        """One turn. Raises `AgentError`."""

    def close(self) -> None: ...


MESSAGE_KEYS = ("role", "content", "tool_calls", "function_call")


def functions_offered(request: Json) -> list[Json]:
    """A history of code blocks ran without function calling."""
    return [] if "call_fence" in request else request["tools"]


def decode_answer(content: bytes) -> Any:
    try:
        return msgspec.json.decode(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        shown = quote(content.decode(errors="replace").strip())
        raise AgentError(f"answered with something other than one JSON message: {shown}") from error


def as_reply(answer: Any) -> Reply:
    """From an OpenAI assistant message, or the whole completion that holds one."""
    fields = as_dict(answer)
    choices = fields.get("choices")
    choice = as_dict(choices[0]) if isinstance(choices, list) and choices else {}
    message = as_dict(choice.get("message")) or fields
    # A gateway that loses its provider midway still answers 200, with half a message.
    if fields.get("error") or choice.get("error") or choice.get("finish_reason") == "error":
        raise AgentError(f"answered with an error: {quote(fields.get('error') or choice)}")
    if not any(key in message for key in MESSAGE_KEYS):
        raise AgentError(f"answered with something other than an assistant message: {quote(answer)}")
    usage = as_dict(fields.get("usage"))
    turn = from_usage(usage)
    figures = {
        "cost_usd": turn.cost_usd,
        "first_token_ms": as_float(usage.get("first_token_ms")),
        "input_tokens": turn.input_tokens,
        "output_tokens": turn.output_tokens,
    }
    return Reply(message, Usage(**{name: value for name, value in figures.items() if value is not None and value >= 0}))
