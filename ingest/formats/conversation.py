"""A model request and its response, in any provider's shape, as steps of a run."""

from typing import Any, NamedTuple

import msgspec

from ingest import messages
from ingest.building import RunBuilder
from ingest.items import BadRecordError
from ingest.messages import anthropic, responses, usage
from ingest.messages.model import Message
from ingest.trajectory import Tool, Turn
from ingest.values import Json, as_dict, as_list, as_name, first, parsed

OPENAI_CHAT = "openai-chat"
MESSAGE_KEYS = (
    "messages", "input", "trajectory", "conversation", "conversations", "history", "chat_history", "transcript",
    "dialogue", "turns", "chat", "items",
)  # fmt: skip
# Keys by which a logged message tells of its own model call.
TURN_KEYS = frozenset({"usage", "model", "metadata", "choices", "cost", "finish_reason", "stop_reason"})


class Request(NamedTuple):
    system: list[Message]
    listed: Any
    tools: list[Tool] | None
    model: str | None

    @classmethod
    def of(cls, body: Json) -> "Request":
        candidates = (parsed(body[key]) for key in MESSAGE_KEYS if key in body)
        listed = next((value for value in candidates if isinstance(value, list) or "messages" in body), None)
        if listed is None and isinstance(body.get("input"), str):
            listed = [{"role": "user", "content": body["input"]}]
        tools = messages.decode_tools(first(body, "tools", "functions"))
        return cls(messages.decode_system(body), listed, tools, as_name(body.get("model")))

    def begin(self, builder: RunBuilder) -> None:
        self.configure(builder)
        for message in self.system:
            builder.add(message)

    def configure(self, builder: RunBuilder) -> None:
        builder.model, builder.offered = self.model, builder.toolset(self.tools)


class Entry(NamedTuple):
    """One entry of a message list, decoded."""

    place: int
    messages: list[Message]
    turn: Turn | None


def decode_entries(listed: Any) -> list[Entry]:
    if not isinstance(listed, list) or not listed:
        raise BadRecordError("the messages must be a list with at least one message")
    return [decode_entry(place, raw) for place, raw in enumerate(listed)]


def decode_entry(place: int, raw: Any) -> Entry:
    try:
        parts = messages.replies(raw) if messages.is_response(as_dict(raw)) else [raw]
        decoded = [message for part in parts for message in messages.decode(part)]
    except BadRecordError as error:
        raise BadRecordError(f"message {place}: {error}") from error
    tells_of_turn = not TURN_KEYS.isdisjoint(raw)
    return Entry(place, decoded, usage.turn(as_dict(raw.get("metadata")) | raw) if tells_of_turn else None)


def add_entries(builder: RunBuilder, entries: list[Entry]) -> None:
    for place, decoded, turn in entries:
        earlier = len(builder.run.turns)
        for message in decoded:
            builder.add(message, place)
        if turn:
            describe_turns(builder.run.turns[earlier:], turn)


def add_response(builder: RunBuilder, response: Json, place: int) -> None:
    """Add what a response holds, numbering its entries from `place`."""
    earlier, turn = len(builder.run.turns), usage.turn(response)
    replies = messages.replies(response)
    builder.model = turn.model or builder.model
    add_entries(builder, [decode_entry(place + offset, raw) for offset, raw in enumerate(replies)])
    if turn.error and not replies:
        builder.add_failure(turn.error, turn.started_at)
    describe_turns(builder.run.turns[earlier:], turn)


def describe_turns(turns: list[Turn], facts: Turn) -> None:
    """Where one usage record covers several turns it goes to the last, so that totals stay right."""
    for turn in turns:
        turn.model = facts.model or turn.model
    for turn in turns[-1:]:
        for name, value in msgspec.structs.asdict(facts).items():
            if value is not None:
                setattr(turn, name, value)


def source_format(body: Json, entries: list[Entry], response: Json) -> str:
    if dialect := next((message.dialect for entry in entries for message in entry.messages if message.dialect), None):
        return dialect
    if isinstance(response.get("output"), list) or ("input" in body and "messages" not in body):
        return responses.DIALECT.name
    has_anthropic_tools = any("input_schema" in as_dict(tool) for tool in as_list(body.get("tools")))
    if "system" in body or has_anthropic_tools or response.get("type") == "message":
        return anthropic.DIALECT.name
    return OPENAI_CHAT
