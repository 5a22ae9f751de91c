"""Codex rollout files. `response_item` lines are the record; events repeat them, and add tokens and errors."""

import re
from collections.abc import Iterator
from datetime import datetime

from ingest.building import RunBuilder
from ingest.formats.conversation import describe_turns
from ingest.formats.protocol import LogFormat
from ingest.items import Item, Skipped
from ingest.messages import responses, usage
from ingest.messages.model import Message
from ingest.messages.parts import part_type
from ingest.trajectory import MAIN_THREAD, PERSON, Run
from ingest.values import Json, as_dict, as_int, as_name, as_text, dig, first, optional_time, parsed

NAME = "codex"
LINE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
# Looked for only in the header that Codex writes above a command's own output.
EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.MULTILINE)
HEADER_CHARACTERS = 300
ENVIRONMENT_KEYS = ("cwd", "approval_policy", "sandbox_policy")


def recognises(record: Json) -> bool:
    return (part_type(record) in LINE_TYPES and "payload" in record) or _is_early_header(record)


def _is_early_header(record: Json) -> bool:
    """Early files have no wrapper: this header, then bare items between `record_type` markers."""
    return {"id", "timestamp"} < record.keys() <= {"id", "timestamp", "instructions", "git", "cwd", "model_provider"}


class Rollouts:
    def __init__(self) -> None:
        self._builder = RunBuilder(Run(format=NAME))
        self._totals: Json = {}

    def add(self, record: Json) -> list[Item]:
        kind, payload = part_type(record), as_dict(record.get("payload"))
        at = optional_time(record.get("timestamp"))
        if kind == "session_meta" or _is_early_header(record):
            return self._start(payload or record)
        if kind == "response_item" or "payload" not in record:
            self._add_item(payload or record, at)
        elif kind == "event_msg":
            self._add_event(payload, at)
        elif kind == "turn_context":
            self._builder.model = as_name(payload.get("model")) or self._builder.model
            state = {key: payload[key] for key in ENVIRONMENT_KEYS if key in payload}
            self._builder.run.environment_state = self._builder.run.environment_state or state or None
        elif kind == "compacted":
            # `replacement_history` only repeats items.
            self._builder.mark_compaction()
            self._builder.add_context(as_text(payload.get("message")), at)
        return []

    def finish(self) -> Iterator[Item]:
        run = self._builder.finish()
        yield run if run.steps else Skipped(cause="a Codex session with no messages")

    def _start(self, meta: Json) -> list[Item]:
        run, session = self._builder.run, as_name(meta.get("id")) or ""
        # A resumed session repeats its header, and a fork follows its own with its parent's.
        if run.id and (not run.steps or session in (run.id, run.labels.get("parent_run"))):
            return []
        finished = list(self.finish()) if run.steps else []
        self._builder, self._totals = RunBuilder(run := Run(id=session, format=NAME)), {}
        self._builder.provider = as_name(meta.get("model_provider"))
        run.version, run.trigger = as_name(meta.get("cli_version")), as_name(meta.get("originator"))
        run.started_at = optional_time(meta.get("timestamp"))
        spawner = as_name(dig(meta, "source", "subagent", "thread_spawn", "parent_thread_id"))
        run.session = spawner or session or None
        if parent := spawner or as_name(meta.get("forked_from_id")):
            run.labels["parent_run"] = parent
        instructions = first(meta, "base_instructions", "instructions")
        if text := as_text(dig(instructions, "text") or instructions):
            self._builder.add(Message(role="system", text=text))
        return finished

    def _add_item(self, item: Json, at: datetime | None) -> None:
        if part_type(item) != "message" and not responses.recognises(item):
            return
        for message in responses.decode(item):
            message.at = at
            for result in message.results:
                result.exit_code = _exit_code(result.text)
            self._builder.add(message)

    def _add_event(self, event: Json, at: datetime | None) -> None:
        kind, run = part_type(event), self._builder.run
        if kind == "token_count":
            # The event repeats; only a new total means a new model call.
            totals = as_dict(dig(event, "info", "total_token_usage"))
            if totals and totals != self._totals:
                self._totals = totals
                describe_turns(run.turns[-1:], usage.from_usage(dig(event, "info", "last_token_usage")))
        elif kind == "error":
            self._builder.add_failure(as_text(event.get("message")) or kind, at)
        elif kind == "turn_aborted":
            run.stop_reason = as_name(event.get("reason")) or kind
        elif kind in ("task_started", "task_complete"):
            run.stop_reason = None
        elif kind == "thread_rolled_back" and (count := as_int(event.get("num_turns")) or 0) > 0:
            prompts = [
                place for place, step in enumerate(run.steps) if (step.actor, step.thread) == (PERSON, MAIN_THREAD)
            ]
            if prompts:
                self._builder.rewind(prompts[-count:][0])


def _exit_code(output: str) -> int | None:
    if output.startswith('{"output"'):
        return as_int(dig(parsed(output), "metadata", "exit_code"))
    header, separator, _ = output[:HEADER_CHARACTERS].partition("\nOutput:")
    match = EXIT_CODE.search(header) if separator else EXIT_CODE.match(header)
    return int(match[1]) if match else None


FORMAT = LogFormat(recognises, Rollouts, continues=lambda record: "type" in record or "record_type" in record)
