"""An exported suite under the real pytest, shell, promptfoo and Inspect."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from regressions.cases import load_suite
from regressions.drafting import draft
from regressions.exports.contents import Tool, companion, export_files
from tests.example_runs import RUNS
from tests.regressions.case_builders import ASKS, CLAIMS, always, invoke, make_case
from tests.support import EXAMPLES, FIRSTFAULT, calls, says, system, user

SUITE = load_suite(EXAMPLES / "suite")
SCHEMA = {
    "type": "object",
    "$defs": {"line": {"type": "object", "properties": {"count": {"type": "integer", "minimum": 1}}}},
    "properties": {"lines": {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/line"}}},
}
# The faulty agent answers this one with arguments that do not parse.
GARBLED = draft(RUNS["document-the-webhooks"], 8, "execution-anomaly", SUITE.rule_settings, case_id="garbled").case
# All that one of the tools is known to alter.
AWKWARD = make_case(
    id="awkward",
    messages=system("Use {{ name }} and {% raw %}.") + user("file://notes.txt 请看") + calls("order", {}, "${HOME}"),
    tools=[{"type": "function", "function": {"name": "order", "description": "{{ x }}", "parameters": SCHEMA}}],
    acceptable=[{"reply": {"contains": "脚本"}}],
)


def exported(folder, cases):
    for name, content in export_files(cases, SUITE.rule_settings, list(Tool)).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def run_pytest(folder, *arguments, **variables):
    variables |= {"FIRSTFAULT_COMMAND": FIRSTFAULT, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PATH": os.environ["PATH"]}
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True).stdout


def test_the_pytest_file_has_a_test_for_each_case(tmp_path):
    never = [{"tool": "x"}]
    cases = [
        make_case(id="好 [a]"),
        make_case(id="-b", acceptable=never),
        make_case(id="c", acceptable=never, known_failing=True),
    ]
    exported(tmp_path, cases)

    output = run_pytest(tmp_path, FIRSTFAULT_AGENT=always(ASKS))
    assert "1 failed, 1 passed, 1 xfailed" in output
    assert "No acceptable matcher fits: calls x" in output
    counting = f"cmd:echo >> asked; {always(ASKS).removeprefix('cmd:')}"
    assert "1 failed in" in run_pytest(tmp_path, "test_firstfault.py::test_case[-b]", FIRSTFAULT_AGENT=counting)
    assert (tmp_path / "asked").read_text() == "\n"


@pytest.mark.parametrize(("agent", "said"), [("cmd:exit 9", "exited with code 9"), ("", "FIRSTFAULT_AGENT")])
def test_an_outage_is_an_error_in_pytest_too(tmp_path, agent, said):
    output = run_pytest(exported(tmp_path, [make_case()]), FIRSTFAULT_AGENT=agent)
    assert "1 error in" in output
    assert said in output


def test_the_ci_jobs_run_the_suite_and_then_the_gate(tmp_path):
    exported(tmp_path / "suite", [make_case()])
    for home in (tmp_path / "firstfault", tmp_path / ".firstfault"):
        (home / "bin").mkdir(parents=True)
        (home / "bin" / "firstfault").symlink_to(FIRSTFAULT)
    github = yaml.safe_load(companion("ci/github-actions.yml"))["jobs"]["suite"]
    gitlab = yaml.safe_load(companion("ci/gitlab-ci.yml"))["firstfault"]

    def job(script, variables, agent):
        given = {"AGENT": agent, "FIRSTFAULT_TOKEN": "", "RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "summary"}
        environment = {"PATH": os.environ["PATH"]} | variables | given
        done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
        return done.returncode, "The gate" in done.stdout

    jobs = (github["steps"][3]["run"], github["env"]), (gitlab["script"][0], gitlab["variables"])
    assert [job(*each, always(CLAIMS)) for each in jobs] == [(1, False)] * 2
    # The gate alone would let a new case fail.
    (tmp_path / "suite" / "baseline.jsonl").write_text('{"id": "other", "verdict": "pass"}')
    assert [job(*each, always(CLAIMS)) for each in jobs] == [(1, True)] * 2
    (tmp_path / "suite" / "baseline.jsonl").write_text('{"id": "case", "verdict": "pass", "cost_usd": 0.01}')
    assert [job(*each, always(ASKS)) for each in jobs] == [(1, True)] * 2
    (tmp_path / "suite" / "baseline.jsonl").write_text('{"id": "case", "verdict": "pass"}')
    assert [job(*each, always(CLAIMS)) for each in jobs] == [(1, True)] * 2
    assert [job(*each, always(ASKS)) for each in jobs] == [(0, True)] * 2
    assert "The gate blocks" in (tmp_path / "summary").read_text()


def test_grade_answers_calls_until_the_case_is_over(tmp_path):
    case = make_case(max_steps=2, responses=[{"tool": "look", "result": "shipped"}])
    file = exported(tmp_path, [case]) / "cases" / "case.json"
    first = json.loads(invoke("grade", file, input=json.dumps(calls("look", {}))).stdout)
    last = json.loads(invoke("grade", file, input=json.dumps(calls("look", {}) + says("Which?"))).stdout)

    assert (first["goes_on"], first["messages"][-1]["content"]) == (True, "shipped")
    assert (last["goes_on"], last["verdict"]) == (False, "pass")
    assert invoke("grade", file, input="{}").returncode == 2


def beside_a_mock_model(folder, version, name, *arguments):
    """In a network namespace that has only loopback, since promptfoo posts telemetry even when told not to."""
    program = shutil.which(os.environ.get(name.upper(), name)) or pytest.skip(f"{name} is not installed")
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run(["unshare", "-rn", "true"]).returncode:
        pytest.skip("no network namespace can be made")
    log = folder / "requests.json"
    inner = shlex.join(
        map(str, [sys.executable, Path(__file__).with_name("mock_model.py"), log, version, program, *arguments])
    )
    variables = {"PATH": os.environ["PATH"], "HOME": str(folder), "FIRSTFAULT_COMMAND": FIRSTFAULT}
    variables |= {"PROMPTFOO_DISABLE_TELEMETRY": "1", "PROMPTFOO_DISABLE_UPDATE": "1"}
    command = ["unshare", "-rn", "sh", "-c", f"ip link set lo up && {inner}"]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, timeout=300)
    return done, json.loads(log.read_text())


def promptfoo(folder, version):
    arguments = "eval", "-c", "promptfoo/promptfooconfig.yaml", "--no-cache", "--providers", "openai:chat:mock"
    done, requests = beside_a_mock_model(folder, version, "promptfoo", *arguments, "-o", "out.json")
    assert (folder / "out.json").exists(), done.stdout + done.stderr
    rows = json.loads((folder / "out.json").read_text())["results"]["results"]
    return {row["testCase"]["description"]: (row["success"], row.get("error", "")) for row in rows}, requests


def inspect(folder, version):
    arguments = "eval", "inspect/firstfault_task.py", "--model", "openai-api/mock/mock", "--log-format", "json"
    done, requests = beside_a_mock_model(folder, version, "inspect", *arguments, "--display", "plain")
    logs = list(folder.glob("logs/*_firstfault_*.json"))
    assert logs, done.stdout + done.stderr
    log = json.loads(logs[0].read_text())
    assert log["status"] == "success", log["error"]["traceback"]
    scores = {sample["id"]: sample["scores"]["by_rule"] for sample in log["samples"]}
    return {name: (score["value"] == "C", score["explanation"]) for name, score in scores.items()}, requests


@pytest.mark.parametrize("version", ["faulty", "fixed"])
@pytest.mark.parametrize("tool", [promptfoo, inspect])
def test_another_tool_sends_the_cases_unchanged_and_reaches_the_same_verdicts(tmp_path, tool, version):
    results, requests = tool(exported(tmp_path, [*SUITE.cases, GARBLED, AWKWARD]), version)

    assert {name: passed for name, (passed, _) in results.items()} == {"awkward": True} | {
        case.id: version == "fixed" for case in [*SUITE.cases, GARBLED]
    }, results
    assert all(passed or "agent" in reason for passed, reason in results.values()), results
    expected = [json.dumps([case.prefix.tools, case.prefix.messages]) for case in [*SUITE.cases, GARBLED, AWKWARD]]
    sent = [json.dumps([request["tools"], request["messages"]]) for request in requests]
    assert set(expected) < set(sent)
    assert all(request.startswith(tuple(opening[:-2] for opening in expected)) for request in sent)


def test_promptfoo_calls_no_model_until_one_is_named(tmp_path):
    arguments = "eval", "-c", "promptfoo/promptfooconfig.yaml", "--no-cache"
    done, requests = beside_a_mock_model(exported(tmp_path, [AWKWARD]), "fixed", "promptfoo", *arguments)
    assert (done.returncode != 0, requests) == (True, []), done.stdout
