"""Runs that are a list of any provider's messages: bare, or in a record under one of the usual keys."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ingest import messages
from ingest.building import RunBuilder
from ingest.formats import mini_swe_agent
from ingest.formats.conversation import (
    MESSAGE_KEYS,
    Request,
    add_entries,
    add_response,
    decode_entries,
    decode_entry,
    source_format,
)
from ingest.formats.protocol import LogFormat, RecordFormat
from ingest.formats.run_fields import run_from_fields
from ingest.items import BadRecordError, Item, Rejected
from ingest.messages import streams
from ingest.trajectory import Run
from ingest.values import Json, as_dict, as_list, as_name, first, parsed, quoted

# Stands in for a rejected message, so that those after it keep their places. It decodes to nothing.
GAP = {"type": "item_reference"}
# By which a logged message names its conversation. The widest is first: a `run_id` beside it is one reply's.
CONVERSATION_KEYS = (
    "conversation_id", "conversationId", "thread_id", "threadId", "session_id", "sessionId", "run_id", "runId",
)  # fmt: skip


def recognises(record: Json) -> bool:
    return "messages" in record or any(_lists_messages(record[key]) for key in MESSAGE_KEYS if key in record)


def _lists_messages(value: Any) -> bool:
    listed = as_list(parsed(value))
    return bool(listed) and messages.is_message(as_dict(listed[0]))


def read(record: Json) -> Iterator[Run]:
    request = Request.of(record)
    if mini_swe_agent.has_fenced_calls(request.listed):
        yield from mini_swe_agent.read(record | {"messages": request.listed})
        return
    entries, response = decode_entries(request.listed), streams.whole_response(record.get("response"))
    builder = RunBuilder(run_from_fields(record, source_format(record, entries, response)))
    request.begin(builder)
    add_entries(builder, entries)
    add_response(builder, response, len(entries))
    yield builder.finish()


class BareMessages:
    """One message, item, completion or streamed chunk a record. One that names no conversation carries on the last."""

    def __init__(self) -> None:
        self._conversations: dict[str | None, MessageList] = defaultdict(MessageList)
        self._latest: str | None = None

    def add(self, record: Json) -> None:
        name = as_name(first(record, *CONVERSATION_KEYS)) or self._latest
        if name and None in self._conversations:
            # What came before the first name, such as a system prompt, opens that conversation.
            self._conversations[name] = self._conversations.pop(None)
        self._latest = name
        self._conversations[name].add(record)

    def finish(self) -> Iterator[Item]:
        for name, conversation in self._conversations.items():
            try:
                yield from conversation.finish(name)
            except BadRecordError as error:
                yield Rejected(cause=f"conversation {quoted(name)}: {error}" if name else str(error))


class MessageList:
    def __init__(self) -> None:
        self._listed: list[Json] = []
        self._chunks: list[Json] = []

    def add(self, record: Json) -> None:
        if not streams.is_chunk(record):
            self._fold()
            self._listed.append(GAP)
            decode_entry(len(self._listed) - 1, record)
            self._listed[-1] = record
            return
        if self._chunks and streams.starts_response(record, self._chunks[-1]):
            self._fold()
        self._chunks.append(record)

    def finish(self, run_id: str | None) -> Iterator[Run]:
        self._fold()
        if any(raw is not GAP for raw in self._listed):
            yield from read({"id": run_id, "messages": self._listed})

    def _fold(self) -> None:
        if self._chunks:
            self._listed.append(streams.whole_response(self._chunks))
            self._chunks = []


def _is_entry(record: Json) -> bool:
    return messages.is_message(record) or messages.is_response(record) or streams.is_chunk(record)


ENVELOPE = RecordFormat(recognises, read)
BARE = LogFormat(_is_entry, BareMessages)
