"""Chat runs: a list of messages, bare or under `messages`."""

from collections.abc import Iterator
from typing import Any

from ingest import messages
from ingest.building import RunBuilder
from ingest.formats import mini_swe_agent
from ingest.formats.protocol import LogFormat, RecordFormat
from ingest.formats.run_fields import run_from_fields
from ingest.items import BadRecordError, Item
from ingest.messages import openai, usage
from ingest.trajectory import Run
from ingest.values import Json, as_dict, as_name, first, parsed

NAME = "openai-chat"


def add_messages(builder: RunBuilder, listed: Any, toolset: int | None = None, model: str | None = None) -> None:
    if not isinstance(listed, list) or not listed:
        raise BadRecordError("the messages must be a list with at least one message")
    for index, raw in enumerate(listed):
        try:
            for message in messages.decode(raw):
                turn = None
                if message.role == "assistant":
                    turn = usage.turn(raw)
                    turn.toolset, turn.model = toolset, turn.model or model
                builder.add(message, index, turn=turn)
        except BadRecordError as error:
            raise BadRecordError(f"message {index}: {error}") from error


def read(record: Json) -> Iterator[Run]:
    listed = parsed(record["messages"])
    if mini_swe_agent.has_fenced_calls(listed):
        yield from mini_swe_agent.read(record | {"messages": listed})
        return
    builder = RunBuilder(run_from_fields(record, NAME))
    toolset = builder.toolset(messages.decode_tools(first(record, "tools", "functions")))
    add_messages(builder, listed, toolset, as_name(record.get("model")))
    response = as_dict(record.get("response"))
    for choice in response.get("choices", [])[:1]:
        turn = usage.turn(response)
        turn.toolset = toolset
        builder.add(openai.decode(as_dict(as_dict(choice).get("message"))), len(listed), turn=turn)
    yield builder.run


class BareMessages:
    def __init__(self) -> None:
        self.listed: list[Json] = []

    def add(self, record: Json) -> None:
        self.listed.append(record)

    def finish(self) -> Iterator[Item]:
        return read({"messages": self.listed})


ENVELOPE = RecordFormat(lambda record: "messages" in record, read)
BARE = LogFormat(lambda record: "role" in record, BareMessages)
