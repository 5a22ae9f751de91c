"""NeMo Gym rollouts: a whole run as one Responses call. The benchmark's record in `metadata` is never read."""

from collections.abc import Iterator

from ingest.building import RunBuilder
from ingest.formats.conversation import Request, add_entries, add_response, decode_entries
from ingest.formats.protocol import RecordFormat
from ingest.formats.run_fields import run_from_fields
from ingest.messages.model import Message
from ingest.trajectory import Run
from ingest.values import Json, as_dict, as_name, as_text, milliseconds, optional_time

PARAMETERS = "responses_create_params"


def read(record: Json) -> Iterator[Run]:
    body, response = as_dict(record[PARAMETERS]), as_dict(record.get("response"))
    request, metadata = Request.of(body), as_dict(body.get("metadata"))
    builder = RunBuilder(run := run_from_fields(record, "nemo-gym"))
    # Rollouts of one task share every id that they have.
    run.task_id, run.id = as_name(metadata.get("instance_id")) or run.task_id or run.id or None, ""
    run.family = run.family or as_name(metadata.get("dataset_name"))
    run.started_at = run.started_at or optional_time(response.get("created_at"))
    run.stop_reason = "timeout" if record.get("agent_timed_out") else run.stop_reason
    run.latency_ms = milliseconds(record.get("agent_run_time"))
    if trial := as_name(record.get("_ng_rollout_index")):
        run.labels["trial"] = trial
    # An agent that brings its own tools leaves the list empty.
    request._replace(tools=request.tools or None).begin(builder)
    if request.listed:
        add_entries(builder, decode_entries(request.listed))
    elif problem := as_text(metadata.get("problem_statement")):
        builder.add(Message(role="user", text=problem))
    add_response(builder, response, len(request.listed or ()))
    yield run


FORMAT = RecordFormat(lambda record: PARAMETERS in record, read)
