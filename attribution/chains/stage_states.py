"""The ten stages of a run, ready to draw."""

from typing import Literal, get_args

import msgspec

from attribution.chains import timeline
from attribution.chains.timeline import Failure
from ingest.trajectory import Run, Stage, StageEntry

StageState = Literal["ok", "failed", "overcome", "unknown", "not-recorded"]


class StageView(msgspec.Struct, kw_only=True):
    stage: Stage
    label: str
    state: StageState
    codes: list[str]
    is_blocker: bool
    # Read from the run's model and tool calls, since no timeline records this stage.
    is_inferred: bool


def stages(run: Run) -> list[StageView]:
    entries = timeline.entries(run)
    failures = timeline.failures(entries)
    blocker = timeline.blocker(failures)
    recorded = {entry.stage for entry in run.timeline}
    views = []
    for stage in get_args(Stage):
        own_entries = [entry for entry in entries if entry.stage == stage]
        own_failures = [failure for failure in failures if failure.entry.stage == stage]
        views.append(
            StageView(
                stage=stage,
                label=stage.replace("_", " ").capitalize(),
                state=_state(own_entries, own_failures),
                codes=list(dict.fromkeys(code for failure in own_failures for code in failure.codes)),
                is_blocker=blocker is not None and blocker.entry.stage == stage,
                is_inferred=bool(own_entries) and stage not in recorded,
            )
        )
    return views


def _state(entries: list[StageEntry], failures: list[Failure]) -> StageState:
    if not entries:
        return "not-recorded"
    if timeline.blocker(failures):
        return "failed"
    if "unknown" in {entry.object_id: entry.status for entry in entries}.values():
        return "unknown"
    return "overcome" if failures else "ok"
