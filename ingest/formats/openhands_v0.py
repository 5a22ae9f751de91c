"""OpenHands V0: a stream of actions and observations."""

from collections.abc import Iterator
from datetime import datetime

from ingest import messages
from ingest.building import RunBuilder
from ingest.formats.protocol import LogFormat
from ingest.items import Item, Skipped
from ingest.messages import usage
from ingest.messages.model import Message, Result, make_call
from ingest.trajectory import Call, ResultState, Run, Turn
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
)

NAME = "openhands-v0"
# Actions of the harness, not of the model.
HARNESS_ACTIONS = ("null", "recall", "change_agent_state", "condensation_request", "initialize", "start")
# Without function calling, these are the agent speaking.
SPEECH_ACTIONS = ("message", "finish", "reject")
HARNESS_ARGUMENTS = (
    "thought",
    "hidden",
    "blocking",
    "is_static",
    "confirmation_state",
    "is_confirmed",
    "security_risk",
)
FAILURES: dict[str, ResultState] = {"error": "failed", "user_rejected": "blocked"}


def recognises(record: Json) -> bool:
    is_action = isinstance(record.get("action"), str) and "args" in record
    return is_action or (isinstance(record.get("observation"), str) and "extras" in record)


class Events:
    def __init__(self, run: Run | None = None) -> None:
        self.builder = RunBuilder(run or Run(format=NAME))
        # By response id, which parallel calls share.
        self._turns: dict[str, Turn] = {}
        # By the id of the action's event.
        self._call_ids: dict[str, str] = {}

    def add(self, record: Json) -> None:
        at = optional_time(record.get("timestamp"))
        if "action" in record:
            self._add_action(record, at)
        else:
            self._add_observation(record, at)
        if cost := as_float(dig(record, "llm_metrics", "accumulated_cost")):
            self.builder.run.cost_usd = cost

    def finish(self) -> Iterator[Item]:
        yield self.builder.finish() if self.builder.run.steps else Skipped(cause="OpenHands events with no messages")

    def _add_action(self, event: Json, at: datetime | None) -> None:
        action, arguments = as_text(event["action"]), as_dict(event.get("args"))
        metadata, is_persons = as_dict(event.get("tool_call_metadata")), event.get("source") == "user"
        if action == "system":
            self.builder.add(Message(role="system", text=as_text(arguments.get("content"))))
            self.builder.offered = self.builder.toolset(messages.decode_tools(arguments.get("tools")))
            self.builder.run.version = self.builder.run.version or as_name(arguments.get("openhands_version"))
        elif action == "condensation":
            self.builder.mark_compaction()
            self.builder.add_context(as_text(arguments.get("summary")), at)
        elif action in SPEECH_ACTIONS and not metadata:
            text = as_text(first(arguments, "content", "final_thought", "thought") or event.get("message"))
            media = [as_text(url) for url in as_list(first(arguments, "image_urls", "images_urls"))]
            self.builder.add(Message(role="user" if is_persons else "assistant", text=text, media=media, at=at))
        elif action not in HARNESS_ACTIONS and event.get("source") != "environment":
            message = Message(role="user" if is_persons else "assistant", text=as_text(arguments.get("thought")), at=at)
            self._add_call(message, event, metadata)

    def _add_call(self, message: Message, event: Json, metadata: Json) -> None:
        response, event_id = as_dict(metadata.get("model_response")), as_text(event.get("id"))
        call_id = as_text(metadata.get("tool_call_id")) or event_id
        replies = [reply for raw in messages.replies(response) for reply in messages.decode(raw)]
        written = (call for reply in replies for call in reply.calls if call.id == call_id)
        message.calls = [next(written, None) or _call_from_action(event, metadata, call_id)]
        response_id = as_name(response.get("id")) or f"event {len(self.builder.run.steps)}"
        for reply in replies:
            message.text, message.thought = ("", "") if response_id in self._turns else (reply.text, reply.thought)
        self._call_ids[event_id] = call_id
        self.builder.add(message, turn=self._turns.setdefault(response_id, usage.turn(response)))

    def _add_observation(self, event: Json, at: datetime | None) -> None:
        kind, extras = as_text(event.get("observation")), as_dict(event.get("extras"))
        if kind == "agent_state_changed":
            self.builder.run.stop_reason = as_name(extras.get("agent_state"))
        elif kind == "recall":
            knowledge = [dig(entry, "content") for entry in as_list(extras.get("microagent_knowledge"))]
            self.builder.add_context(
                "\n\n".join(map(as_text, [extras.get("repo_instructions"), *knowledge])).strip(), at
            )
        elif kind != "null":
            metadata = as_dict(extras.get("metadata"))
            shown = first(extras, "formatted_output_and_error") or event.get("content")
            text = "".join(map(as_text, (metadata.get("prefix"), shown, metadata.get("suffix"))))
            call_id = self._call_ids.pop(as_text(event.get("cause")), None)
            # Events saved as pairs have no `cause`, and answer the action before them.
            if call_id is None and "cause" not in event and kind != "error" and self._call_ids:
                _, call_id = self._call_ids.popitem()
            if call_id is None:
                self.builder.add_context(text, at)
                return
            # -1 stands for a command that is still running.
            code = as_int(metadata.get("exit_code", extras.get("exit_code")))
            result = Result(
                call_id=call_id, text=text, state=FAILURES.get(kind), exit_code=None if code == -1 else code
            )
            self.builder.add(Message(role="tool", results=[result], at=at))


def _call_from_action(event: Json, metadata: Json, call_id: str) -> Call:
    arguments = {key: value for key, value in as_dict(event.get("args")).items() if key not in HARNESS_ARGUMENTS}
    return make_call(metadata.get("function_name") or event["action"], arguments, call_id)


FORMAT = LogFormat(recognises, Events, continues=recognises)
