"""Log lines as JSON, with no trajectory content."""

import json
import logging
import traceback
from datetime import UTC, datetime


class ContentFreeFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's message may quote the data that caused it, so only its type and place are kept.
            frames = traceback.extract_tb(error.__traceback__)
            line["error"] = type(error).__qualname__
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line, ensure_ascii=False)
