"""What a project keeps of a run."""

from typing import Any, TypeVar

import msgspec
from django.contrib.auth.models import User
from django.utils.translation import gettext

from ingest.redaction import Policy, apply_policy, redact
from ingest.trajectory import Call, Run, Step, Tool
from workspace import audit
from workspace.errors import RefusalError
from workspace.models import Project

T = TypeVar("T")
MAX_RETENTION_DAYS = 36_500
MAX_PREVIEW_LENGTH = 100_000


def policy_of(project: Project) -> Policy:
    return msgspec.convert(project.redaction, Policy)


def storable(typed: T, project: Project) -> T:
    """People paste secrets too."""
    return apply_policy(redact(typed), policy_of(project))


def make_policy(patterns: list[str], personal_data: list[str]) -> Policy:
    try:
        return msgspec.convert({"patterns": patterns, "personal_data": personal_data}, Policy)
    except msgspec.ValidationError as error:
        raise RefusalError(gettext("Redaction: {cause}.").format(cause=error)) from error


def settings_of(project: Project) -> dict[str, Any]:
    kept = {"metadata_only": project.metadata_only, "retention_days": project.retention_days}
    return msgspec.structs.asdict(policy_of(project)) | kept


def save_settings(
    project: Project,
    user: User,
    *,
    patterns: list[str],
    personal_data: list[str],
    metadata_only: bool,
    retention_days: int | None,
) -> None:
    project.redaction = msgspec.to_builtins(make_policy(patterns, personal_data))
    project.metadata_only, project.retention_days = metadata_only, retention_days
    project.save(update_fields=["redaction", "metadata_only", "retention_days"])
    # A pattern may itself be a secret.
    summary = f"{len(patterns)} patterns, metadata-only: {metadata_only}, retention days: {retention_days}"
    audit.record(project, user, "privacy.settings", summary)


def skeleton(run: Run) -> Run:
    """The run with no text: kinds, names, states, codes, counts and times."""
    return msgspec.structs.replace(
        run,
        system_prompts={},
        environment_state=None,
        labels={},
        trigger=None,
        rollback_reason=None,
        handoff=run.handoff and msgspec.structs.replace(run.handoff, reason=None),
        toolsets=[[Tool(name=tool.name) for tool in tools] for tools in run.toolsets],
        turns=[msgspec.structs.replace(turn, error=turn.error and "error") for turn in run.turns],
        steps=[_bare_step(step) for step in run.steps],
    )


def _bare_step(step: Step) -> Step:
    call: Call | None = step.call and msgspec.structs.replace(step.call, arguments=None, result=None)
    return msgspec.structs.replace(step, text="", media=[], call=call)
