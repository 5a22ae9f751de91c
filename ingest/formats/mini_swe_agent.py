"""mini-swe-agent trajectories. Version 1 writes commands as code blocks; version 2 uses tool calls."""

import re
from collections.abc import Iterator
from typing import Any

from ingest.building import RunBuilder
from ingest.formats.protocol import RecordFormat
from ingest.formats.run_fields import run_from_fields
from ingest.items import BadRecordError
from ingest.messages import fenced, openai, usage
from ingest.messages.model import Message, Result
from ingest.messages.parts import content
from ingest.trajectory import ENVIRONMENT, Run
from ingest.values import Json, as_dict, as_float, as_int, as_name, as_text

NAME = "mini-swe-agent"
RETURN_CODE = re.compile(r"<returncode>(-?\d{1,9})</returncode>")


def has_fenced_calls(listed: Any) -> bool:
    """Whether a bare message list is this agent's, told by the results that come back as user messages."""
    return isinstance(listed, list) and any(
        raw.get("role") == "user" and RETURN_CODE.match(content(raw.get("content"))[0]) for raw in map(as_dict, listed)
    )


def read(record: Json) -> Iterator[Run]:
    listed, info = record.get("messages"), as_dict(record.get("info"))
    if not isinstance(listed, list) or not listed:
        raise BadRecordError("`messages` must be a list with at least one message")
    # Version 2 closes with an `exit` entry that repeats `info` and that no model saw.
    entries = [(index, raw) for index, raw in enumerate(map(as_dict, listed)) if raw.get("role") != "exit"]
    decoded = [openai.decode(raw) for _, raw in entries]

    builder = RunBuilder(run := run_from_fields(record, NAME))
    run.stop_reason = as_name(info.get("exit_status")) or run.stop_reason
    run.cost_usd = as_float(as_dict(info.get("model_stats")).get("instance_cost", run.cost_usd))
    run.call_fence = None if any(message.calls for message in decoded) else _fence(decoded)
    model = as_name(as_dict(as_dict(info.get("config")).get("model")).get("model_name"))
    toolset = builder.toolset([fenced.BASH])

    awaits_result = has_replied = False
    for (index, raw), message in zip(entries, decoded, strict=True):
        extra, turn = as_dict(raw.get("extra")), None
        if message.role == "assistant":
            response = as_dict(extra.get("response"))
            turn = usage.turn(response)
            turn.toolset, turn.model, has_replied = toolset, turn.model or model, True
            message.thought = message.thought or _thought(response)
            awaits_result = _lift_call(message, run.call_fence)
        elif message.role == "user" and awaits_result:
            code = RETURN_CODE.match(message.text)
            message = Message(
                role="tool", results=[Result(text=message.text, exit_code=int(code[1]) if code else None)]
            )
            awaits_result = False
        elif message.role == "user" and has_replied:
            message.name = ENVIRONMENT
        elif message.role == "tool":
            message.results[0].exit_code = as_int(extra.get("returncode"))
        builder.add(message, index, turn=turn)
    yield run


def _fence(decoded: list[Message]) -> str:
    replies = [message.text for message in decoded if message.role == "assistant"]
    return next((fence for fence in fenced.FENCES if any(f"```{fence}" in reply for reply in replies)), "bash")


def _lift_call(message: Message, fence: str | None) -> bool:
    if fence is None:
        return False
    message.text, call = fenced.split_call(message.text, fence)
    message.calls = [call] if call else []
    return call is not None


def _thought(response: Json) -> str:
    choices = response.get("choices") or [{}]
    return openai.decode({"role": "assistant"} | as_dict(as_dict(choices[0]).get("message"))).thought


FORMAT = RecordFormat(lambda record: as_text(record.get("trajectory_format")).startswith(NAME), read)
