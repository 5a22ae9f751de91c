"""Builders that tests share."""

import io
import json
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from attribution.rule_settings import RuleSettings
from attribution.screening import screen
from ingest.reading import read
from ingest.sources import from_paths, from_stream
from ingest.trajectory import Run

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
PUBLIC_DATA = ROOT.parent / "shared" / "data"
FIRSTFAULT = str(Path(sys.executable).with_name("firstfault"))
needs_public_data = pytest.mark.skipif(not PUBLIC_DATA.is_dir(), reason="the public data is not beside the project")

_call_ids = count(1)


def user(text):
    return [{"role": "user", "content": text}]


def system(text):
    return [{"role": "system", "content": text}]


def says(text):
    return [{"role": "assistant", "content": text}]


def calls(name, arguments, result=None):
    """A tool call and, unless `result` is None, its answer."""
    call_id = f"call_{next(_call_ids)}"
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    call = {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": call_id, "type": "function", "function": function}],
    }
    if result is None:
        return [call]
    content = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    return [call, {"role": "tool", "tool_call_id": call_id, "content": content}]


def bash(command, result=""):
    return calls("bash", {"command": command}, result)


def chat(*parts, **fields):
    """A chat record, as a user would send it."""
    return {**fields, "messages": [message for part in parts for message in part]}


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def read_bytes(data, name="runs.jsonl"):
    """Every item in the data, with its file and line."""
    return list(read(from_stream(name, io.BytesIO(data))))


def read_runs(*records):
    items = [located.item for located in read_bytes(json_lines(*records))]
    assert all(isinstance(item, Run) for item in items), items
    return items


def read_path(path):
    return [located.item for located in read(from_paths([Path(path)]))]


def make_run(*parts, **fields):
    (run,) = read_runs(chat(*parts, **fields))
    return run


def findings(rule, *parts, settings=None, **fields):
    screening = screen(make_run(*parts, **fields), settings or RuleSettings())
    assert not [gap for gap in screening.unchecked if gap.step is None], "a rule crashed"
    return [finding for finding in screening.findings if finding.rule == rule]


def firstfault(*arguments, **options):
    """Run the installed command."""
    return subprocess.run([FIRSTFAULT, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)
