"""The one shape that every provider's messages are decoded into, on their way to becoming steps."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal, NamedTuple

import msgspec

from ingest.trajectory import Call, ResultState
from ingest.values import Json, as_text, parsed

Role = Literal["system", "user", "assistant", "tool"]
# The call id of a result that is known to answer no call.
UNPAIRED = "(unpaired)"


class Result(msgspec.Struct, kw_only=True):
    """A tool's answer, not yet paired with its call."""

    call_id: str = ""
    name: str = ""
    text: str = ""
    media: list[str] = []
    state: ResultState | None = None
    exit_code: int | None = None


class Message(msgspec.Struct, kw_only=True):
    role: Role
    # The speaker, where the source names one.
    name: str = ""
    text: str = ""
    thought: str = ""
    media: list[str] = []
    calls: list[Call] = []
    results: list[Result] = []
    at: datetime | None = None
    # Set on a piece of a turn: it shares one with an assistant message just before it.
    joins_turn: bool = False
    # The name of the dialect that decoded it; empty for OpenAI's chat shape.
    dialect: str = ""

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.thought.strip() or self.media or self.calls or self.results)


class Dialect(NamedTuple):
    """One provider's or framework's way of writing a message."""

    name: str
    recognises: Callable[[Json], bool]
    decode: Callable[[Json], list[Message]]


def make_call(name: Any, arguments: Any, call_id: Any = "") -> Call:
    """A call whose arguments should be a JSON object. Anything else is the model's error, and is kept as text."""
    value = {} if arguments is None or arguments == "" else parsed(arguments)
    if isinstance(value, dict):
        return Call(name=as_text(name), id=as_text(call_id), arguments=value)
    return Call(name=as_text(name), id=as_text(call_id), arguments=as_text(arguments), malformed=True)
