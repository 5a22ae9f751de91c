"""LangSmith: merged runs, flat or under `child_runs`, and the `post` and `patch` records that an SDK sends."""

from collections.abc import Iterator
from typing import Any

from ingest.formats.traces import otlp
from ingest.formats.traces.compacting import Batch
from ingest.formats.traces.recorded import RecordedSpan, named_id, nanoseconds
from ingest.items import BadRecordError
from ingest.messages import usage
from ingest.messages.frameworks import langchain
from ingest.values import Json, as_dict, as_list, as_name, as_text, first, parsed

NAME = "langsmith"
LIST_KEYS = ("post", "patch", "runs")
# A segment of `dotted_order` is a time, `Z`, and a run's id.
_ID_LENGTH = 36


def recognises(record: Json) -> bool:
    return any(_is_run(as_dict(run)) for run in _listed(record)[:1])


def _listed(record: Json) -> list[Any]:
    return [run for key in LIST_KEYS for run in as_list(record.get(key))] or [record]


def _is_run(run: Json) -> bool:
    has_id = "id" in run or "run_id" in run
    return has_id and ("run_type" in run or "dotted_order" in run) and "messages" not in run


class Runs:
    """Holds each run only until both of its halves have come."""

    def __init__(self) -> None:
        self._open: dict[str, Json] = {}
        self._done: set[str] = set()
        # For old exports, whose runs name only their parent.
        self._traces: dict[str, str] = {}

    def add(self, record: Json, batch: Batch) -> None:
        for run in (member for listed in _listed(record) for member in _with_children(as_dict(listed))):
            run_id = as_name(first(run, "id", "run_id"))
            if run_id is None:
                batch.add([run], _span)
                continue
            merged = self._open.pop(run_id, {}) | {key: value for key, value in run.items() if value not in (None, {})}
            is_placed = self._place(run_id, merged)
            if is_placed and "run_type" in merged and "end_time" in merged and first(merged, "outputs", "error"):
                self._done.add(run_id)
                batch.add([merged], _span)
            elif run_id not in self._done:
                self._open[run_id] = merged

    def finish(self, batch: Batch) -> None:
        for run_id, run in sorted(self._open.items(), key=lambda pair: as_text(pair[1].get("start_time"))):
            if not self._place(run_id, run):
                self._traces[run_id] = run["trace_id"] = as_text(run["parent_run_id"])
        batch.add(self._open.values(), _span)

    def _place(self, run_id: str, run: Json) -> bool:
        """Fill in the run's trace and parent, and say whether the trace is known."""
        path = [segment[-_ID_LENGTH:] for segment in as_text(run.get("dotted_order")).split(".") if segment]
        if len(path) > 1:
            run.setdefault("parent_run_id", path[-2])
        if "trace_id" not in run:
            parent = as_text(run.get("parent_run_id"))
            if not (trace_id := path[0] if path else self._traces.get(parent) if parent else run_id):
                return False
            self._traces[run_id] = run["trace_id"] = trace_id
        return True


def _with_children(run: Json) -> Iterator[Json]:
    yield run
    for child in map(as_dict, as_list(run.get("child_runs"))):
        inherited = {"parent_run_id": first(run, "id", "run_id"), "trace_id": run.get("trace_id")}
        yield from _with_children(child | {key: child.get(key) or value for key, value in inherited.items()})


def _span(run: Json) -> RecordedSpan:
    trace_id, run_id = as_name(run.get("trace_id")), as_name(first(run, "id", "run_id"))
    if not (trace_id and run_id):
        raise BadRecordError("a run needs an `id`")
    extra = as_dict(run.get("extra"))
    attributes = {
        "openinference.span.kind": run.get("run_type"),
        "metadata": first(extra, "metadata") or first(run, "metadata", "custom_metadata"),
        "input.value": parsed(run.get("inputs")),
        "output.value": parsed(run.get("outputs")),
        "tool.id": extra.get("tool_call_id"),
    }
    if run.get("run_type") == "llm":
        attributes |= _model_call(run, as_dict(extra.get("invocation_params")))
    return RecordedSpan(
        trace_id=trace_id,
        id=named_id(run_id),
        parent=named_id(run.get("parent_run_id")),
        name=as_text(run.get("name")),
        start=nanoseconds(run.get("start_time")),
        end=nanoseconds(run.get("end_time")),
        attributes={key: value for key, value in attributes.items() if value is not None},
        events=otlp.events(run.get("events")),
        error=as_text(run.get("error")) if run.get("error") or run.get("status") == "error" else None,
    )


def _model_call(run: Json, parameters: Json) -> Json:
    outputs = as_dict(parsed(run.get("outputs")))
    summary = as_dict(outputs.get("llm_output"))
    match outputs.get("generations"):
        case [[{"message": dict() as message}, *_], *_] | [{"message": dict() as message}, *_]:
            reply = langchain.fields(message)
        case _:
            reply = outputs
    counts = as_dict(first(reply, "usage_metadata", "usage") or first(summary, "token_usage", "usage")) or run
    turn = usage.from_usage(counts)
    return {
        "gen_ai.response.model": first(summary, "model_name") or first(outputs, "model"),
        "gen_ai.request.model": first(parameters, "model", "model_name"),
        "gen_ai.tool.definitions": first(parameters, "tools", "functions"),
        "gen_ai.usage.input_tokens": turn.input_tokens,
        "gen_ai.usage.output_tokens": turn.output_tokens,
        "gen_ai.usage.cached_tokens": as_dict(counts.get("input_token_details")).get("cache_read", turn.cached_tokens),
        "gen_ai.usage.cost": run.get("total_cost", turn.cost_usd),
    }
