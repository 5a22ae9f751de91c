"""Splitting a stream into JSON values, each with its line. A broken value costs only itself."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from ingest.items import Rejected
from ingest.values import DECODER

MAX_DOCUMENT_BYTES = 256 * 2**20
_LINES_TO_SNIFF = 3
_SPACE = re.compile(r"\s*")
_SPACE_OR_COMMA = re.compile(r"[\s,]*")


class Document(NamedTuple):
    line: int
    # A JSON value, a `Rejected`, or an iterator of the documents in an array.
    value: Any


def documents(stream: IO[bytes]) -> Iterator[Document]:
    lines = iter(lambda: stream.readline(MAX_DOCUMENT_BYTES + 1), b"")
    head: list[bytes] = []
    filled = 0
    for line in lines:
        head.append(line)
        filled += bool(line.strip())
        if filled == _LINES_TO_SNIFF or len(line) > MAX_DOCUMENT_BYTES:
            break
    if _is_json_lines([line for line in head if line.strip()]):
        for number, line in enumerate(itertools.chain(head, lines), start=1):
            yield from _values(line, number)
            if len(line) > MAX_DOCUMENT_BYTES:
                return
    else:
        yield from _values(b"".join(head) + stream.read(MAX_DOCUMENT_BYTES + 1), 1)


def _is_json_lines(head: list[bytes]) -> bool:
    """Indented JSON has no line that opens and closes a value from its first column."""
    stripped = [line.rstrip() for line in head]
    if stripped and stripped[0].endswith(b"["):
        return False
    return any(line[:1] + line[-1:] in (b"{}", b"[]") for line in stripped)


def _values(data: bytes, line: int) -> Iterator[Document]:
    if len(data) > MAX_DOCUMENT_BYTES:
        cause = f"one JSON document is over {MAX_DOCUMENT_BYTES >> 20} MB; split it, or write one run a line"
        yield Document(line, Rejected(cause=cause))
        return
    try:
        scanner = _Scanner(data.decode("utf-8-sig"), line)
    except UnicodeDecodeError as error:
        yield Document(line + data.count(b"\n", 0, error.start), Rejected(cause="not UTF-8 text; save it as UTF-8"))
        return
    yield from scanner.top_level()


class _Scanner:
    """Walks a top-level array element by element, so that a cut-off file keeps its complete records."""

    def __init__(self, text: str, line: int) -> None:
        self.text, self.line, self.place = text, line, 0

    def top_level(self) -> Iterator[Document]:
        while opener := self._next(_SPACE_OR_COMMA):
            if opener == "[":
                self.place += 1
                yield Document(self.line, self._elements())
            else:
                yield self._value()

    def _elements(self) -> Iterator[Document]:
        while (opener := self._next(_SPACE_OR_COMMA)) != "]":
            if not opener:
                yield Document(self.line, Rejected(cause="invalid JSON: the array is cut off before its closing `]`"))
                return
            yield (document := self._value())
            if isinstance(document.value, Rejected):
                return
        self.place += 1

    def _value(self) -> Document:
        start = self.line
        try:
            value, end = DECODER.raw_decode(self.text, self.place)
        except json.JSONDecodeError as error:
            cut_off = error.msg.startswith("Unterminated") or _SPACE.fullmatch(self.text, error.pos)
            cause = "it is cut off" if cut_off else f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
            self._move(min(error.pos, len(self.text.rstrip())))
            return self._give_up(f"invalid JSON: {cause}")
        except RecursionError:
            return self._give_up("the JSON is nested too deeply")
        except ValueError:
            return self._give_up("invalid JSON: a number has too many digits")
        self._move(end)
        return Document(start, value)

    def _give_up(self, cause: str) -> Document:
        if "\n" in self.text[self.place :].rstrip():
            cause += "; nothing after it could be read"
        self.place = len(self.text)
        return Document(self.line, Rejected(cause=cause))

    def _next(self, filler: re.Pattern[str]) -> str:
        if match := filler.match(self.text, self.place):
            self._move(match.end())
        return self.text[self.place : self.place + 1]

    def _move(self, place: int) -> None:
        self.line += self.text.count("\n", self.place, place)
        self.place = place
