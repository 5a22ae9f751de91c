"""What a project tells the rules about its own tools and layout. An exported suite carries a copy."""

from typing import Literal

from ingest.trajectory import Record

ToolEffect = Literal[
    "shell", "read-file", "edit-file", "write-file", "delete-file", "search", "test", "build", "read", "write", "none"
]


class ToolMeaning(Record, kw_only=True):
    effect: ToolEffect
    # Which argument holds what, where its name is not a usual one: `command`, `path`, `content`, `before`, `after`,
    # `patch`, `pattern`.
    arguments: dict[str, str] = {}
    # Words that a reply uses for this tool's work, such as "refunded".
    verbs: list[str] = []


class RuleSettings(Record, kw_only=True):
    # By tool name or glob.
    tools: dict[str, ToolMeaning] = {}
    # Globs, added to the built-in ones.
    test_paths: list[str] = []
    migration_paths: list[str] = []
    muted: list[str] = []
