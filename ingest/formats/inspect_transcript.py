"""The steps of one Inspect sample. `messages` is the main thread; events add tokens, tools, times and subagents."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from typing import Any

from ingest import messages
from ingest.building import RunBuilder
from ingest.messages import openai, usage
from ingest.messages.model import UNPAIRED, Message, Result, make_call
from ingest.messages.parts import content, part_type
from ingest.trajectory import ENVIRONMENT, Turn
from ingest.values import (
    Json,
    as_dict,
    as_int,
    as_list,
    as_name,
    as_text,
    dig,
    first,
    milliseconds,
    objects,
    optional_time,
)

ATTACHMENT = "attachment://"
SCORING = ("scorer", "scorers")
BLOCKING_ERRORS = ("approval", "permission")


class Transcript:
    def __init__(self, sample: Json, builder: RunBuilder) -> None:
        self._sample, self._builder = sample, builder
        self._attachments = as_dict(sample.get("attachments"))
        self._spans: dict[str, Json] = {}
        self._tool_events: dict[str, Json] = {}
        self._model_events = list(self._solver_events(objects(sample, "events")))
        self._threads: set[str] = set()

    def add_all(self) -> None:
        listed = objects(self._sample, "messages") or self._opening()
        decoded = [self._message(raw) for raw in listed]
        places = self._event_places(decoded)
        others = deque(sorted(set(range(len(self._model_events))) - set(places.values())))
        for index, message in enumerate(decoded):
            turn = None
            if index in places:
                while others and others[0] < places[index]:
                    self._add_side_call(self._model_events[others.popleft()])
                turn = self._turn(self._model_events[places[index]])
                message.at = turn.started_at
            self._builder.add(message, index, turn=turn)
        for place in others:
            self._add_side_call(self._model_events[place])
        for step in self._builder.run.steps:
            if step.call and (event := self._tool_events.get(step.call.id)):
                step.duration_ms = milliseconds(event.get("working_time"))

    def _opening(self) -> list[Json]:
        given = self._sample.get("input")
        return objects(self._sample, "input") if isinstance(given, list) else [{"role": "user", "content": given}]

    def _solver_events(self, events: list[Json], parent: str = "") -> Iterator[Json]:
        """The model calls that are not a scorer's. Older logs mark steps and nest events; newer ones have spans."""
        is_scoring = False
        for event in events:
            kind = event.get("event")
            if kind == "span_begin":
                above = self._spans.get(as_text(event.get("parent_id")), {})
                self._spans[as_text(event.get("id"))] = above if above.get("type") in SCORING else event
            elif kind == "step" and event.get("type") in SCORING:
                is_scoring = event.get("action") == "begin"
            elif is_scoring or self._span(event).get("type") in SCORING:
                continue
            elif kind == "model":
                yield {"span_id": parent} | event
            elif kind in ("tool", "subtask"):
                self._tool_events[as_text(event.get("id"))] = event
                yield from self._solver_events(objects(event, "events"), as_text(first(event, "id", "name")))

    def _span(self, event: Json) -> Json:
        return self._spans.get(as_text(event.get("span_id")), {})

    def _event_places(self, decoded: list[Message]) -> dict[int, int]:
        """For each reply among the messages, the model event that made it."""
        by_mark: dict[Hashable, deque[int]] = defaultdict(deque)
        for place, event in enumerate(self._model_events):
            if reply := self._reply(event):
                by_mark[_mark(reply)].append(place)
        return {
            index: places.popleft()
            for index, message in enumerate(decoded)
            if message.role == "assistant" and (places := by_mark.get(_mark(message)))
        }

    def _add_side_call(self, event: Json) -> None:
        """Add a model call that the final messages lack: a subagent's, or one that failed or was trimmed away."""
        reply, turn = self._reply(event), self._turn(event)
        if reply is None:
            if turn.error:
                self._builder.add_failure(turn.error, turn.started_at)
            return
        thread = as_text(event.get("span_id")) or "subagent"
        if thread not in self._threads:
            self._threads.add(thread)
            inputs = [self._message(raw) for raw in self._inputs(event)]
            for message in [message for message in inputs if message.role == "system"] + inputs[-1:]:
                if message.role == "system" or (message.role == "user" and not message.results):
                    message.name = ENVIRONMENT
                    self._builder.add(message, thread=thread)
        reply.name, reply.at = as_name(self._span(event).get("name")) or "subagent", turn.started_at
        ran = [self._tool_events[call.id] for call in reply.calls if call.id in self._tool_events]
        reply.results += [self._result(tool, tool.get("id"), tool.get("result")) for tool in ran]
        self._builder.add(reply, turn=turn, thread=thread)

    def _inputs(self, event: Json) -> list[Json]:
        pool = as_list(dig(self._sample, "events_data", "messages") or self._sample.get("message_pool"))
        spans = [span for span in map(as_list, as_list(event.get("input_refs"))) if len(span) == 2]
        pooled = [as_dict(raw) for start, end in spans for raw in pool[as_int(start) : as_int(end)]]
        return objects(event, "input") or pooled

    def _reply(self, event: Json) -> Message | None:
        choices = as_list(dig(event, "output", "choices"))
        if not choices or event.get("error"):
            return None
        return self._message({"role": "assistant"} | as_dict(dig(choices[0], "message")))

    def _turn(self, event: Json) -> Turn:
        output = as_dict(event.get("output"))
        turn = usage.turn(output | {"error": event.get("error") or output.get("error")})
        provider, _, model = as_text(event.get("model")).rpartition("/")
        turn.provider, turn.model = provider or None, turn.model or model or None
        turn.toolset = self._builder.toolset(messages.decode_tools(self._resolved(event.get("tools"))))
        turn.started_at = optional_time(event.get("timestamp"))
        turn.duration_ms = milliseconds(event.get("working_time"))
        return turn

    def _message(self, stored: Json) -> Message:
        raw = self._resolved(stored)
        role, parts = openai.role_of(raw), raw.get("content")
        if role == "tool":
            return Message(role=role, results=[self._result(raw, raw.get("tool_call_id"), parts)])
        thoughts = [part for part in as_list(parts) if part_type(part) == "reasoning"]
        hosted = [part for part in as_list(parts) if part_type(part) == "tool_use"]
        if isinstance(parts, list):
            parts = [part for part in parts if part_type(part) not in ("reasoning", "tool_use")]
        message = Message(role=role)
        message.text, message.media = content(parts)
        words = (
            part.get("summary") if part.get("redacted") else first(part, "reasoning", "summary") for part in thoughts
        )
        message.thought = "\n\n".join(filter(None, map(as_text, words))) or as_text(raw.get("reasoning"))
        for entry in objects(raw, "tool_calls"):
            message.calls.append(call := make_call(entry.get("function"), entry.get("arguments"), entry.get("id")))
            call.malformed = call.malformed or bool(entry.get("parse_error"))
        # A provider-side tool is no call of the sample's, but what it found is evidence.
        for part in hosted:
            found = as_text(first(part, "error", "result"))
            text = f"{as_text(part.get('name'))} {as_text(part.get('arguments'))}\n{found}"
            message.results.append(Result(call_id=UNPAIRED, text=text))
        return message

    def _result(self, raw: Json, call_id: Any, body: Any) -> Result:
        text, media = content(self._resolved(body))
        result = Result(call_id=as_text(call_id), name=as_text(raw.get("function")), text=text, media=media)
        if error := first(raw, "error", "tool_error"):
            result.text = as_text(self._resolved(dig(error, "message") or error)) + (f"\n{text}" if text else "")
            result.state = "blocked" if dig(error, "type") in BLOCKING_ERRORS else "failed"
        return result

    def _resolved(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._attachments.get(value[len(ATTACHMENT) :], value) if value.startswith(ATTACHMENT) else value
        if isinstance(value, list):
            return [self._resolved(entry) for entry in value]
        return {key: self._resolved(entry) for key, entry in value.items()} if isinstance(value, dict) else value


def _mark(reply: Message) -> Hashable:
    return tuple(call.id for call in reply.calls) or reply.text.strip()
