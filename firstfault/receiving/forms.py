"""The files of a multipart form."""

import io
from typing import IO, Any, NamedTuple, cast

from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict
from django.utils.http import parse_header_parameters
from django.utils.translation import gettext
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request

from workspace.errors import RefusalError

NamedStream = tuple[str, IO[bytes]]
UNREAD_PART = "a part of the form is cut off, or its file name is unusable or not UTF-8; rename it and send it again"


class Form(NamedTuple):
    files: list[NamedStream]
    fields: QueryDict
    # Parts that the parser dropped, as it does without a word.
    unread: int


def uploads(files: Any) -> list[NamedStream]:
    chosen: list[UploadedFile[bytes]] = [file for _, listed in files.lists() for file in listed]
    if not chosen:
        raise RefusalError(gettext("Choose at least one file."))
    return [(file.name or "upload", cast(IO[bytes], file)) for file in chosen]


def read_form(request: Request) -> Form:
    """A form that a script wrote, which unlike a browser's may be malformed."""
    boundary = parse_header_parameters(request.content_type)[1].get("boundary", "")
    body = _PartCounter(request.stream or io.BytesIO(), boundary)
    parsed = MultiPartParser().parse(cast(IO[bytes], body), request.content_type, request.parser_context)
    unread = body.parts - sum(len(values) for kind in (parsed.data, parsed.files) for _, values in kind.lists())
    return Form([] if unread > 0 and not parsed.files else uploads(parsed.files), parsed.data, max(unread, 0))


class _PartCounter:
    def __init__(self, stream: IO[bytes], boundary: str) -> None:
        self.parts = 0
        self._stream, self._opening, self._tail = stream, f"--{boundary}\r\n".encode(), b""

    def read(self, size: int = -1) -> bytes:
        chunk = self._stream.read(size)
        seen = self._tail + chunk
        self.parts += seen.count(self._opening)
        self._tail = seen[1 - len(self._opening) :]
        return chunk
