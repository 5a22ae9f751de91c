"""The files of an export. The same cases always give the same bytes."""

import json
from collections.abc import Collection
from enum import StrEnum
from importlib.resources import files

from attribution.rule_settings import RuleSettings
from regressions.cases import Case, suite_files
from regressions.cases.loading import readable_json
from regressions.cases.suites import digest

# Each file's fingerprint as it was exported, by which the next export tells what has been edited since.
RECORD = "exported.json"


class Tool(StrEnum):
    PROMPTFOO = "promptfoo"
    INSPECT = "inspect"


COMPANIONS = ("test_firstfault.py", "ci/github-actions.yml", "ci/gitlab-ci.yml")
TOOL_FILES = {
    Tool.PROMPTFOO: ("promptfoo/promptfooconfig.yaml", "promptfoo/firstfault.cjs"),
    Tool.INSPECT: ("inspect/firstfault_task.py",),
}


def export_files(cases: list[Case], settings: RuleSettings, tools: Collection[Tool] = ()) -> dict[str, bytes]:
    """The companions read the case files when they run, so an edit in the repository reaches every tool."""
    names = [*COMPANIONS, *(name for tool in Tool if tool in tools for name in TOOL_FILES[tool])]
    contents = suite_files(cases, settings) | {name: companion(name) for name in names}
    return contents | {RECORD: record_of({name: fingerprint(content) for name, content in contents.items()})}


def companion(name: str) -> bytes:
    return files("regressions.exports").joinpath(f"files/{name}.in").read_bytes()


def record_of(fingerprints: dict[str, str]) -> bytes:
    return readable_json(dict(sorted(fingerprints.items())))


def fingerprint(content: bytes) -> str:
    """A checkout's line endings and a formatter's spacing are no edit."""
    try:
        return digest(json.dumps(json.loads(content)).encode())
    except (ValueError, RecursionError):
        return digest(content.replace(b"\r\n", b"\n"))
