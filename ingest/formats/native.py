"""Firstfault's own format: the `Run` model as JSON."""

from collections.abc import Iterator

import msgspec

from ingest.formats.protocol import RecordFormat
from ingest.items import BadRecordError
from ingest.redaction import redact
from ingest.trajectory import Run
from ingest.values import Json, as_int, as_text, as_time, quoted

VERSION = "firstfault.trajectory/1"
NAME = "firstfault"
# `format` names this format, so `Run.format` is written under another key.
SOURCE_KEY = "source_format"


def dump(run: Run) -> Json:
    """JSON data that reads back as an equal run."""
    fields: Json = msgspec.to_builtins(run)
    source = fields.pop("format", NAME)
    return {"format": VERSION, SOURCE_KEY: source} | fields


def read(record: Json) -> Iterator[Run]:
    if record["format"] != VERSION:
        raise BadRecordError(f"this release reads {VERSION}, not {quoted(record['format'])}")
    fields = {key: value for key, value in record.items() if key not in (SOURCE_KEY, "$schema")}
    try:
        run = msgspec.convert(fields | {"format": record.get(SOURCE_KEY) or NAME}, Run)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise BadRecordError(redact(str(error))[:300]) from error
    _check(run)
    run.started_at, run.ended_at = as_time(run.started_at), as_time(run.ended_at)
    for step in run.steps:
        step.started_at = as_time(step.started_at)
    for turn in run.turns:
        turn.started_at = as_time(turn.started_at)
    yield run


def _check(run: Run) -> None:
    for place, turn in enumerate(run.turns):
        if turn.toolset is not None and not 0 <= turn.toolset < len(run.toolsets):
            raise BadRecordError(f"`turns[{place}].toolset` is not an index into `toolsets`")
        if any(count != as_int(count) for count in (turn.input_tokens, turn.cached_tokens, turn.output_tokens)):
            raise BadRecordError(f"`turns[{place}]` has a token count that is too large to be one")
    for place, step in enumerate(run.steps):
        if step.turn is not None and not 0 <= step.turn < len(run.turns):
            raise BadRecordError(f"`steps[{place}].turn` is not an index into `turns`")
        if step.message_index is not None and not 0 <= step.message_index < 2**31:
            raise BadRecordError(f"`steps[{place}].message_index` is not an index")
        if (step.kind == "tool") != (step.call is not None):
            raise BadRecordError(f"`steps[{place}]` must have a `call` if, and only if, its kind is `tool`")


def schema() -> Json:
    definitions = msgspec.json.schema(Run)["$defs"]
    run = definitions.pop("Run")
    own_keys = {"$schema": {"type": "string"}, "format": {"const": VERSION}, SOURCE_KEY: {"type": "string"}}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **run,
        "title": "Firstfault trajectory",
        "properties": run["properties"] | own_keys,
        "required": ["format"],
        "$defs": definitions,
    }


FORMAT = RecordFormat(lambda record: as_text(record.get("format")).startswith("firstfault.trajectory/"), read)
