"""OpenHands evaluation output: one run a record, with either generation's events as its `history`.

`instance` and `test_result` hold the benchmark's answer, and only the verdict is taken from them.
"""

from collections.abc import Iterator

from ingest.formats import openhands_v0, openhands_v1
from ingest.formats.protocol import RecordFormat
from ingest.formats.run_fields import run_from_fields
from ingest.items import Item
from ingest.messages.model import Message
from ingest.values import Json, as_dict, as_float, as_list, as_name, as_outcome, as_text, dig


def recognises(record: Json) -> bool:
    opening = next(_history(record), None)
    if opening is None:
        return "history" in record and "test_result" in record
    return openhands_v0.recognises(opening) or openhands_v1.recognises(opening)


def read(record: Json) -> Iterator[Item]:
    is_v1 = openhands_v1.recognises(next(_history(record), {}))
    # The metadata's start time is that of the whole evaluation.
    run = run_from_fields(record | {"metadata": None}, openhands_v1.NAME if is_v1 else openhands_v0.NAME)
    events = openhands_v1.Events(run) if is_v1 else openhands_v0.Events(run)
    report = record.get("report") or dig(record, "test_result", "report")
    run.outcome = as_outcome(dig(report, "resolved")) if run.outcome == "unknown" else run.outcome
    run.cost_usd = as_float(dig(record, "metrics", "accumulated_cost"))
    settings = dig(record, "metadata", "llm_config") or dig(record, "metadata", "llm")
    events.builder.model = as_name(dig(settings, "model"))
    for event in _history(record):
        events.add(event)
    if error := as_text(record.get("error")):
        run.stop_reason = error.partition("\n")[0]
    if not run.steps:
        events.builder.add(Message(role="user", text=as_text(record.get("instruction"))))
    return events.finish()


def _history(record: Json) -> Iterator[Json]:
    """Old evaluations list the events as pairs."""
    for entry in as_list(record.get("history")):
        yield from map(as_dict, entry if isinstance(entry, list) else [entry])


FORMAT = RecordFormat(recognises, read)
