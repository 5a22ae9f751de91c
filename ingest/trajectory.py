"""The trajectory model that every format is read into. `None` always means unknown, never zero or empty."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal

import msgspec

Outcome = Literal["succeeded", "partial", "blocked", "failed", "unknown"]
ResultState = Literal["success", "partial", "blocked", "failed"]
# A `model` step is a model call whose content was not recorded.
StepKind = Literal["user", "message", "thought", "tool", "model"]
Stage = Literal[
    "provider_dispatch",
    "provider_response",
    "stream_assemble",
    "response_parse",
    "schema_validation",
    "runtime_orchestration",
    "tool_execution",
    "publication_validation",
    "publication_commit",
    "delivery",
]
StageStatus = Literal["ok", "failed", "rejected", "timeout", "cancelled", "unknown"]

MAIN_THREAD = ""
AGENT = "agent"
PERSON = "user"
# Actors of `user` steps that no person typed: injected context, and instructions given mid-run.
ENVIRONMENT = "environment"
SYSTEM = "system"


class Record(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Shared serialisation options."""


class Tool(Record, kw_only=True):
    """A tool as it was offered to the model."""

    name: str
    description: str = ""
    parameters: dict[str, Any] | None = None


class Call(Record, kw_only=True):
    name: str
    id: str = ""
    # Text when the tool takes free text, or when the model's JSON did not parse (`malformed`).
    arguments: dict[str, Any] | str | None = None
    malformed: bool = False
    # Exactly what the model was shown.
    result: str | None = None
    # Only what the source recorded; `attribution.actions` infers the rest from the result.
    state: ResultState | None = None
    exit_code: int | None = None
    error_code: str | None = None
    attempt: int | None = None
    missing_fields: list[str] = []
    policy_gate: str | None = None

    @property
    def named_arguments(self) -> dict[str, Any]:
        """A tool that takes free text has one argument, `input`."""
        return {"input": self.arguments} if isinstance(self.arguments, str) else self.arguments or {}


class Step(Record, kw_only=True):
    """One user message, one agent message or thought, or one tool call with its result."""

    kind: StepKind
    actor: str = AGENT
    text: str = ""
    call: Call | None = None
    # Data URLs or references of images and files. They are never fetched.
    media: list[str] = []
    # Steps of one thread share a context window; a subagent has a thread of its own.
    thread: str = MAIN_THREAD
    # Index into `Run.turns`.
    turn: int | None = None
    message_index: int | None = None
    started_at: datetime | None = None
    duration_ms: float | None = None


class Turn(Record, kw_only=True):
    """One model call."""

    provider: str | None = None
    model: str | None = None
    # Index into `Run.toolsets`.
    toolset: int | None = None
    # Cached tokens are part of the input tokens.
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    started_at: datetime | None = None
    duration_ms: float | None = None
    stop_reason: str | None = None
    error: str | None = None
    purpose: str | None = None
    schema_failure: bool | None = None
    fallback_used: bool | None = None


class StageEntry(Record, kw_only=True):
    """One entry of a stage timeline."""

    stage: Stage
    status: StageStatus
    reason_codes: list[str] = []
    timeout_owner: str | None = None
    object_id: str | None = None
    revision: int | str | None = None
    model_turn_id: str | None = None
    proposed_by_model_turn_id: str | None = None
    consumed_by_model_turn_id: str | None = None
    level: Literal["emitted", "received", "rendered"] | None = None


class Handoff(Record, kw_only=True):
    triggered: bool
    reason: str | None = None


class Run(Record, kw_only=True):
    # Empty until `ingest.reading` derives one, where the source has no unique id.
    id: str = ""
    format: str = ""
    task_id: str | None = None
    family: str | None = None
    version: str | None = None
    session: str | None = None
    environment: str | None = None
    trigger: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    outcome: Outcome = "unknown"
    first_token_ms: float | None = None
    latency_ms: float | None = None
    cost_usd: float | None = None
    stop_reason: str | None = None
    error_code: str | None = None
    handoff: Handoff | None = None
    write_gate: str | None = None
    rollback_reason: str | None = None
    # The state of the world when the run began, where the source records it.
    environment_state: dict[str, Any] | None = None
    # Small facts of the source, such as a trial number. Never a benchmark's expected answer.
    labels: dict[str, str] = {}
    # Set when calls were written as code blocks with this fence, and results came back as user messages.
    call_fence: str | None = None
    # By thread.
    system_prompts: dict[str, str] = {}
    toolsets: list[list[Tool]] = []
    turns: list[Turn] = []
    steps: list[Step] = []
    timeline: list[StageEntry] = []

    @property
    def system_prompt(self) -> str:
        return self.system_prompts.get(MAIN_THREAD, "")

    @property
    def goal(self) -> str:
        return next((step.text for step in self.steps if step.kind == "user" and step.actor == PERSON), "")

    @property
    def model(self) -> str | None:
        return next((turn.model for turn in self.turns if turn.model), None)

    def step(self, number: int) -> Step:
        return self.steps[number - 1]

    def numbered(self) -> Iterator[tuple[int, Step]]:
        return enumerate(self.steps, start=1)

    def calls(self) -> Iterator[tuple[int, Call]]:
        """Each tool call with its step number."""
        return ((number, step.call) for number, step in self.numbered() if step.call)

    def tools_offered(self, step: Step) -> list[Tool] | None:
        toolset = None if step.turn is None else self.turns[step.turn].toolset
        return None if toolset is None else self.toolsets[toolset]
