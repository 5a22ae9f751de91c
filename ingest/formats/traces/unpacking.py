"""Resolving the keys of a trace's packs. A key whose content is gone reads as content that was not recorded."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import msgspec

from ingest.formats.traces.pack import Key, Pack, PackedCall, PackedMessage, PackedResult, Span
from ingest.messages.model import Message, Result
from ingest.redaction.secrets import MARKER
from ingest.trajectory import Call, Tool
from ingest.values import MAX_DEPTH, Json, as_dict, is_too_deep, parsed


class Contents:
    def __init__(self, packs: list[Pack]) -> None:
        self._texts: dict[Key, str] = {}
        packed_messages: dict[Key, PackedMessage] = {}
        for pack in packs:
            for key, text in (*pack.texts.items(), *zip(pack.shared_keys, pack.shared, strict=True)):
                # Packs are redacted apart, and a secret may have been recognised in only one of them.
                if (other := self._texts.setdefault(key, text)) != text:
                    self._texts[key] = max(text, other, key=lambda copy: (len(MARKER.findall(copy)), copy))
            packed_messages.update(pack.messages)
        self._messages = {key: self._message(packed) for key, packed in packed_messages.items()}

    def text(self, key: Key | None) -> str | None:
        return None if key is None else self._texts.get(key)

    def messages(self, keys: Iterable[Key]) -> list[Message]:
        """A message that repeats is the same object each time, so it must not be changed."""
        return list(filter(None, map(self._messages.get, keys)))

    def tools(self, key: Key | None) -> list[Tool] | None:
        text = self.text(key)
        return None if text is None else _tools(text)

    def facts(self, key: Key | None) -> Json:
        return as_dict(parsed(self.text(key)))

    def fullness(self, span: Span) -> tuple[int, int, str]:
        """Orders differing copies of a span by content alone, so that the same one is kept whichever came first."""
        tool = span.tool and (self.text(span.tool.arguments), self.text(span.tool.result), span.tool.id)
        model = span.model and (msgspec.structs.replace(span.model, tools=None), self.text(span.model.tools))
        plain = msgspec.structs.replace(span, facts=None, tool=None, model=None, inputs=(), outputs=())
        content = repr((self.messages(span.inputs + span.outputs), self.text(span.facts), tool, model, plain))
        return span.end, len(content), content

    def _message(self, packed: PackedMessage) -> Message:
        return Message(
            role=packed.kind,
            name=packed.name,
            text=self._texts.get(packed.text, ""),
            thought=self.text(packed.thought) or "",
            media=self._media(packed.media),
            calls=list(map(self._call, packed.calls)),
            results=list(map(self._result, packed.results)),
        )

    def _call(self, packed: PackedCall) -> Call:
        text = self.text(packed.arguments)
        return Call(
            name=packed.name,
            id=packed.id,
            arguments=text if packed.is_text else loaded(text),
            malformed=packed.malformed,
            result=self.text(packed.result),
            state=packed.state,
        )

    def _result(self, packed: PackedResult) -> Result:
        return Result(
            call_id=packed.id,
            name=packed.name,
            text=self._texts.get(packed.text, ""),
            media=self._media(packed.media),
            state=packed.state,
            exit_code=packed.exit_code,
        )

    def _media(self, keys: tuple[Key, ...]) -> list[str]:
        return [self._texts[key] for key in keys if key in self._texts] if keys else []


def loaded(text: str | None) -> Any:
    """The JSON in a text. What is nested too deeply to redact or store stays text."""
    value = parsed(text)
    may_be_deep = text is not None and text.count("{") + text.count("[") > MAX_DEPTH
    return text if may_be_deep and is_too_deep([value]) else value


@lru_cache(maxsize=32)
def _tools(text: str) -> list[Tool] | None:
    try:
        return msgspec.convert(loaded(text), list[Tool])
    except msgspec.ValidationError:
        # A project's own redaction pattern can break the JSON.
        return None
