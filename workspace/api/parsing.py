"""Reading request bodies."""

import json
from collections.abc import Mapping
from typing import IO, Any

from rest_framework import exceptions
from rest_framework.parsers import JSONParser


class StorableJson(JSONParser):
    """Refuses what PostgreSQL would, so that both databases answer alike."""

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            data = super().parse(stream, media_type, parser_context)
            encoded = json.dumps(data, ensure_ascii=False, allow_nan=False).encode()
        except (RecursionError, ValueError) as error:
            raise exceptions.ParseError(
                "The JSON is nested too deeply, or holds a lone surrogate or an endless number."
            ) from error
        if b"\\u0000" in encoded.replace(b"\\\\", b""):
            raise exceptions.ParseError("The JSON holds a NUL character.")
        return data
