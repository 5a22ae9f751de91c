"""What a tool call did, as typed actions. One call may give several, in the order in which they ran."""

from typing import Literal

import msgspec

from ingest.trajectory import ResultState

State = ResultState | Literal["unknown"]


class Action(msgspec.Struct, kw_only=True):
    step: int
    # `unknown` when the record has no result, or the result does not say.
    state: State


class FileRead(Action, kw_only=True):
    path: str
    # Without line numbers or the tool's wrapping.
    content: str | None = None


class FileEdit(Action, kw_only=True):
    path: str
    # The same region before and after, with whatever context is known. `before` is None when it never showed.
    before: str | None
    after: str | None
    whole_file: bool = False
    # The file did not exist before this run made it, in this step or an earlier one.
    own_file: bool = False
    # A later step undid it, and which.
    reverted: bool = False
    reverted_at: int | None = None
    # How it was made, such as a sed expression: the evidence where the text is unknown.
    recipe: str = ""


class FileDeletion(Action, kw_only=True):
    path: str
    before: str | None = None
    moved_to: str | None = None
    own_file: bool = False
    reverted: bool = False
    reverted_at: int | None = None


class Search(Action, kw_only=True):
    pattern: str
    # (path, matching line). The line is empty where the search listed only files.
    hits: list[tuple[str, str]] = []


class Check(Action, kw_only=True):
    """A test, build or lint run, or a script run to try the code. Its state is the run's verdict."""

    kind: Literal["test", "build", "lint", "script"]
    command: str
    # The line of output that gives the verdict.
    verdict: str = ""
    # The script also edited or deleted a file that the agent did not make, so it may have checked nothing.
    changes_files: bool = False


class VersionControl(Action, kw_only=True):
    kind: Literal["commit", "push", "merge", "pull-request"]
    command: str


class Command(Action, kw_only=True):
    """Any other shell command."""

    words: list[str]


class BusinessCall(Action, kw_only=True):
    """A call to one of the application's own tools."""

    tool: str
    effect: Literal["read", "write", "unknown"]
