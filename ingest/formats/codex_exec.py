"""The events that `codex exec --json` prints. They hold neither the prompt nor the model."""

from collections.abc import Iterator

from ingest.building import RunBuilder
from ingest.formats.conversation import describe_turns
from ingest.formats.protocol import LogFormat
from ingest.items import Item, Skipped
from ingest.messages import usage
from ingest.messages.model import Message, make_call
from ingest.messages.parts import content, part_type
from ingest.trajectory import Call, ResultState, Run
from ingest.values import Json, as_dict, as_int, as_name, as_text, dig, first

NAME = "codex-exec"
EVENTS = ("thread.started", "turn.started", "turn.completed", "turn.failed", "item.started", "item.completed")
# By item type: the tool's name, and the key of its argument.
TOOLS = {
    "command_execution": ("shell", "command"),
    "file_change": ("apply_patch", "changes"),
    "web_search": ("web_search", "query"),
    "todo_list": ("update_plan", "items"),
}
STATES: dict[str, ResultState] = {"failed": "failed", "declined": "blocked"}


class Events:
    def __init__(self) -> None:
        self._builder = RunBuilder(Run(format=NAME))

    def add(self, record: Json) -> list[Item]:
        kind, run = part_type(record), self._builder.run
        if kind == "thread.started" and (thread := as_name(record.get("thread_id"))) != run.session:
            finished = list(self.finish()) if run.steps else []
            # A resumed thread prints only its new events under the same id, so the id is not the run's.
            self._builder = RunBuilder(Run(format=NAME, session=thread))
            return finished
        if kind == "item.completed":
            self._add_item(as_dict(record.get("item")))
        elif kind == "turn.completed":
            describe_turns(run.turns[-1:], usage.from_usage(record.get("usage")))
        elif kind == "turn.failed":
            self._builder.add_failure(as_text(dig(record, "error", "message")) or kind)
        return []

    def finish(self) -> Iterator[Item]:
        yield self._builder.run if self._builder.run.steps else Skipped(cause="a Codex thread with no items")

    def _add_item(self, item: Json) -> None:
        kind, text = as_text(first(item, "type", "item_type")), as_text(item.get("text"))
        if kind == "reasoning":
            self._builder.add(Message(role="assistant", thought=text))
        elif kind in ("agent_message", "assistant_message"):
            self._builder.add(Message(role="assistant", text=text))
        elif kind in TOOLS or kind == "mcp_tool_call":
            self._builder.add(Message(role="assistant", calls=[_call(kind, item)]))


def _call(kind: str, item: Json) -> Call:
    if kind in TOOLS:
        name, key = TOOLS[kind]
        call = make_call(name, {key: item.get(key)}, item.get("id"))
    else:
        call = make_call(item.get("tool"), item.get("arguments"), item.get("id"))
    output = item.get("aggregated_output", dig(item, "error", "message") or dig(item, "result", "content"))
    call.result = None if output is None else content(output)[0]
    call.state, call.exit_code = STATES.get(as_text(item.get("status"))), as_int(item.get("exit_code"))
    return call


FORMAT = LogFormat(
    lambda record: part_type(record) in EVENTS,
    Events,
    continues=lambda record: part_type(record) in ("item.updated", "error"),
)
