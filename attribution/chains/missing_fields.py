"""The fields that an attribution needs and a run lacks, each with the question that it leaves open."""

from collections.abc import Callable, Iterable

import msgspec

from attribution.chains import publication
from attribution.chains.diagnosis import TIMEOUT_OWNERS
from attribution.chains.timeline import FAILURES, OBJECTLESS
from ingest.trajectory import Run


class Gap(msgspec.Struct, kw_only=True):
    field: str
    question: str
    # Of the places that should have the field, such as the run's tool calls, how many lack it.
    missing: int
    of: int


# By field: the question that it answers, and for each place that should have it, whether it does.
NEEDS: dict[str, tuple[str, Callable[[Run], Iterable[object]]]] = {
    "outcome": ("Did the run fail?", lambda run: [run.outcome != "unknown"]),
    "agent version": ("Which release did this, and has a later one fixed it?", lambda run: [run.version]),
    "task id": ("Does the same task succeed in other runs?", lambda run: [run.task_id]),
    "task family": ("Which kind of task is affected?", lambda run: [run.family]),
    "start time": ("Is this failure new, and did it begin with a release?", lambda run: [run.started_at]),
    "messages": (
        "What was the agent asked, and what did it say?",
        lambda run: [any(step.text or step.media for step in run.steps)],
    ),
    "system prompt": ("Was the agent told the rule that it broke?", lambda run: [run.system_prompts]),
    "model": ("Is the failure particular to one model?", lambda run: [turn.model for turn in run.turns] or [None]),
    "tools offered": (
        "Was a better tool on offer, and was the chosen one real?",
        lambda run: [turn.toolset is not None for turn in run.turns] or [None],
    ),
    "stop reason": (
        "Did the model choose to stop, or was it cut off?",
        lambda run: [run.stop_reason or (run.turns and run.turns[-1].stop_reason)],
    ),
    "tool arguments": (
        "Did the agent act on the right thing?",
        lambda run: (call.arguments is not None for _, call in run.calls()),
    ),
    "tool results": (
        "What did the agent see, and does it back what the agent said?",
        lambda run: (call.result is not None for _, call in run.calls()),
    ),
    "tool result state": (
        "Did the call succeed?",
        lambda run: (call.state for _, call in run.calls() if call.result is None),
    ),
    "tool error code": (
        "Why did the call fail?",
        lambda run: (
            call.error_code or call.policy_gate or call.result
            for _, call in run.calls()
            if call.state in ("failed", "blocked")
        ),
    ),
    "stage timeline": ("Did the model fail, or the runtime, publication or delivery?", lambda run: [run.timeline]),
    "reason codes": (
        "Why did the stage fail?",
        lambda run: (entry.reason_codes for entry in run.timeline if entry.status in ("failed", "rejected")),
    ),
    "timeout owner": (
        "Who gave up: the provider, the business deadline or the user?",
        lambda run: (
            entry.timeout_owner in TIMEOUT_OWNERS for entry in run.timeline if entry.status in ("timeout", "cancelled")
        ),
    ),
    "object id": (
        "Are the failure, the retry and the receipt about the same thing?",
        lambda run: (
            entry.object_id
            for entry in run.timeline
            if entry.stage in ("publication_commit", "delivery")
            or (entry.status in FAILURES and entry.stage not in OBJECTLESS)
        ),
    ),
    "feedback consumer": (
        "Did the model see why its work was rejected?",
        lambda run: (entry.consumed_by_model_turn_id for entry in run.timeline if entry.status == "rejected"),
    ),
    "delivery receipt": (
        "Did the user get what was committed?",
        lambda run: (published.has_delivery_entry for published in publication.published(run.timeline)),
    ),
}


def gaps(run: Run) -> list[Gap]:
    found = []
    for field, (question, places) in NEEDS.items():
        present = [bool(value) for value in places(run)]
        if not all(present):
            found.append(Gap(field=field, question=question, missing=present.count(False), of=len(present)))
    return found
