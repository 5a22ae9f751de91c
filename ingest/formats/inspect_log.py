"""Inspect AI logs: a header, then a run for each sample and epoch. A sample's `target` is never read."""

from collections.abc import Iterable, Iterator
from typing import Any

from ingest.building import RunBuilder
from ingest.formats.inspect_transcript import Transcript
from ingest.formats.protocol import LogFormat, each_alone
from ingest.items import Item
from ingest.trajectory import Outcome, Run
from ingest.values import (
    Json,
    as_dict,
    as_float,
    as_name,
    as_outcome,
    dig,
    first,
    milliseconds,
    optional_time,
    reward_outcome,
)

NAME = "inspect"
# Correct, incorrect, partly correct, no answer.
GRADES: dict[str, Outcome] = {"C": "succeeded", "I": "failed", "P": "partial", "N": "failed"}


def recognises(record: Json) -> bool:
    return "task" in as_dict(record.get("eval")) or {"id", "epoch", "input", "target"} <= record.keys()


class Log:
    def __init__(self) -> None:
        self._header: Json = {}

    def add(self, record: Json) -> Iterator[Item]:
        if "eval" not in record:
            return iter([self._run(record)])
        self._header = as_dict(record["eval"])
        return each_alone("sample", record.get("samples") or [], self._run)

    def finish(self) -> Iterable[Item]:
        return ()

    def _run(self, sample: Json) -> Run:
        task, sample_id, epoch = (
            as_name(self._header.get("task")),
            as_name(sample.get("id")),
            as_name(sample.get("epoch")),
        )
        evaluation = as_name(first(self._header, "eval_id", "task_id"))
        run = Run(
            id=as_name(sample.get("uuid")) or (f"{evaluation}:{sample_id}:{epoch}" if evaluation else ""),
            format=NAME,
            task_id=":".join(filter(None, (task, sample_id))) or None,
            family=task,
            session=evaluation,
            outcome=_outcome(sample),
            started_at=optional_time(sample.get("started_at")),
            ended_at=optional_time(sample.get("completed_at")),
            latency_ms=milliseconds(sample.get("total_time")),
            labels={"trial": epoch} if epoch else {},
        )
        if limit := as_name(dig(sample, "limit", "type")):
            run.stop_reason = f"{limit} limit"
        if error := as_name(dig(sample, "error", "message")):
            run.stop_reason = error.partition("\n")[0]
        builder = RunBuilder(run)
        builder.model = as_name(self._header.get("model"))
        Transcript(sample, builder).add_all()
        run.started_at = builder.finish().started_at or optional_time(self._header.get("created"))
        return run


def _outcome(sample: Json) -> Outcome:
    scores = [*as_dict(sample.get("scores")).values(), sample.get("score")]
    verdicts = {_verdict(dig(score, "value")) for score in scores} - {"unknown"}
    if not verdicts:
        return "failed" if sample.get("error") else "unknown"
    return verdicts.pop() if len(verdicts) == 1 else "partial"


def _verdict(value: Any) -> Outcome:
    if (number := as_float(value)) is not None:
        # Beyond 0 to 1 it is a measurement on some other scale.
        return reward_outcome(number) if 0 <= number <= 1 else "unknown"
    return GRADES.get(str(value)) or as_outcome(value)


FORMAT = LogFormat(recognises, Log, continues=recognises)
