"""tau-bench result files. `info.task` holds the expected actions, so it is never read."""

from collections.abc import Iterator

from ingest.building import RunBuilder
from ingest.formats.chat import add_messages
from ingest.formats.protocol import RecordFormat
from ingest.formats.run_fields import run_from_fields
from ingest.trajectory import Run
from ingest.values import Json, as_name


def read(record: Json) -> Iterator[Run]:
    builder = RunBuilder(run_from_fields(record, "tau-bench"))
    if trial := as_name(record.get("trial")):
        builder.run.labels["trial"] = trial
    add_messages(builder, record["traj"])
    yield builder.run


FORMAT = RecordFormat(lambda record: "traj" in record, read)
