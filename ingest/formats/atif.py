"""The Agent Trajectory Interchange Format, with the verdict of a Harbor trial's `result.json` where it comes first."""

from collections.abc import Iterable, Iterator

from ingest import messages
from ingest.building import RunBuilder
from ingest.formats.protocol import LogFormat
from ingest.items import BadRecordError, Item, Skipped
from ingest.messages import usage
from ingest.messages.model import UNPAIRED, Message, Result, Role, make_call
from ingest.messages.parts import content
from ingest.trajectory import AGENT, ENVIRONMENT, MAIN_THREAD, Call, Run, Turn
from ingest.values import (
    Json,
    as_dict,
    as_float,
    as_list,
    as_name,
    as_text,
    dig,
    first,
    objects,
    optional_time,
    reward_outcome,
)

NAME = "atif"
ROLES: dict[str, Role] = {"system": "system", "user": "user", "agent": "assistant"}


def recognises(record: Json) -> bool:
    return _is_trajectory(record) or {"trial_name", "verifier_result"} <= record.keys()


def _is_trajectory(record: Json) -> bool:
    return as_text(record.get("schema_version")).upper().startswith("ATIF")


class Trial:
    def __init__(self) -> None:
        self._result: Json = {}
        self._has_runs = False

    def add(self, record: Json) -> list[Run]:
        if not _is_trajectory(record):
            self._result = record
            return []
        self._has_runs = True
        return [_run(record, self._result)]

    def finish(self) -> Iterable[Item]:
        return [] if self._has_runs else [Skipped(cause="a Harbor trial result with no trajectory")]


def _run(record: Json, result: Json) -> Run:
    rewards, extra = as_dict(dig(result, "verifier_result", "rewards")), as_dict(record.get("extra"))
    run = Run(
        # Subagents and continuations share the `session_id`.
        id=as_name(record.get("trajectory_id")) or "",
        format=NAME,
        session=as_name(record.get("session_id")),
        task_id=as_name(result.get("task_name")),
        version=as_name(dig(record, "agent", "version")),
        outcome=reward_outcome(rewards.get("reward", extra.get("reward"))),
        error_code=as_name(dig(result, "exception_info", "exception_type")),
        cost_usd=as_float(dig(record, "final_metrics", "total_cost_usd")),
    )
    if agent := as_name(dig(record, "agent", "name")):
        run.labels["agent"] = agent
    if copied := sum(bool(step.get("is_copied_context")) for step in objects(record, "steps")):
        run.labels["copied_steps"] = str(copied)
    builder = RunBuilder(run)
    _add_trajectory(builder, record, MAIN_THREAD)
    if not run.steps:
        raise BadRecordError("`steps` must be a list with at least one step")
    return builder.finish()


def _add_trajectory(builder: RunBuilder, trajectory: Json, thread: str) -> None:
    agent, steps = as_dict(trajectory.get("agent")), objects(trajectory, "steps")
    toolset = builder.toolset(messages.decode_tools(agent.get("tool_definitions")))
    embedded = {
        as_name(subagent.get("trajectory_id")) or f"subagent-{place}": subagent
        for place, subagent in enumerate(objects(trajectory, "subagent_trajectories"), start=1)
    }
    turn = Turn()
    for place, step in enumerate(steps):
        step_thread = thread or ("sidechain" if dig(step, "extra", "is_sidechain") else MAIN_THREAD)
        message = _message(step, place)
        if step_thread:
            message.name = ENVIRONMENT if message.role == "user" else as_name(agent.get("name")) or AGENT
        if place and _continues(step, steps[place - 1]):
            message.thought = ""
        else:
            turn = usage.from_usage(step.get("metrics"))
            turn.model, turn.toolset = as_name(step.get("model_name")) or as_name(agent.get("model_name")), toolset
            turn.started_at, turn.stop_reason = message.at, as_name(dig(step, "extra", "stop_reason"))
        # Exporters write empty steps for hidden thoughts. Only the last one is an empty reply.
        if not message.is_empty or (message.role == "assistant" and step is steps[-1]):
            builder.add(message, None if thread else place, turn=turn, thread=step_thread)
        elif (turn.input_tokens or turn.output_tokens) and not _continues(steps[min(place + 1, len(steps) - 1)], step):
            builder.run.turns.append(turn)
        # A reference by path is never opened: that file is read as a run of its own.
        for name in _subagents_named(step):
            if name in embedded:
                _add_trajectory(builder, embedded.pop(name), name)
    for name, subagent in embedded.items():
        _add_trajectory(builder, subagent, name)


def _continues(step: Json, previous: Json) -> bool:
    """Some exporters write a step for each call of one reply, repeating its thought and giving its metrics once."""
    is_same_reply = all(step.get(key) == previous.get(key) for key in ("source", "timestamp", "reasoning_content"))
    return is_same_reply and bool(step.get("timestamp") and step.get("tool_calls")) and not step.get("metrics")


def _message(step: Json, place: int) -> Message:
    role = ROLES.get(as_text(step.get("source")).strip().lower())
    if role is None:
        raise BadRecordError(f"step {place + 1}: `source` must be one of {', '.join(ROLES)}")
    text, media = content(step.get("message"))
    calls = [
        make_call(call.get("function_name"), call.get("arguments"), call.get("tool_call_id"))
        for call in objects(step, "tool_calls")
    ]
    # Harbor fills an empty message with this note, which the model never wrote.
    if calls and text == f"Executed {calls[0].name} {calls[0].id}":
        text = ""
    return Message(
        role=role,
        text=text,
        media=media,
        thought=as_text(step.get("reasoning_content")),
        calls=calls,
        results=_results(step, calls),
        at=optional_time(step.get("timestamp")),
    )


def _results(step: Json, calls: list[Call]) -> list[Result]:
    listed = objects(as_dict(step.get("observation")), "results")
    listed = [result for result in listed if result.get("content") is not None or result.get("source_call_id")]
    named = {as_text(result.get("source_call_id")) for result in listed}
    # Unnamed results follow the order of the calls. A terminal gives one screen for all, which goes to the last.
    unnamed = sum(not result.get("source_call_id") for result in listed)
    waiting = iter([call for call in calls if not call.id or call.id not in named][-unnamed:])
    results = []
    for result in listed:
        text, media = content(result.get("content"))
        call_id = as_text(result.get("source_call_id"))
        if not call_id:
            call_id = call.id if (call := next(waiting, None)) else UNPAIRED
        flags = as_dict(step.get("extra")) | as_dict(result.get("extra"))
        failed = first(flags, "is_error", "tool_result_is_error") is True
        results.append(Result(call_id=call_id, text=text, media=media, state="failed" if failed else None))
    return results


def _subagents_named(step: Json) -> Iterator[str]:
    for result in as_list(dig(step, "observation", "results")):
        for reference in as_list(dig(result, "subagent_trajectory_ref")):
            yield as_text(dig(reference, "trajectory_id"))


FORMAT = LogFormat(recognises, Trial, continues=recognises)
