"""Users' regular expressions. RE2 runs in linear time, so none can hang the grader."""

from functools import lru_cache
from typing import Any

import re2


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    return re2.compile(pattern.encode(errors="replace"), options)


def syntax_error(pattern: str) -> str | None:
    try:
        _compiled(pattern)
    except re2.error as error:
        return bytes(error.args[0]).decode(errors="replace")
    return None


def search(pattern: str, text: str) -> bool:
    return _compiled(pattern).search(text.encode(errors="replace")) is not None
