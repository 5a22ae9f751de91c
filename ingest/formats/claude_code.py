"""Claude Code session files, and the message stream of its headless mode."""

import itertools
import re
from collections.abc import Iterator

from ingest import messages
from ingest.building import RunBuilder
from ingest.formats.conversation import describe_turns
from ingest.formats.protocol import LogFormat
from ingest.items import Item, Skipped
from ingest.messages import usage
from ingest.messages.model import Message, Result
from ingest.messages.parts import content, part_type
from ingest.trajectory import AGENT, ENVIRONMENT, MAIN_THREAD, PERSON, Run, Turn
from ingest.values import Json, as_dict, as_float, as_name, as_text, dig, first, optional_time

NAME = "claude-code"
# Lines that may open a file and name no session.
SESSIONLESS_LINES = {"summary": "leafUuid", "file-history-snapshot": "snapshot"}
# Other logs name a `sessionId` too, but then have one of these.
FOREIGN_KEYS = frozenset({"messages", "role", "event", "id", "runId", "run_id", "taskId", "traceId"})
HEADLESS_LINES = ("system", "user", "assistant", "result")
INJECTED_FLAGS = ("isMeta", "isCompactSummary", "isSynthetic")
# The model named on replies that the program wrote itself.
SYNTHETIC_MODEL = "<synthetic>"
REFUSALS = re.compile(
    r"The user doesn't want to (proceed|take this action)|Permission (to use|for this) .{0,200}denied"
    r"|Claude requested permissions to|\[Request interrupted by user"
)
EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,9})")


def recognises(record: Json) -> bool:
    kind = part_type(record)
    if not kind:
        return False
    if "sessionId" in record:
        return "parentUuid" in record or "isSidechain" in record or FOREIGN_KEYS.isdisjoint(record)
    is_headless = kind in HEADLESS_LINES and "session_id" in record and ("message" in record or "subtype" in record)
    return is_headless or "parentUuid" in record or SESSIONLESS_LINES.get(kind) in record


class Sessions:
    """Files that were joined end to end give a run each."""

    def __init__(self) -> None:
        self._session = Session()

    def add(self, record: Json) -> list[Item]:
        session = self._session
        is_root = record.get("parentUuid", "") is None or record.get("subtype") == "init"
        is_other = is_root and session.builder.run.steps and _session_id(record) != session.builder.run.session
        if is_other and not record.get("logicalParentUuid"):
            self._session = Session()
        self._session.add(record)
        return [] if session is self._session else list(session.finish())

    def finish(self) -> Iterator[Item]:
        return self._session.finish()


class Session:
    def __init__(self) -> None:
        self.builder = RunBuilder(Run(format=NAME))
        # By the hash of a line's id, as there can be millions: its thread, and how many steps the run had after it.
        self._lines: dict[int, tuple[str, int]] = {}
        self._position = MAIN_THREAD, 0
        # By response id, since one response is split across lines.
        self._turns: dict[str, Turn] = {}
        # Set for a subagent's own file; empty where that file does not name the subagent.
        self._own_agent: str | None = None

    def add(self, record: Json) -> None:
        run, line_id = self.builder.run, as_name(record.get("uuid"))
        if line_id and hash(line_id) in self._lines:
            return
        if not run.steps and record.get("isSidechain"):
            self._own_agent = as_name(record.get("agentId")) or ""
        # A resumed session starts with lines of the one that it resumes, so the last id is its own.
        run.session = _session_id(record) or run.session
        run.version = as_name(first(record, "version", "claude_code_version")) or run.version
        if run.environment_state is None and record.get("cwd"):
            run.environment_state = {key: as_text(record[key]) for key in ("cwd", "gitBranch") if record.get(key)}
        thread, kind = self._thread(record), part_type(record)
        if kind == "assistant":
            self._add_reply(record, thread)
        elif kind == "user":
            self._add_user_line(record, thread)
        else:
            self._add_note(record, thread)
        if self._position != (thread, len(run.steps)):
            self._position = thread, len(run.steps)
        if line_id:
            self._lines[hash(line_id)] = self._position

    def finish(self) -> Iterator[Item]:
        run = self.builder.finish()
        if not run.steps:
            yield Skipped(cause="a Claude Code session with no messages")
            return
        if self._own_agent is None:
            run.id = run.session or ""
        elif run.session:
            run.id, run.labels["parent_run"] = self._own_agent and f"{run.session}:{self._own_agent}", run.session
        if not run.goal:
            # The session was started by a slash command, and the prompt that it expands to is the request.
            prompts = (step for step in run.steps if step.kind == "user" and not step.text.startswith(("<", "Caveat:")))
            if prompt := next(prompts, None):
                prompt.actor = PERSON
        yield run

    def _thread(self, record: Json) -> str:
        if call_id := as_name(record.get("parent_tool_use_id")):
            return call_id
        agent = as_name(record.get("agentId")) or ""
        if not record.get("isSidechain") or agent == self._own_agent:
            return MAIN_THREAD
        parent_thread, _ = self._lines.get(hash(as_text(record.get("parentUuid"))), (MAIN_THREAD, 0))
        return agent or parent_thread or f"subagent-{len(self.builder.run.steps) + 1}"

    def _add_reply(self, record: Json, thread: str) -> None:
        raw, at = as_dict(record.get("message")), optional_time(record.get("timestamp"))
        if raw.get("model") == SYNTHETIC_MODEL:
            text = content(raw.get("content"))[0]
            if record.get("isApiErrorMessage") or text.startswith("API Error"):
                self.builder.add_failure(text, at, thread)
            return
        facts = usage.turn(raw)
        turn = self._turns.setdefault(response_id, facts) if (response_id := as_name(raw.get("id"))) else facts
        describe_turns([turn], facts)
        turn.started_at = turn.started_at or at
        for message in messages.decode({"role": "assistant"} | raw):
            # A line that holds only a hidden thought says nothing; a reply with no content at all is a failure.
            if not (message.is_empty and raw.get("content")):
                message.at, message.name = at, "subagent" if thread else AGENT
                self.builder.add(message, turn=turn, thread=thread)

    def _add_user_line(self, record: Json, thread: str) -> None:
        if agent := as_name(dig(record, "toolUseResult", "agentId")):
            self.builder.run.labels[f"subagent:{agent}"] = f"{self.builder.run.session}:{agent}"
        is_injected = thread or _is_injected(record)
        for message in messages.decode({"role": "user"} | as_dict(record.get("message"))):
            message.at, message.name = optional_time(record.get("timestamp")), ENVIRONMENT if is_injected else ""
            for result in message.results:
                _read_failure(result)
            if not is_injected and not message.results:
                self._follow_rewind(as_text(record.get("parentUuid")))
            self.builder.add(message, thread=thread)

    def _follow_rewind(self, parent: str) -> None:
        """A prompt whose parent was already answered by another prompt replaces that one and all that followed."""
        steps = self.builder.run.steps
        _, kept = self._lines.get(hash(parent), (MAIN_THREAD, len(steps)))
        opening = itertools.takewhile(lambda step: step.kind == "user", steps[kept:])
        if any(step.actor == PERSON for step in opening):
            self.builder.rewind(kept)

    def _add_note(self, record: Json, thread: str) -> None:
        run, attachment = self.builder.run, as_dict(record.get("attachment"))
        at = optional_time(record.get("timestamp"))
        if record.get("subtype") == "compact_boundary":
            self.builder.mark_compaction()
        elif part_type(attachment) == "queued_command":
            text, media = content(attachment.get("prompt"))
            name = ENVIRONMENT if thread or _is_injected(attachment) else ""
            self.builder.add(Message(role="user", name=name, text=text, media=media, at=at), thread=thread)
        elif part_type(attachment) == "hook_additional_context":
            self.builder.add_context(content(attachment.get("content"))[0], at, thread)
        elif part_type(record) == "result":
            run.cost_usd, run.latency_ms = as_float(record.get("total_cost_usd")), as_float(record.get("duration_ms"))
            run.stop_reason = as_name(record.get("subtype"))


def _session_id(record: Json) -> str | None:
    return as_name(first(record, "sessionId", "session_id"))


def _is_injected(record: Json) -> bool:
    return any(map(record.get, INJECTED_FLAGS)) or dig(record, "origin", "kind") not in (None, "human")


def _read_failure(result: Result) -> None:
    if result.state != "failed":
        return
    if REFUSALS.match(result.text):
        result.state = "blocked"
    elif code := EXIT_CODE.match(result.text):
        result.exit_code = int(code[1])


FORMAT = LogFormat(recognises, Sessions, continues=lambda record: "type" in record)
