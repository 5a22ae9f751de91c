"""What the engineer asked for: which cases, and how to run them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from regressions.cases import Case
from regressions.cases.matchers import walk
from regressions.runner.agents import Agent, SetupError
from regressions.runner.requests import Current


@dataclass(frozen=True, kw_only=True)
class Plan:
    agent: Agent | None = None
    current: Current = field(default_factory=Current)
    concurrency: int = 4
    repeat: int = 1
    # How many of the repeats must pass; by default, all.
    need: int | None = None
    retries: int = 4
    # Dollars for a million input and output tokens, for an agent that reports tokens and no cost.
    prices: tuple[float, float] | None = None
    # The command that works a whole task in a folder.
    folder_agent: str | None = None
    folder_timeout: float = 1800
    repository: Path = Path()
    allow_commands: bool = False

    def check(self, cases: Sequence[Case]) -> None:
        """Refuse before the first paid call whatever would stop a case later."""
        if (self.need or 0) > self.repeat:
            raise SetupError(f"--need {self.need} is more than --repeat {self.repeat}")
        if not all(0 <= price < math.inf for price in self.prices or ()):
            raise SetupError("--prices takes two amounts of 0 or more")
        for case in cases:
            if case.folder is None and self.agent is None:
                raise SetupError(f"the case `{case.id}` needs --agent")
            if case.folder is not None and self.folder_agent is None:
                raise SetupError(f"the case `{case.id}` has a working folder: give --folder-agent, or --skip it")
            parts = (part for matcher in case.matchers.values() for part in walk(matcher))
            commands = [part["command"] for part in parts if "command" in part]
            if commands and not self.allow_commands:
                advice = "read the suite's commands, then give --allow-commands"
                raise SetupError(f"the case `{case.id}` would run {commands[0]!r}: {advice}")


def select(
    cases: Sequence[Case],
    *,
    ids: Sequence[str] = (),
    skip: Sequence[str] = (),
    critical: bool = False,
    **fields: Sequence[str],
) -> list[Case]:
    """Filter by globs of the id and of other fields. One that fits no case is a typing error, not an empty success."""
    chosen = [case for case in cases if (case.critical or not critical) and not _fits(case.id, skip)]
    for name, globs in {"id": ids, **fields}.items():
        for glob in globs:
            if not any(_fits(getattr(case, name), [glob]) for case in cases):
                raise SetupError(f"no case has the {name} `{glob}`")
        chosen = [case for case in chosen if not globs or _fits(getattr(case, name), globs)]
    if not chosen:
        raise SetupError("no case passes all the filters")
    return chosen


def _fits(value: str | None, globs: Sequence[str]) -> bool:
    return value is not None and any(value == glob or fnmatchcase(value, glob) for glob in globs)
