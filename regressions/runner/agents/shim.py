"""Serves a Python callable to the runner: `python shim.py MODULE_OR_FILE:FUNCTION`, with a line of JSON each way.

This file runs in the user's own interpreter, so it uses only the standard library of Python 3.9.
"""

from __future__ import annotations

import asyncio
import importlib
import inspect
import json
import os
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

BUSY_STATUSES = (429, 503, 529)


def load(target: str) -> Any:
    name, _, attributes = target.rpartition(":")
    # The user's modules must be found, and this file's neighbours must not.
    sys.path[:] = [str(Path.cwd()), *(entry for entry in sys.path if entry != str(Path(__file__).parent))]
    if name.endswith(".py"):
        sys.path.insert(0, str(Path(name).resolve().parent))
        name = Path(name).stem
    found = importlib.import_module(name)
    for attribute in attributes.split("."):
        found = getattr(found, attribute)
    return found


def answer(function: Callable[[Any], Any], request: Any, loop: asyncio.AbstractEventLoop) -> str:
    started = time.perf_counter()
    try:
        message = function(request)
        if inspect.isawaitable(message):
            message = loop.run_until_complete(message)
        latency_ms = (time.perf_counter() - started) * 1000
        if isinstance(message, str):
            message = {"role": "assistant", "content": message}
        return json.dumps({"message": message, "latency_ms": latency_ms}, default=as_data)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        problem = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}: {error}"
        status = getattr(error, "status_code", None) or getattr(getattr(error, "response", None), "status_code", None)
        return json.dumps({"raised": problem, "is_busy": status in BUSY_STATUSES})


def as_data(value: Any) -> Any:
    """The providers' clients return pydantic models."""
    if not hasattr(value, "model_dump"):
        raise TypeError(f"a {type(value).__name__} cannot be written as JSON")
    return value.model_dump(mode="json", exclude_none=True)


def serve(target: str) -> None:
    # The callable's own prints and reads must not touch the channel.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # One loop for every turn, since asynchronous clients bind to the first that they meet.
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    function = load(target)
    for line in requests:
        print(answer(function, json.loads(line), loop), file=answers, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
