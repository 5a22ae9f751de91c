"""The chunks of a Vercel AI SDK message stream, folded by id into the UI messages that they build."""

from collections.abc import Iterator

from ingest.building import RunBuilder
from ingest.formats.conversation import add_entries, decode_entry
from ingest.formats.protocol import LogFormat
from ingest.items import Item, Skipped
from ingest.messages import vercel
from ingest.messages.parts import part_type
from ingest.trajectory import Run
from ingest.values import Json, as_dict, as_name, as_text, first

OPENING_CHUNKS = ("start", "start-step", "text-start", "text-delta", "reasoning-start")
TEXT_CHUNKS = ("text-start", "text-delta", "reasoning-start", "reasoning-delta")
# The state that each chunk leaves its tool part in.
TOOL_CHUNKS = {
    "tool-input-start": "input-streaming",
    "tool-input-delta": "input-streaming",
    "tool-input-available": "input-available",
    "tool-input-error": "output-error",
    "tool-approval-request": "approval-requested",
    "tool-output-available": "output-available",
    "tool-output-error": "output-error",
    "tool-output-denied": "output-denied",
}
TOOL_FIELDS = ("toolName", "input", "output", "errorText")


class Chunks:
    def __init__(self) -> None:
        self._messages: list[Json] = []
        self._texts: dict[tuple[str, str], Json] = {}
        self._tools: dict[str, Json] = {}
        self._run = Run(format=vercel.NAME)
        self._error = ""

    def add(self, record: Json) -> None:
        kind = part_type(record)
        if kind == "start" or not self._messages:
            self._messages.append({"role": "assistant", "parts": [{"type": "step-start"}], "metadata": {}})
        message = self._messages[-1]
        message["metadata"] |= as_dict(record.get("messageMetadata"))
        if kind in ("start-step", "finish-step"):
            message["parts"].append({"type": "step-start"})
            self._texts.clear()
        elif kind in TEXT_CHUNKS:
            key = kind.partition("-")[0], as_text(record.get("id"))
            if kind.endswith("-start") or key not in self._texts:
                message["parts"].append(part := {"type": key[0], "pieces": []})
                self._texts[key] = part
            self._texts[key]["pieces"].append(as_text(first(record, "delta", "text", "textDelta")))
        elif kind in TOOL_CHUNKS:
            self._add_tool_chunk(record, message)
        elif kind == "file":
            message["parts"].append(record)
        elif kind == "error":
            self._error = as_text(first(record, "errorText", "type"))
        elif kind in ("finish", "abort"):
            self._run.stop_reason = as_name(record.get("finishReason")) or ("aborted" if kind == "abort" else None)

    def finish(self) -> Iterator[Item]:
        builder = RunBuilder(self._run)
        for place, message in enumerate(self._messages):
            for part in message["parts"]:
                if "pieces" in part:
                    part["rawInput" if "toolCallId" in part else "text"] = "".join(part["pieces"])
            add_entries(builder, [decode_entry(place, message)])
        if self._error:
            builder.add_failure(self._error)
        yield self._run if self._run.steps else Skipped(cause="a message stream with no content")

    def _add_tool_chunk(self, chunk: Json, message: Json) -> None:
        call_id = as_text(chunk.get("toolCallId"))
        known = self._tools.get(call_id)
        if known is None or (chunk["type"] == "tool-input-start" and "output" in known):
            message["parts"].append(known := {"type": "dynamic-tool", "toolCallId": call_id, "pieces": []})
            self._tools[call_id] = known
        known |= {key: chunk[key] for key in TOOL_FIELDS if key in chunk}
        known["state"], known["preliminary"] = TOOL_CHUNKS[chunk["type"]], chunk.get("preliminary")
        known["pieces"].append(as_text(chunk.get("inputTextDelta")))


FORMAT = LogFormat(
    lambda record: part_type(record) in OPENING_CHUNKS or part_type(record) in TOOL_CHUNKS,
    Chunks,
    continues=lambda record: "type" in record and "role" not in record,
)
