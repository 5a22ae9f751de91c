"""Splitting a stream into JSON values or table rows, each with its line. A broken one costs only itself."""

import codecs
import io
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import msgspec

from ingest import tables
from ingest.items import Rejected
from ingest.values import DECODER, TOO_DEEP

MAX_DOCUMENT_BYTES = 256 * 2**20
_SNIFFED_LINES, _SNIFFED_BYTES = 20, 2**20
# Placing an error costs a pass over the whole document.
MAX_BROKEN_RECORDS = 100
_INDENT = re.compile(r"[ \t]*")
_SPACE = re.compile(r"\s*")
_SPACE_OR_COMMA = re.compile(r"[\s,\ufeff]*")
# A bracket may also open a logger's prefix, such as `[INFO]`.
_OPENS_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*+(\{|\[\s*+([\[\]{"]|[\w.+-]*+\s*+(,|\]?\s*+\Z)))')
_NAMES_EVENT = re.compile(rb'"event"\s*:')
_STREAM_FRAMING = (b"event:", b"data: [DONE]", b"data:[DONE]", b":")
# Stands in for a line over the limit, which is not kept.
_OVERSIZED_LINE = b"{oversized}\n"
# The value of a line that is words rather than JSON, as logs have.
TEXT_LINE = Rejected(cause="not JSON")


class Document(NamedTuple):
    line: int
    # A JSON value, a `Rejected`, or an iterator of the documents in an array.
    value: Any


def documents(stream: io.BufferedReader) -> Iterator[Document]:
    if stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield Document(1, Rejected(cause=tables.NOT_UTF8))
        return
    lines, size = _lines(stream), 0
    head: list[bytes] = []
    # One line, however long, cannot show whether a value goes on or the next one starts.
    while len(head) < (_SNIFFED_LINES if size < _SNIFFED_BYTES else 2) and (line := next(lines, b"")):
        head.append(line)
        size += len(line)
    filled = [line for line in head if line.removeprefix(codecs.BOM_UTF8).strip()]
    opens_json = bool(filled and _OPENS_JSON.match(filled[0]))
    if opens_json and _is_one_document(filled):
        yield from _values(b"".join(head) + stream.read(MAX_DOCUMENT_BYTES + 1), 1)
    elif not opens_json and size < _SNIFFED_BYTES and (header := tables.find_header(head)):
        yield from itertools.starmap(Document, tables.rows(itertools.chain(head, lines), header))
    else:
        number = 1
        for line in itertools.chain(head, lines):
            if not line.isspace():
                yield from _line_values(line, number)
            number += line.count(b"\n") if line.isspace() else 1


def _lines(stream: io.BufferedReader) -> Iterator[bytes]:
    """The lines. A stretch of blank lines comes as one."""
    while line := stream.readline(MAX_DOCUMENT_BYTES + 1):
        if line.isspace() and (ahead := stream.peek()).isspace():
            line += stream.read(ahead.rfind(b"\n") + 1)
        if len(line) > MAX_DOCUMENT_BYTES:
            while line and not line.endswith(b"\n"):
                line = stream.readline(_SNIFFED_BYTES)
            line = _OVERSIZED_LINE
        yield line


def _is_one_document(head: list[bytes]) -> bool:
    """Whether the text is JSON spread over lines. In JSON Lines, a value opens and closes from the first column."""
    first, *others = (line.removeprefix(codecs.BOM_UTF8).rstrip() for line in head)
    if first.lstrip()[:1] + first[-1:] in (b"{}", b"[]"):
        return False
    # An array may have its elements one a line as well.
    if first == b"[" or any(line.endswith(b"},") or line.startswith((b",", b"]")) for line in [first, *others[:2]]):
        return not (first.startswith(b"{") and first.endswith(b"},") and all(line[:1] == b"{" for line in others))
    return not any(line[:1] + line[-1:] in (b"{}", b"[]") for line in others)


def _line_values(line: bytes, number: int) -> Iterator[Document]:
    if _OPENS_JSON.match(line):
        yield from _values(line, number)
        return
    # A logger or an event stream may write a prefix before the JSON.
    prefix, brace, rest = line.partition(b'{"')
    has_json = brace and b'"' not in prefix
    if has_json and rest.rstrip().endswith(b"}"):
        yield from _values(brace + rest, number)
    elif has_json and _NAMES_EVENT.search(line):
        # Cut off, or followed by words. Passed over as words, an event would go missing.
        yield next(_values(brace + rest, number))
    elif line.removeprefix(codecs.BOM_UTF8).strip() and not line.startswith(_STREAM_FRAMING):
        yield Document(number, TEXT_LINE)


def _values(data: bytes, line: int) -> Iterator[Document]:
    if data is _OVERSIZED_LINE or len(data) > MAX_DOCUMENT_BYTES:
        cause = f"one JSON document is over {MAX_DOCUMENT_BYTES >> 20} MB; split it, or write one run a line"
        yield Document(line, Rejected(cause=cause))
        return
    if data.startswith(b"{") and (value := _strict_object(data)) is not None:
        yield Document(line, value)
        return
    try:
        # Not `final`, so that a file cut inside a character reads as cut off.
        scanner = _Scanner(codecs.getincrementaldecoder("utf-8-sig")().decode(data), line)
    except UnicodeDecodeError as error:
        yield Document(line + data.count(b"\n", 0, error.start), Rejected(cause=tables.NOT_UTF8))
        return
    yield from scanner.top_level()


def _strict_object(data: bytes) -> Any:
    """The fast way, for flawless JSON. The scanner takes the rest, and says what is wrong with it."""
    try:
        return msgspec.json.decode(data)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None


class _Scanner:
    """Walks a top-level array element by element, so that a damaged file keeps its complete records."""

    def __init__(self, text: str, line: int) -> None:
        self.text, self.line, self.place = text, line, 0
        self._broken = 0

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
            if isinstance(document.value, Rejected) and self.place == len(self.text):
                return
        self.place += 1

    def _value(self) -> Document:
        start = self.line
        try:
            value, end = DECODER.raw_decode(self.text, self.place)
        except json.JSONDecodeError as error:
            end = self._end_of_broken()
            cut_off = error.msg.startswith("Unterminated") or _SPACE.fullmatch(self.text, min(error.pos, end), end)
            cause = "it is cut off" if cut_off else f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
            self._move(min(error.pos, self.place + len(self.text[self.place : end].rstrip())))
            return self._reject(f"invalid JSON: {cause}", end)
        except RecursionError:
            return self._reject(TOO_DEEP, self._end_of_broken())
        except ValueError:
            return self._reject("invalid JSON: a number has too many digits", self._end_of_broken())
        self._move(end)
        return Document(start, value)

    def _end_of_broken(self) -> int:
        """Where the layout shows the next record to start, or the array to close; else the end of the text."""
        self._broken += 1
        indent = cast(re.Match[str], _INDENT.match(self.text, self.text.rfind("\n", 0, self.place) + 1))[0]
        # Where what is inside a record is not indented further, it would be taken for records.
        is_flat = re.compile(rf'[^\n]*\n{indent}"').match(self.text, self.place)
        if is_flat or self._broken > MAX_BROKEN_RECORDS:
            return len(self.text)
        closing = rf"|(?!{indent})[ \t]*\]" if indent else ""
        found = re.compile(rf"\n({indent}\{{{closing})").search(self.text, self.place)
        return found.start() if found else len(self.text)

    def _reject(self, cause: str, end: int) -> Document:
        if end == len(self.text) and "\n" in self.text[self.place :].rstrip():
            cause += "; nothing after it could be read"
        document = Document(self.line, Rejected(cause=cause))
        self._move(end)
        return document

    def _next(self, filler: re.Pattern[str]) -> str:
        if match := filler.match(self.text, self.place):
            self._move(match.end())
        return self.text[self.place : self.place + 1]

    def _move(self, place: int) -> None:
        self.line += self.text.count("\n", self.place, place)
        self.place = place
