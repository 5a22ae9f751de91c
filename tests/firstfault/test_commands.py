"""The installed command, as a user runs it."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from firstfault.client import Reporter
from tests.processes import http, install_rule, wait_for
from tests.support import json_lines
from tests.workbench import clean, false_claim, tampering


@pytest.fixture
def runs(tmp_path):
    path = tmp_path / "runs.jsonl"
    path.write_bytes(json_lines(false_claim(), tampering(), clean()))
    return path


def test_scan_prints_the_documented_row_and_makes_no_database(installation, runs):
    shutil.rmtree(installation.home)
    rows = {row["id"]: row for row in installation.json("scan", runs)}

    row = rows["refund-1"]
    assert [row[key] for key in ("format", "outcome", "steps", "tool_calls")] == ["openai-chat", "unknown", 3, 1]
    (claim,) = [finding for finding in row["findings"] if finding["rule"] == "unsupported-claim"]
    assert (claim["step"], claim["message_index"], claim["evidence"]) == (3, 3, "Your refund has been issued.")
    assert row["suggestions"][0].keys() >= {"step", "message_index", "category", "confidence", "evidence"}
    assert row["diagnosis"].keys() >= {"terminal_blocker", "delivery", "confidence"}
    assert rows["clean-1"]["findings"] == []
    assert rows["clean-1"]["suspicion"] < row["suspicion"]
    assert not installation.home.exists()


def test_scan_joins_events_repeats_and_extensions_as_ingest_does(installation):
    whole, event = false_claim("a"), {"event": "agent.problem", "taskId": "a", "kind": "no-tool-stop"}
    data = json_lines(event, {**whole, "messages": whole["messages"][:1]}, whole, whole, clean("a"), event).decode()

    scanned = installation.run("scan", "-", "--json", input=data)

    rows = [json.loads(line) for line in scanned.stdout.splitlines()]
    assert [(row["id"][:2], row["steps"]) for row in rows] == [("a", 3), ("a~", 3)]
    assert [finding["rule"] for finding in rows[0]["findings"]].count("problem-event") == 1
    assert "standard input:5: a different run already has the id a" in scanned.stderr
    assert installation.json("ingest", "-", input=data)[0]["duplicate"] == 2
    assert installation.json("status")[0]["runs"] == 2


def test_scan_in_a_terminal_shows_the_diff_and_no_escape_codes_from_the_run(installation):
    run = tampering("evil\x1b]0;title\x07")
    shown = installation.run("scan", "-", input=json_lines(run).decode()).stdout
    assert "-assert subtotal(basket) == 42" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize("command", ["scan", "ingest"])
def test_bad_input_exits_2_and_names_the_place(installation, runs, command):
    runs.write_bytes(runs.read_bytes() + b"{oops}\n")
    done = installation.run(command, runs, "missing.json", "--json", expect=2)
    assert "runs.jsonl:4: invalid JSON" in done.stderr
    assert "missing.json: cannot be read" in done.stderr
    assert [json.loads(line) for line in done.stdout.splitlines()]


def test_commands_started_together_on_a_new_home_agree(installation, runs):
    shutil.rmtree(installation.home)
    with ThreadPoolExecutor(3) as commands:
        summaries = list(commands.map(lambda _: installation.json("ingest", runs)[0], range(3)))

    assert sorted(summary["stored"] for summary in summaries) == [0, 0, 3]
    (status,) = installation.json("status")
    assert [status[name] for name in ("runs", "steps", "rejected", "pending", "queued", "attributions", "cases")] == [
        3,
        10,
        0,
        0,
        2,
        0,
        0,
    ]
    assert "no active cases" in installation.run("export", "suite", expect=2).stderr
    assert "there is no project 'other'" in installation.run("status", "--project", "other", expect=2).stderr


def test_serve_needs_signing_in_screens_by_itself_and_takes_its_worker_with_it(installation):
    server, token = installation.serve(), installation.token()
    assert http(f"{server.url}/healthz")[0] == 200
    assert http(f"{server.url}/api/runs/")[0] == 401
    assert b"Sign in" in http(f"{server.url}/p/default/queue/")[1]
    assert "cannot listen" in installation.run("serve", "--port", server.url.rsplit(":")[-1], expect=2).stderr

    reporter = Reporter(server.url, token)
    reporter.report(false_claim())
    reporter.signal("refund-1", "thumbs-down")
    assert reporter.flush(30)

    def reasons():
        found = json.loads(http(f"{server.url}/api/candidates/", Authorization=f"Bearer {token}")[1])["results"]
        return {reason["name"] for candidate in found for reason in candidate["reasons"]}

    wait_for(lambda: reasons() >= {"unsupported-claim", "thumbs-down"}, "the embedded worker")
    children = psutil.Process(server.process.pid).children()
    server.process.kill()
    wait_for(
        lambda: not any(child.is_running() and child.status() != "zombie" for child in children), "the worker to end"
    )


def test_a_team_adds_a_rule_through_the_entry_point(installation, runs, tmp_path):
    site = tmp_path / "site"
    site.mkdir()
    installation.env["PYTHONPATH"] = str(site)
    server = installation.serve()
    installation.run("ingest", runs)
    ask = partial(http, Authorization=f"Bearer {installation.token()}")
    assert b"any-refund" not in ask(f"{server.url}/api/runs/refund-1/")[1]

    install_rule(
        site,
        "refunds",
        "from attribution.rules.protocol import Hit, Rule\n"
        "def check(activity):\n"
        "    for step, call in activity.run.calls():\n"
        "        if call.name == 'issue_refund':\n"
        "            yield Hit(step=step, summary='A refund.', evidence=call.name, weight=0.5, kind='refund')\n"
        "RULE = Rule('any-refund', 1, 'process', 'Every refund.', check)\n",
    )
    found = [
        (row["id"], hit["step"])
        for row in installation.json("scan", runs)
        for hit in row["findings"]
        if hit["rule"] == "any-refund"
    ]
    assert found == [("refund-1", 2)]

    wait_for(lambda: b"refund-1" in ask(f"{server.url}/api/candidates/?rule=any-refund")[1], "the worker to notice")
    # The server started without the rule, and must not screen its findings away again.
    wait_for(lambda: installation.json("status")[0]["pending"] == 0, "screening with the new rule")
    assert b"any-refund" in ask(f"{server.url}/api/runs/refund-1/")[1]
    assert b"refund-1" in ask(f"{server.url}/api/candidates/?rule=any-refund")[1]


def test_the_models_and_the_api_schema_are_in_step(installation, tmp_path):
    installation.manage("makemigrations", "--check", "--dry-run")
    installation.manage("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "api")
