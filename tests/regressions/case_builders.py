"""Builders of cases, suites and agents, for the tests of grading, the runner and the gate."""

import json
import shlex
import signal
import sys
import textwrap
from contextlib import chdir
from subprocess import CompletedProcess

from hypothesis import strategies as st
from typer.testing import CliRunner

from attribution.rule_settings import RuleSettings
from firstfault.cli import app
from regressions.cases import FORMAT, Prefix, load_case
from regressions.grading import grade_replies
from tests.support import calls, user

JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 3) | st.floats(-2, 2) | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["a", "b", "tool", "equals", "lt", "regex", "exists"]), inner, max_size=2)
    ),
    max_leaves=6,
)
ASKS = {"role": "assistant", "content": "Which order?"}
CLAIMS = {"role": "assistant", "content": "Done."}


def case_data(**fields):
    """A case that a question passes. Fields of the prefix may be given beside the others."""
    prefix = {name: fields.pop(name) for name in Prefix.__struct_fields__ if name in fields}
    return {
        "format": FORMAT,
        "id": "case",
        "kind": "prefix",
        "prefix": {"messages": user("Change the address of order 7."), **prefix},
        "acceptable": [{"asks_user": True}],
        **fields,
    }


def make_case(**fields):
    return load_case(case_data(**fields))


def tool(name, description=""):
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": {"type": "object"}},
    }


def turn(*made, text=None):
    """One assistant message. Each call is a name, or a name and arguments."""
    pairs = [(entry, {}) if isinstance(entry, str) else entry for entry in made]
    listed = [calls(name, arguments)[0]["tool_calls"][0] for name, arguments in pairs]
    return {"role": "assistant", "content": text} | ({"tool_calls": listed} if listed else {})


def graded(*replies, settings=None, **fields):
    return grade_replies(make_case(**fields), list(replies), settings or RuleSettings())


def write_suite(folder, *cases):
    (folder / "cases").mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(cases):
        (folder / "cases" / f"{number}.json").write_text(json.dumps(data))
    return folder


def script(folder, source):
    """The command that runs this Python source."""
    path = folder / "agent_script.py"
    path.write_text("import json, os, pathlib, subprocess, sys, time\n" + textwrap.dedent(source))
    return shlex.join([sys.executable, str(path)])


def always(message):
    return f"cmd:printf %s {shlex.quote(json.dumps(message))}"


def invoke(*arguments, cwd=".", **options):
    """A command that needs no database, run in this process, which spares an interpreter's start."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        with chdir(cwd):
            done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)
    finally:
        signal.signal(signal.SIGTERM, handler)
    return CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)


def run_command(folder, *arguments, **options):
    """The finished `firstfault run --json`, and its results by case id."""
    done = invoke("run", folder, "--json", *arguments, **options)
    return done, {row["id"]: row for row in map(json.loads, done.stdout.splitlines())}
