"""mini-swe-agent trajectories. Version 1 writes commands as code blocks; version 2 mostly uses tool calls."""

from collections.abc import Iterator
from typing import Any

from ingest import messages
from ingest.building import RunBuilder
from ingest.formats.conversation import add_entries, decode_entry
from ingest.formats.protocol import RecordFormat
from ingest.formats.run_fields import run_from_fields
from ingest.items import BadRecordError
from ingest.messages import fenced, usage
from ingest.messages.model import Message, Result
from ingest.messages.parts import content
from ingest.trajectory import ENVIRONMENT, Call, Run
from ingest.values import Json, as_dict, as_float, as_int, as_list, as_name, as_text, dig, objects, optional_time

NAME = "mini-swe-agent"
NOT_EXECUTED = "action was not executed"
PERSONS_INTERRUPTS = ("UserInterruption", "UserNewTask", "UserRejection")


def has_fenced_calls(listed: Any) -> bool:
    """Whether a bare message list is this agent's, told by the results that come back as user messages."""
    return any(
        raw.get("role") == "user" and fenced.exit_code(content(raw.get("content"))[0]) is not None
        for raw in map(as_dict, as_list(listed))
    )


def read(record: Json) -> Iterator[Run]:
    listed, info = objects(record, "messages"), as_dict(record.get("info"))
    # Version 2 closes with an `exit` entry that repeats `info` and that no model saw.
    entries = [decode_entry(index, raw) for index, raw in enumerate(listed) if raw.get("role") != "exit"]
    if not entries:
        raise BadRecordError("`messages` must be a list with at least one message")
    replies = [message for entry in entries for message in entry.messages if message.role == "assistant"]

    builder = RunBuilder(run := run_from_fields(record, NAME))
    run.stop_reason = as_name(info.get("exit_status")) or run.stop_reason
    run.cost_usd = as_float(as_dict(info.get("model_stats")).get("instance_cost", run.cost_usd))
    run.call_fence = None if any(message.calls for message in replies) else _fence(replies)
    if version := as_name(info.get("mini_version")):
        run.labels["mini_version"] = version
    builder.model, builder.offered = as_name(dig(info, "config", "model", "model_name")), builder.toolset([fenced.BASH])

    awaits_result = False
    for entry in entries:
        extra = as_dict(listed[entry.place].get("extra"))
        response = as_dict(extra.get("response"))
        for message in entry.messages:
            message.at = message.at or optional_time(extra.get("timestamp"))
            if message.role == "assistant":
                message.thought = message.thought or _thought(response)
                awaits_result = _find_call(message, run.call_fence, extra)
            elif message.role == "user" and awaits_result:
                message.role, message.results = "tool", [Result(text=message.text, media=message.media)]
                message.text, message.media, awaits_result = "", [], False
            elif message.role == "user" and run.turns and extra.get("interrupt_type") not in PERSONS_INTERRUPTS:
                message.name = ENVIRONMENT
            for result in message.results:
                _read_exit(result, extra)
        turn = usage.turn(response) if response else entry.turn
        if turn and turn.cost_usd is None:
            turn.cost_usd = as_float(extra.get("cost"))
        add_entries(builder, [entry._replace(turn=turn)])
    if run.stop_reason == "Submitted":
        _mark_submission(run)
    yield builder.finish()


def _mark_submission(run: Run) -> None:
    """Submitting interrupts its own turn, so version 2 records that command as not executed too."""
    last_turn = [step.call for step in run.steps if step.call and step.turn == len(run.turns) - 1]
    if call := next((call for call in last_turn if call.state == "blocked"), None):
        call.state = "success"


def _fence(replies: list[Message]) -> str:
    return next((fence for fence in fenced.FENCES if any(f"```{fence}" in reply.text for reply in replies)), "bash")


def _find_call(message: Message, fence: str | None, extra: Json) -> bool:
    if fence is None:
        return False
    if not fenced.lift_call(message, fence) and (actions := as_list(extra.get("actions"))):
        # A custom action pattern: version 2 records what it matched.
        message.calls = [Call(name=fenced.BASH.name, arguments={"command": as_text(dig(actions[0], "command"))})]
    return bool(message.calls)


def _read_exit(result: Result, extra: Json) -> None:
    code = fenced.exit_code(result.text)
    result.exit_code = as_int(extra.get("returncode")) if code is None else code
    if extra.get("exception_info") == NOT_EXECUTED:
        result.state, result.exit_code = "blocked", None


def _thought(response: Json) -> str:
    return "".join(message.thought for raw in messages.replies(response) for message in messages.decode(raw))


FORMAT = RecordFormat(lambda record: as_text(record.get("trajectory_format")).startswith(NAME), read)
