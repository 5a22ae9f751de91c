"""OpenHands V1: events with a `kind`, and the conversation's `base_state.json` where there is one."""

from collections.abc import Iterator
from datetime import datetime

from ingest.building import RunBuilder
from ingest.formats.conversation import describe_turns
from ingest.formats.protocol import LogFormat
from ingest.items import Item, Skipped
from ingest.messages import openai, usage
from ingest.messages.model import Message, Result, make_call
from ingest.messages.parts import content
from ingest.trajectory import ENVIRONMENT, Run, Tool, Turn
from ingest.values import (
    Json,
    as_dict,
    as_float,
    as_int,
    as_list,
    as_name,
    as_text,
    dig,
    first,
    optional_time,
    unique_id,
)

NAME = "openhands-v1"
RESULT_KINDS = ("ObservationEvent", "AgentErrorEvent", "UserRejectObservation")


def recognises(record: Json) -> bool:
    kind = record.get("kind")
    is_event = isinstance(kind, str) and kind.endswith(("Event", "Observation", "Condensation", "CondensationRequest"))
    return (is_event and "source" in record) or _is_state(record)


def _is_state(record: Json) -> bool:
    return {"id", "agent"} <= record.keys() and "llm" in as_dict(record["agent"])


class Events:
    def __init__(self, run: Run | None = None) -> None:
        self.builder = RunBuilder(run or Run(format=NAME))
        # By response id, which parallel calls share.
        self._turns: dict[str, Turn] = {}
        self._stats: Json = {}
        self._seen: set[str] = set()

    def add(self, record: Json) -> None:
        run, event_id = self.builder.run, as_name(record.get("id"))
        if event_id in self._seen:
            return
        self._seen.update([event_id] if event_id else [])
        kind, at = as_text(record.get("kind")), optional_time(record.get("timestamp"))
        # Events name no conversation, but the first one's UUID is unique and stays as the log grows.
        run.id = run.id or unique_id(event_id)
        if _is_state(record):
            run.id, self._stats = event_id or "", as_dict(record.get("stats"))
            run.stop_reason = as_name(first(record, "execution_status", "agent_status"))
            self.builder.model = as_name(dig(record, "agent", "llm", "model"))
        elif kind == "SystemPromptEvent":
            prompt = [part for part in (record.get("system_prompt"), record.get("dynamic_context")) if part]
            self.builder.add(Message(role="system", text=content(prompt)[0]))
            if isinstance(tools := record.get("tools"), list):
                self.builder.offered = self.builder.toolset([_tool(as_dict(tool)) for tool in tools])
        elif kind == "MessageEvent":
            self._add_message(record, at)
        elif kind == "ActionEvent":
            self.builder.add(_action(record, at), turn=self._turn(record))
        elif kind in RESULT_KINDS:
            self.builder.add(Message(role="tool", results=[_result(record)], at=at))
        else:
            self._add_note(kind, record, at)

    def finish(self) -> Iterator[Item]:
        run = self.builder.run
        by_model = as_dict(first(self._stats, "usage_to_metrics", "service_to_metrics")).values()
        run.cost_usd = (
            as_float(sum(as_float(dig(entry, "accumulated_cost")) or 0 for entry in by_model)) or run.cost_usd
        )
        for metrics in by_model:
            for turn in run.turns:
                # The agent's model is listed first, before any condenser's.
                turn.model = turn.model or as_name(dig(metrics, "model_name"))
            for used in as_list(dig(metrics, "token_usages")):
                if known := self._turns.get(as_text(dig(used, "response_id"))):
                    describe_turns([known], usage.from_usage(used))
        yield self.builder.finish() if run.steps else Skipped(cause="OpenHands events with no messages")

    def _add_message(self, event: Json, at: datetime | None) -> None:
        message = openai.decode(as_dict(event.get("llm_message")))
        message.at, message.name = at, ENVIRONMENT if event.get("source") == "environment" else ""
        self.builder.add(message, turn=self._turn(event))
        self.builder.add_context(content(event.get("extended_content"))[0], at)

    def _add_note(self, kind: str, event: Json, at: datetime | None) -> None:
        if kind == "Condensation":
            self.builder.mark_compaction()
            self.builder.add_context(as_text(event.get("summary")), at)
        elif kind == "ConversationErrorEvent":
            self.builder.run.error_code = as_name(event.get("code"))
            self.builder.add_failure(as_text(first(event, "detail", "code", "kind")), at)
        elif event.get("key") == "stats":
            self._stats = as_dict(event.get("value"))
        elif event.get("key") == "execution_status":
            self.builder.run.stop_reason = as_name(event.get("value"))

    def _turn(self, event: Json) -> Turn:
        response_id = as_name(event.get("llm_response_id"))
        return self._turns.setdefault(response_id, Turn()) if response_id else Turn()


def _tool(raw: Json) -> Tool:
    """A built-in tool names a class in place of a schema, so its parameters stay unknown."""
    return openai.tool(as_dict(raw.get("mcp_tool")) or {"name": first(raw, "title", "kind")} | raw)


def _action(event: Json, at: datetime | None) -> Message:
    written = as_dict(dig(event, "tool_call", "function") or event.get("tool_call"))
    parsed_action = {key: value for key, value in as_dict(event.get("action")).items() if key != "kind"}
    call = make_call(event.get("tool_name"), written.get("arguments", parsed_action), event.get("tool_call_id"))
    thought = as_text(event.get("reasoning_content"))
    return Message(role="assistant", text=content(event.get("thought"))[0], thought=thought, calls=[call], at=at)


def _result(event: Json) -> Result:
    observation = as_dict(event.get("observation"))
    shown = (
        first(observation, "content", "output", "message") if observation else first(event, "error", "rejection_reason")
    )
    text, media = content(shown)
    # -1 stands for a command that is still running.
    code = as_int(observation.get("exit_code"))
    result = Result(call_id=as_text(event.get("tool_call_id")), text=text, media=media)
    result.exit_code = None if code == -1 else code
    if event["kind"] == "UserRejectObservation":
        result.state = "blocked"
    elif not observation or first(observation, "is_error", "error"):
        result.state = "failed"
    return result


FORMAT = LogFormat(recognises, Events, continues=recognises)
