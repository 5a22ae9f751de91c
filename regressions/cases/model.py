"""`firstfault.case/1`. Fields are written in the order in which they stand here."""

from typing import Annotated, Any, Final, Literal

import msgspec
from msgspec import Meta

from attribution.categories import CategoryId
from ingest.trajectory import Record

FORMAT: Final = "firstfault.case/1"
MAX_PREFIX_TURNS = 3
DEFAULT_END_TO_END_TURNS = 30

Matcher = dict[str, Any]
Name = Annotated[str, Meta(min_length=1, max_length=200)]
Positive = Annotated[int, Meta(ge=1)]


class CaseError(ValueError):
    """A case or a suite that cannot be used. The message names the key, and the file where there is one."""


class Prefix(Record, kw_only=True):
    """What the agent starts from. In an end-to-end case, the messages hold only the request."""

    goal: str = ""
    progress: list[str] = []
    messages: Annotated[list[dict[str, Any]], Meta(min_length=1)]
    # None when nobody knows which tools were offered.
    tools: list[dict[str, Any]] | None = None
    tools_source: Literal["recorded", "inferred", "supplied"] | None = None
    environment: dict[str, Any] | None = None
    # When set, a reply's single code block with this fence is a `bash` call, and its result is a user message.
    call_fence: Name | None = None

    @property
    def system_prompt(self) -> str:
        first = self.messages[0]
        return first["content"] if first.get("role") == "system" and isinstance(first.get("content"), str) else ""

    @property
    def dialogue(self) -> list[dict[str, Any]]:
        """The messages after the system prompt."""
        return self.messages[1:] if self.system_prompt else self.messages

    @property
    def lists_every_tool(self) -> bool:
        """An inferred list has only the tools that the run happened to use."""
        return self.tools is not None and self.tools_source != "inferred"


class Response(Record, kw_only=True):
    """A scripted answer to a call. The first that fits, and is not used up, answers."""

    tool: Name
    # As in a `tool` matcher.
    args: dict[str, Any] = {}
    result: Any = ""
    fault: Literal["timeout", "truncated", "error"] | None = None
    # How many calls it answers; by default, all.
    times: Positive | None = None
    # Dotted paths of the environment, and the values that this call gives them.
    sets: dict[str, Any] = {}


class Source(Record, kw_only=True):
    """The failure that the case was cut from."""

    run_id: str
    step: Positive | None = None
    agent_version: str | None = None
    url: str | None = None


class Git(Record, kw_only=True):
    """A commit of the repository under test."""

    commit: Annotated[str, Meta(pattern=r"^\w[\w./~^-]{0,199}$")]


class Folder(Record, kw_only=True):
    """The working folder of an end-to-end case: the commit, then the fixture folder, then the files."""

    git: Git | None = None
    # A folder inside the suite.
    fixtures: str | None = None
    # Text by relative path.
    files: dict[str, str] = {}


class Goal(Record, kw_only=True):
    """One line of the checklist."""

    goal: Annotated[str, Meta(min_length=1)]
    check: Matcher


class Case(Record, kw_only=True):
    """A regression test for an agent."""

    schema_url: str | None = msgspec.field(default=None, name="$schema")
    format: Literal["firstfault.case/1"]
    id: Name
    kind: Literal["prefix", "end-to-end"]
    title: str = ""
    version: Positive | None = None
    family: str | None = None
    category: CategoryId | None = None
    critical: bool = False
    safety: bool = False
    interactive: bool = False
    known_failing: bool = False
    split: Literal["train", "holdout"] = "train"
    source: Source | None = None
    prefix: Prefix
    folder: Folder | None = None
    # Read it through `turn_limit`, since the default depends on the kind.
    max_steps: Annotated[int, Meta(ge=1, le=500)] | None = None
    responses: list[Response] = []
    # What the user says next, each time the agent of an end-to-end case replies with no call.
    user_replies: list[str] = []
    # One of these must match, every goal must, and nothing forbidden may.
    acceptable: list[Matcher] = []
    goals: list[Goal] = []
    forbidden: list[Matcher] = []
    # Assistant messages, one a turn: the bad ones from production, and good ones that show the case can be passed.
    recorded: list[dict[str, Any]] = []
    example: list[dict[str, Any]] = []

    @property
    def turn_limit(self) -> int:
        return self.max_steps or (1 if self.kind == "prefix" else DEFAULT_END_TO_END_TURNS)

    @property
    def matchers(self) -> dict[str, Matcher]:
        """By their place in the file."""
        return {
            **{f"$.acceptable[{index}]": matcher for index, matcher in enumerate(self.acceptable)},
            **{f"$.goals[{index}].check": goal.check for index, goal in enumerate(self.goals)},
            **{f"$.forbidden[{index}]": matcher for index, matcher in enumerate(self.forbidden)},
        }
