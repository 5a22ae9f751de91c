"""SWE-agent `.traj` files. `trajectory` says what ran; `history` says what the model was shown."""

from collections.abc import Iterator

from ingest.building import RunBuilder
from ingest.formats.protocol import RecordFormat
from ingest.formats.run_fields import run_from_fields
from ingest.items import BadRecordError
from ingest.messages import fenced, openai
from ingest.messages.model import Result
from ingest.messages.parts import content
from ingest.trajectory import Call, Run
from ingest.values import Json, as_dict, as_float, as_list, as_name, as_text, dig, milliseconds, objects, parsed

NAME = "swe-agent"
TOTALS = {"tokens_sent": "input_tokens", "tokens_received": "output_tokens"}
# How far the history may run ahead of the trajectory, through replies that were sent back for their format.
LOOK_AHEAD = 20


def recognises(record: Json) -> bool:
    steps = record.get("trajectory")
    if not isinstance(steps, list):
        return False
    return {"action", "observation"} <= as_dict(steps[0]).keys() if steps else {"history", "info"} <= record.keys()


def read(record: Json) -> Iterator[Run]:
    info, config = as_dict(record.get("info")), parsed(record.get("replay_config"))
    builder = RunBuilder(run := run_from_fields(record, NAME))
    run.task_id = run.task_id or as_name(dig(config, "problem_statement", "id"))
    run.version = run.version or as_name(info.get("swe_agent_version"))
    run.stop_reason, run.cost_usd = (
        as_name(info.get("exit_status")),
        as_float(dig(info, "model_stats", "instance_cost")),
    )
    run.labels |= {label: total for key, label in TOTALS.items() if (total := as_name(dig(info, "model_stats", key)))}
    builder.model = as_name(dig(config, "agent", "model", "name"))

    steps = objects(record, "trajectory")
    history = objects(record, "history") or (steps and (objects(steps[-1], "query") or objects(steps[-1], "messages")))
    # Demonstrations are other tasks.
    entries = [(index, raw) for index, raw in enumerate(history) if not raw.get("is_demo")]
    replies = [place for place, (_, raw) in enumerate(entries) if raw.get("role") == "assistant"]
    for index, raw in entries[: replies[0] if replies else None]:
        builder.add(openai.decode(raw), index)
    used = 0
    for step in steps:
        action = as_text(step.get("action")).strip()
        ahead = range(used, min(used + LOOK_AHEAD, len(replies)))
        found = next((n for n in ahead if as_text(entries[replies[n]][1].get("action")).strip() == action), None)
        if found is None:
            _add_step(builder, step, action, [])
        else:
            used = found + 1
            _add_step(builder, step, action, entries[replies[found] : replies[found] + 2])
    if not run.steps:
        raise BadRecordError("`trajectory` and `history` are both empty")
    yield run


def _add_step(builder: RunBuilder, step: Json, action: str, shown: list[tuple[int, Json]]) -> None:
    """`shown` is the step's reply in the history and the entry after it, as far as the history has them."""
    index, reply = shown[0] if shown else (None, {"role": "assistant", "tool_calls": as_list(step.get("tool_calls"))})
    message = openai.decode(reply)
    message.text = as_text(step.get("thought")) or ("" if action else as_text(step.get("response")))
    # Without function calling, the action is a line for the agent's shell.
    message.calls = (
        (message.calls[:1] or [Call(name=fenced.BASH.name, arguments={"command": action})]) if action else []
    )
    answers = [raw.get("content") for _, raw in shown[1:] if raw.get("role") != "assistant"]
    text, media = content(answers[0] if answers else step.get("observation"))
    message.results = [Result(call_id=call.id, text=text, media=media) for call in message.calls]
    builder.add(message, index)
    if action:
        builder.run.steps[-1].duration_ms = milliseconds(step.get("execution_time"))
    else:
        builder.add_context(text)


FORMAT = RecordFormat(recognises, read)
