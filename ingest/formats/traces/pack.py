"""The compact form of a trace's spans, in which each distinct text and message is held once and named by a key.

Keys are Python's own hashes. They are salted per process, so they say nothing about a text that was later redacted,
and they only ever resolve a reference: whether two messages are the same is decided by their content.
Keys and span ids are bytes, and classifying fields are named `id` and `kind`, because redaction leaves those alone.
The structs are stored as arrays, so a new field goes last and has a default.
"""

import json
from collections.abc import Set
from typing import Literal, NamedTuple

import msgspec

from ingest.messages.model import Message, Result, Role
from ingest.trajectory import Call, ResultState

Key = bytes
# A `chain` is any other step of an agent framework; `other` is HTTP, database and similar work.
Kind = Literal["model", "tool", "agent", "chain", "other"]
NO_AGENT = "a trace with no agent, model or tool span"

to_json = json.JSONEncoder(ensure_ascii=False).encode


class PackedResult(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    id: str
    text: Key
    name: str = ""
    state: ResultState | None = None
    exit_code: int | None = None
    media: tuple[Key, ...] = ()


class PackedCall(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    id: str
    name: str
    arguments: Key | None
    # Whether the arguments are text rather than the JSON of an object.
    is_text: bool = False
    malformed: bool = False
    # Of a tool that the provider ran.
    result: Key | None = None
    state: ResultState | None = None


class PackedMessage(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    kind: Role
    text: Key
    calls: tuple[PackedCall, ...] = ()
    results: tuple[PackedResult, ...] = ()
    thought: Key | None = None
    name: str = ""
    media: tuple[Key, ...] = ()


class ModelUse(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    model: str | None = None
    provider: str | None = None
    tools: Key | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cost_usd: float | None = None
    stop_reason: str | None = None
    response_id: str | None = None
    purpose: str | None = None
    first_token_ns: int | None = None


class ToolUse(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    arguments: Key | None = None
    result: Key | None = None
    id: str = ""
    failed: bool = False


class Span(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    id: bytes
    parent: bytes
    kind: Kind
    # Nanoseconds since 1970; 0 where the source has none.
    start: int
    end: int
    # A JSON object of the attributes that describe the whole run.
    facts: Key | None = None
    # For a tool span, the tool's name.
    name: str = ""
    tool: ToolUse | None = None
    model: ModelUse | None = None
    inputs: tuple[Key, ...] = ()
    outputs: tuple[Key, ...] = ()
    agent: str = ""
    # None when the span did not fail; it may fail without a message.
    error: str | None = None
    error_type: str = ""


class Entry(NamedTuple):
    """A message ready to go into any pack."""

    key: Key
    message: PackedMessage
    texts: dict[Key, str]


class Pack(msgspec.Struct, array_like=True):
    """Some or all of the spans of one trace."""

    id: str
    format: str
    spans: list[Span] = []
    messages: dict[Key, PackedMessage] = {}
    texts: dict[Key, str] = {}
    # System prompts and tool lists, which many traces have in common, in the order of `shared_keys`.
    shared: list[str] = []
    shared_keys: list[Key] = []

    @property
    def trace_id(self) -> str:
        return self.id

    @property
    def span_ids(self) -> list[bytes]:
        return [span.id for span in self.spans]

    @property
    def start(self) -> int | None:
        """The earliest start, in nanoseconds since 1970."""
        return min((span.start for span in self.spans if span.start), default=None)

    @property
    def content_keys(self) -> set[Key]:
        return {*self.messages, *self.texts, *self.shared_keys}

    @property
    def shows_an_agent(self) -> bool:
        """A trace is a run when one of its packs does. HTTP and database spans alone do not."""
        return any(span.kind != "other" or span.inputs or span.outputs for span in self.spans)

    def without(self, stored: Set[Key]) -> "Pack":
        """This pack less the `content_keys` of packs of the same trace that will be assembled with it."""
        if not stored:
            return self
        shared = {key: text for key, text in zip(self.shared_keys, self.shared, strict=True) if key not in stored}
        return msgspec.structs.replace(
            self,
            messages={key: message for key, message in self.messages.items() if key not in stored},
            texts={key: text for key, text in self.texts.items() if key not in stored},
            shared=list(shared.values()),
            shared_keys=list(shared),
        )

    def only(self, span_ids: Set[bytes]) -> "Pack":
        """This pack with one span for each of the ids."""
        spans = {span.id: span for span in self.spans if span.id in span_ids}
        return msgspec.structs.replace(self, spans=list(spans.values()))

    def add_text(self, text: str | None) -> Key | None:
        if text is None:
            return None
        self.texts.setdefault(key := _key(text), text)
        return key

    def add_shared(self, text: str | None) -> Key | None:
        if text is None:
            return None
        if (key := _key(text)) not in self.shared_keys:
            self.shared_keys.append(key)
            self.shared.append(text)
        return key

    def add_messages(self, entries: list[Entry]) -> tuple[Key, ...]:
        for key, message, texts in entries:
            if key not in self.messages:
                self.messages[key] = message
                if message.kind == "system":
                    for text in texts.values():
                        self.add_shared(text)
                else:
                    self.texts.update(texts)
        return tuple([entry.key for entry in entries])


def _key(content: str | PackedMessage) -> Key:
    return hash(content).to_bytes(8, signed=True)


def entry(message: Message) -> Entry:
    texts: dict[Key, str] = {}

    def keep(text: str) -> Key:
        texts[key := _key(text)] = text
        return key

    def pack_call(call: Call) -> PackedCall:
        arguments = to_json(call.arguments) if isinstance(call.arguments, dict) else call.arguments
        return PackedCall(
            call.id,
            call.name,
            None if arguments is None else keep(arguments),
            isinstance(call.arguments, str),
            call.malformed,
            None if call.result is None else keep(call.result),
            call.state,
        )

    def pack_result(result: Result) -> PackedResult:
        media = tuple(map(keep, result.media))
        return PackedResult(result.call_id, keep(result.text), result.name, result.state, result.exit_code, media)

    packed = PackedMessage(
        message.role,
        keep(message.text),
        tuple(map(pack_call, message.calls)),
        tuple(map(pack_result, message.results)),
        keep(message.thought) if message.thought else None,
        message.name,
        tuple(map(keep, message.media)),
    )
    return Entry(_key(packed), packed, texts)
