"""Facts about a run that may stand beside its messages or spans, under their usual names."""

from ingest.trajectory import Run
from ingest.values import Json, as_dict, as_flag, as_float, as_name, as_outcome, as_time, first, reward_outcome


def run_from_fields(record: Json, format_name: str) -> Run:
    fields = as_dict(record.get("metadata")) | record
    stated, verdict = first(fields, "outcome", "finalStatus", "final_status"), first(fields, "resolved", "success")
    # Only these two say what 0 and 1 mean: a status of 0 may be an exit code.
    if stated is None:
        stated = verdict if (flag := as_flag(verdict)) is None else flag
    outcome = as_outcome(stated)
    environment = fields.get("environment")
    return Run(
        id=as_name(first(fields, "id", "run_id", "runId", "trace_id", "traceId")) or "",
        format=format_name,
        task_id=as_name(first(fields, "task_id", "taskId", "instance_id")),
        family=as_name(first(fields, "family", "task_family", "taskType", "task_type")),
        version=as_name(first(fields, "agent_version", "agentVersion", "version")),
        session=as_name(first(fields, "session", "session_id", "sessionId")),
        environment=as_name(environment) or as_name(first(fields, "tenant", "tenantId")),
        environment_state=as_dict(fields.get("environment_state", environment)) or None,
        trigger=as_name(first(fields, "trigger", "triggeredBy")),
        started_at=as_time(first(fields, "started_at", "startedAt", "start_time", "timestamp", "created_at")),
        ended_at=as_time(first(fields, "ended_at", "endedAt", "end_time")),
        outcome=reward_outcome(fields.get("reward")) if outcome == "unknown" else outcome,
        first_token_ms=as_float(first(fields, "first_token_ms", "firstTokenMs")),
        latency_ms=as_float(first(fields, "latency_ms", "latencyMs")),
        cost_usd=as_float(first(fields, "cost_usd", "estimatedCostUsd", "cost")),
        stop_reason=as_name(first(fields, "stop_reason", "stopReason", "termination_reason")),
        error_code=as_name(first(fields, "error_code", "errorCode")),
    )
