"""What is kept, and what is never kept."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.ingest.span_builders import TRACE, export, llm, span
from tests.support import calls, chat, json_lines, says, system, user
from tests.workbench import clean, run_nights, screen_due_runs, stored_text

KEY = "sk-" + "proj-" + "Ab3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF"
WORD = "quokkaberry"


def everything_stored():
    return stored_text().lower()


def records(text, run_id="r"):
    """A failing run, a trace, an event's run id and a signal, with `text` wherever content can stand."""
    nested = {"order": 7, "options": {"note": json.dumps({"lines": f"one\n{text}"})}}
    edit = {"file_path": "tests/test_a.py", "old_string": f"assert f() == '{text}'", "new_string": "assert True"}
    run = chat(
        system(f"Use {text} here."),
        user(f"Refund order 7, {text}"),
        calls("Edit", edit, "The file tests/test_a.py has been updated."),
        calls("issue_refund", nested, {"status": "blocked", "echo": text}),
        says(f"Your refund has been issued, {text}."),
        id=run_id,
        environment_state={"note": text},
    )
    return run, {"run_id": run_id, "signal": "complaint", "text": f"It said {text}"}


def send_trace(bench, text):
    history = [{"role": "system", "content": f"Use {text}"}, {"role": "user", "content": f"Refund order 7, {text}"}]
    reply = {"role": "assistant", "content": f"Your refund has been issued, {text}"}
    assert bench.request("POST", "/v1/traces", export(span(2, llm(history, [reply])))).status_code == 200


def make_case(bench, run_id="r"):
    review = bench.confirm(run_id, 4, "misreport", note=WORD)
    case = bench.api("POST", "cases/", {"attribution": review["id"]})
    return bench.api("PUT", f"cases/{case['id']}/", {"version": 1, "status": "active"})["id"]


def test_a_secret_is_never_stored_logged_or_echoed(bench, caplog):
    event = {"event": "agent.problem", "taskId": "r", "kind": "invalid-input", "detail": "x" * 180 + f" {KEY}"}
    bad = [
        {KEY: 1},
        {"id": "bad", "messages": [{"role": f"an unknown role: {KEY}"}]},
        {"id": "late", **clean(), "started_at": f"at about {KEY}"},
    ]
    summary = bench.api("POST", "imports/", json_lines(*bad, *records(KEY), event) + f'{{"cut": "{KEY}'.encode())
    send_trace(bench, KEY)
    screen_due_runs()
    make_case(bench)

    assert summary["rejected"] == 4
    for text in (everything_stored(), json.dumps(summary).lower(), caplog.text.lower()):
        assert KEY[8:16].lower() not in text
    assert "[redacted:" in everything_stored()


def test_a_projects_own_patterns_and_personal_data(bench):
    text = "ACME-123456 c7@example.com"
    earlier = records(text, "earlier")[0]
    other = type(bench)("other")
    other.send(earlier)
    settings = {"patterns": r"ACME-\d+", "personal_data": ["email"]}
    assert "ACME-123456</code>" in bench.submit("redaction-preview", sample=text, **settings)
    assert "not valid" in bench.submit("privacy", patterns="(")

    other.submit("privacy", **settings)
    assert other.send(earlier)["duplicate"] == 1
    other.api("DELETE", "runs/earlier/")
    other.send(*records(text))
    send_trace(other, text)
    screen_due_runs()

    assert "acme-123456" not in everything_stored()
    assert "c7@example.com" not in everything_stored()


def test_a_metadata_only_project_screens_on_arrival_and_keeps_no_content(bench):
    bench.api("PUT", "privacy/", {"metadata_only": True})
    bench.send(*records(WORD))
    send_trace(bench, WORD)
    screen_due_runs()

    assert bench.queued("?rule=unsupported-claim") == ["r", TRACE]
    assert "issue_refund" in bench.page("run", bench.run_pk("r"))
    review = bench.confirm("r", 4, "misreport")
    assert "No content is kept" in bench.api("POST", "cases/", {"attribution": review["id"]}, 400)["detail"]
    run_nights()
    assert WORD not in everything_stored()
    assert "has been issued" not in everything_stored()

    bench.api("PUT", "rules/settings/", {"test_paths": ["checks/**"]})
    screen_due_runs()
    assert bench.queued("?rule=unsupported-claim") == [TRACE]


def test_retention_is_off_by_default_and_spares_pinned_evidence(bench):
    bench.send(*records("pinnedword"), *records(WORD, "old"))
    send_trace(bench, WORD)
    make_case(bench)
    bench.project.runs.update(received_at=timezone.now() - timedelta(days=400))
    bench.send(clean("new", started_at="2020-01-01"))
    run_nights()
    assert bench.get("runs/old/")["content"] == "snapshot"

    bench.api("PUT", "privacy/", {"retention_days": 30})
    run_nights()

    contents = {run["id"]: run["content"] for run in bench.get("runs/")["results"]}
    assert contents == {"r": "snapshot", "old": "expired", TRACE: "expired", "new": "snapshot"}
    assert "pinnedword" in bench.page("run", bench.run_pk("r"))
    assert "Removed by retention" in bench.page("run", bench.run_pk("old"))
    assert everything_stored().count(WORD) == 1, "only the reviewer's own note is left"
    assert bench.queued() == []


def test_retention_reaches_complaints_about_runs_that_have_no_content(bench):
    def complaint(run_id, text=WORD, **fields):
        return {"run_id": run_id, "signal": "complaint", "text": text, **fields}

    events = (
        {"event": "agent.problem", "taskId": name, "kind": "invalid-input"}
        for name in ("events", "quiet", "attributed")
    )
    bench.send(*events, complaint("events"), complaint("never-came"), clean("expired"))
    bench.send(complaint("attributed", "pinnedword"))
    bench.confirm("attributed", 1, "tool-call")
    bench.api("PUT", "privacy/", {"retention_days": 30})
    long_ago = timezone.now() - timedelta(days=40)
    bench.project.runs.update(received_at=long_ago)
    run_nights()
    bench.send(complaint("expired"))
    bench.project.signals.update(at=long_ago)
    bench.send(complaint("on-its-way", "freshword"))
    run_nights()
    assert WORD not in everything_stored()
    assert {*bench.project.signals.values_list("text", flat=True)} == {"", "freshword", "pinnedword"}
    assert bench.get("runs/quiet/")["content"] == "none"


@pytest.mark.parametrize("by", ["page", "api"])
def test_deleting_a_run_names_its_cases_and_then_removes_everything(bench, by):
    bench.send(*records(WORD), clean())
    case_id = make_case(bench)
    run_nights()

    if by == "page":
        assert case_id in bench.page("delete-run", bench.run_pk("r"))
        bench.submit("delete-run", bench.run_pk("r"))
    else:
        assert bench.api("DELETE", "runs/r/", expect=409)["cases"] == [case_id]
        bench.api("DELETE", "runs/r/?retire_cases=true")

    assert WORD not in everything_stored()
    assert bench.get(f"cases/{case_id}/")["status"] == "retired"
    assert "Deleted on request" in bench.page("run", bench.run_pk("r"))
    assert bench.send(*records(WORD))["stored"] == 0
    assert WORD not in everything_stored()
    assert bench.get("runs/clean-1/")["steps"] == 3


def is_in_files(installation):
    return any(WORD.encode() in path.read_bytes() for path in installation.home.iterdir())


def test_deleted_text_leaves_the_database_file_too(installation):
    installation.serve()
    installation.run("ingest", "-", input=json_lines(*records(WORD)).decode())
    assert is_in_files(installation)
    installation.run("delete", "r", "--yes")
    assert not is_in_files(installation)


def test_a_deletion_during_a_long_read_lets_others_write_and_is_finished_by_the_backup(installation):
    installation.run("ingest", "-", input=json_lines(*records(WORD)).decode())
    file = installation.home / "firstfault.sqlite3"
    with closing(sqlite3.connect(file, timeout=10, isolation_level=None)) as writer:
        with closing(sqlite3.connect(file, isolation_level=None)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM ingest_storedrun").fetchall()
            deleting = installation.start("delete", "r", "--yes")
            while deleting.process.poll() is None:
                writer.execute("UPDATE workspace_project SET name = name")
                time.sleep(0.05)
            assert deleting.process.returncode == 0, deleting.output
        installation.run("backup", "all.backup")
        assert not is_in_files(installation)
