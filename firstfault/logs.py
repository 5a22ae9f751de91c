"""Log lines as JSON, with no trajectory content and no secrets."""

import json
import logging
import re
import traceback
from collections.abc import Mapping
from datetime import UTC, datetime

from django.http import HttpRequest

# These quote the request's path or referrer, which may be a one-time link, a run's id or a search.
QUOTING_REQUESTS = ("django.request", "django.security", "waitress")
FROM_AN_ADDRESS_ON = re.compile(r"(?<= )(?:\w+:/)?/.*", re.DOTALL)
# Tokens, links, and the password in a server's URL.
SECRETS = re.compile(r"ff[tl]_[0-9a-f]+|(?<=://)[^/\s]*(?=@)")
# Celery hands an exception over as text, under these names.
EXCEPTION_TEXTS = ("exc", "traceback")
LEFT_OUT = "…"


class ContentFreeFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _message(record),
        }
        if isinstance(request := getattr(record, "request", None), HttpRequest):
            route = request.resolver_match.route if request.resolver_match else None
            line |= {"method": request.method, "route": route, "status": getattr(record, "status_code", None)}
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["error"] = _without_words(error)
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line, ensure_ascii=False)


def _message(record: logging.LogRecord) -> str:
    message = str(_without_words(record.msg))
    if isinstance(record.args, Mapping):
        message %= {name: LEFT_OUT if name in EXCEPTION_TEXTS else value for name, value in record.args.items()}
    elif record.args:
        message %= tuple(map(_without_words, record.args))
    if record.name.startswith(QUOTING_REQUESTS):
        message = FROM_AN_ADDRESS_ON.sub(LEFT_OUT, message)
    return SECRETS.sub(LEFT_OUT, message)


def _without_words(value: object) -> object:
    """An exception's message may quote the data that caused it, so only its type is kept."""
    return type(value).__qualname__ if isinstance(value, BaseException) else value
