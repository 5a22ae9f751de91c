import base64
import gzip
import json

import jsonschema
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from ingest.models import SharedContent
from tests.support import PUBLIC_DATA, calls, chat, json_lines, needs_public_data, says, system, user
from tests.workbench import clean, false_claim

FATES = ("stored", "updated", "duplicate", "skipped", "rejected")


def fates(summary):
    assert sum(summary[fate] for fate in FATES) == summary["total"]
    return {fate: summary[fate] for fate in FATES if summary[fate]}


def problem(run_id, **fields):
    return {"event": "agent.problem", "taskId": run_id, "kind": "unknown-tool", "code": "NO_SUCH_TOOL", **fields}


def test_sending_the_same_thing_twice_changes_nothing(bench):
    anonymous = chat(user("Hello"), says("Hello."))
    records = [false_claim(), anonymous, problem("t-1"), {"run_id": "refund-1", "signal": "thumbs-down"}]
    assert fates(bench.send(*records)) == {"stored": 4}
    before = bench.get("status/"), bench.get("candidates/")

    assert fates(bench.send(*records, screen=False)) == {"duplicate": 4}
    assert (bench.get("status/"), bench.get("candidates/")) == before


def test_a_repeat_within_one_file_is_a_duplicate(bench):
    assert fates(bench.send(clean(), clean(), problem("t"), problem("t"))) == {"stored": 2, "duplicate": 2}


@pytest.mark.parametrize("together", [True, False])
def test_an_extension_updates_the_run_and_an_earlier_state_is_a_duplicate(bench, together):
    whole = false_claim(version="2.0")
    unanswered = {"id": whole["id"], "messages": whole["messages"][:2]}
    batches = [[unanswered, whole, unanswered]] if together else [[unanswered], [whole], [unanswered]]

    summaries = [bench.send(*batch) for batch in batches]

    assert [sum(summary[fate] for summary in summaries) for fate in FATES[:3]] == [1, 1, 1]
    run = bench.get("runs/refund-1/")
    assert (run["steps"], run["version"], bench.get("status/")["runs"]) == (3, "2.0", 1)
    assert bench.project.runs.get().snapshots.count() == 1


def test_an_extension_need_not_repeat_what_was_known(bench):
    whole = false_claim()
    bench.send({**whole, "messages": whole["messages"][:1]}, query="?version=2.0")
    assert fates(bench.send(whole)) == {"updated": 1}
    assert bench.get("runs/refund-1/")["trajectory"]["version"] == "2.0"


def test_a_different_run_under_a_taken_id_is_kept_apart_and_reported(bench):
    bench.send(false_claim("same"))
    other = clean("same")

    summary = bench.send({**other, "messages": other["messages"][:1]})
    assert fates(summary) == {"stored": 1}
    assert "a different run already has the id same" in summary["notes"][0]["cause"]
    assert fates(bench.send(other, other)) == {"updated": 1, "duplicate": 1}
    assert sorted(run["steps"] for run in bench.get("runs/")["results"]) == [3, 3]


def test_events_and_their_run_join_whichever_comes_first(bench):
    bench.send(problem("early", model="model-b"), clean("late"))
    assert bench.get("runs/early/")["content"] == "none"

    bench.send(clean("early"), problem("late"))

    assert sorted(bench.queued("?source=problem-event")) == ["early", "late"]
    assert [(run["id"], run["steps"]) for run in bench.get("runs/")["results"]] == [("early", 3), ("late", 3)]
    assert bench.get("runs/early/")["model"] == "model-b"


def test_defaults_fill_only_what_a_record_lacks(bench):
    bench.send(clean("bare"), clean("own", version="1.0"), query="?version=9.9&family=orders&time=2026-03-04")
    bare, own = bench.get("runs/bare/"), bench.get("runs/own/")
    assert (bare["version"], bare["family"], bare["occurred_at"]) == ("9.9", "orders", "2026-03-04T00:00:00Z")
    assert own["version"] == "1.0"
    assert "day-first" in bench.api("POST", "imports/?time=03/04/2026", json_lines(clean()), expect=400)["detail"]


def test_a_bad_record_is_reported_with_its_place_and_its_neighbours_are_kept(bench):
    lines = [
        json.dumps(clean("a")),
        '{"id": "b", "messages": [{"role": "wizard"}]}',
        '{"what": 1}',
        json.dumps(clean("c")),
    ]
    body = "\n".join([*lines, '{"event": "gateway.health"}', json.dumps(clean("d"))[:50]]).encode()

    summary = bench.api("POST", "imports/", body)

    assert fates(summary) == {"stored": 2, "skipped": 1, "rejected": 3}
    causes = {note["line"]: note["cause"] for note in summary["notes"] if note["kind"] == "rejected"}
    assert "wizard" in causes[2]
    assert "not a known format" in causes[3]
    assert "cut off" in causes[6]
    assert bench.get("status/")["rejected"] == 3
    assert "request body:6" in bench.page("import", summary["id"])


def test_a_flood_of_rejections_is_counted_in_full_and_listed_in_part(bench):
    summary = bench.api("POST", "imports/", b'{"what": 1}\n' * 1500, expect=400)
    assert summary["rejected"] == sum(note["count"] for note in summary["notes"]) == 1500
    assert len(summary["notes"]) == 1001


@pytest.mark.parametrize("odd", ["\\u0000", "\\ud800", "\\udc00\\ud800"])
def test_characters_that_a_database_refuses_are_stored_as_replacements(bench, odd):
    record = json.dumps(false_claim("id-ODD", family="ODD", cost="COST", metadata={"x": "ODD"}))
    record = record.replace("Refund order", "ODD Refund").replace("issued.", "issued. ODD").replace('"COST"', "NaN")
    events = json.dumps(problem("id-ODD", detail="ODD", code="ODD", step=10**30))
    body = "\ufeff" + f"{record}\n{events}".replace("ODD", odd)

    assert fates(bench.api("POST", "imports/", body.encode())) == {"stored": 2}
    bench.send(clean())
    (run_id,) = bench.queued()
    assert run_id.startswith("id-\ufffd")
    assert "\ufffd Refund" in bench.page("run", bench.run_pk(run_id))


def test_an_overlong_id_is_refused_and_an_overlong_label_is_cut(bench):
    summary = bench.send(clean("x" * 300), clean("fine", family="f" * 5000))
    assert fates(summary) == {"stored": 1, "rejected": 1}
    assert len(bench.get("runs/fine/")["family"]) == 255


def test_a_prompt_that_many_runs_share_is_stored_once(bench):
    tools = [{"type": "function", "function": {"name": "look", "description": "Looks."}}]
    runs = [
        chat(system("Be brief."), user(f"Question {n}"), calls("look", {}, "ok"), tools=tools, id=f"r{n}")
        for n in range(5)
    ]
    bench.send(*runs[:3])
    bench.send(*runs[3:])

    assert SharedContent.objects.count() == 1
    trajectory = bench.get("runs/r4/")["trajectory"]
    assert (trajectory["system_prompts"], trajectory["toolsets"][0][0]["name"]) == ({"": "Be brief."}, "look")


def test_a_stored_run_can_be_sent_to_another_project_whole(bench):
    other = type(bench)("other")
    bench.send(false_claim(version="3"))
    other.send(bench.get("runs/refund-1/")["trajectory"])
    assert other.get("runs/refund-1/")["trajectory"] == bench.get("runs/refund-1/")["trajectory"]


def test_files_arrive_by_form_and_by_upload(bench):
    def files():
        zipped = SimpleUploadedFile("b.jsonl.gz", gzip.compress(json_lines(clean("b"))))
        return [SimpleUploadedFile("a.jsonl", json_lines(false_claim("a")) + b"{oops}\n"), zipped]

    page = bench.submit("upload", files=files(), family="orders")
    assert "a.jsonl:2" in page
    assert bench.get("runs/b/")["family"] == "orders"

    response = bench.browser.post(
        "/api/imports/", {"file": files()}, headers={"Authorization": f"Bearer {bench.token}"}
    )
    assert fates(response.json()) == {"duplicate": 2, "rejected": 1}
    assert "a.jsonl, b.jsonl.gz" in bench.page("imports")


def test_a_body_that_unpacks_past_the_limit_is_refused(bench, settings):
    settings.FIRSTFAULT_MAX_BODY_BYTES = 10_000
    response = bench.request("POST", "/api/imports/", gzip.compress(b" " * 1_000_000))
    assert response.status_code == 413
    assert "limit of 10,000 bytes" in response.json()["notes"][-1]["cause"]


def test_a_token_past_its_rate_is_told_when_to_come_back(bench, settings):
    settings.FIRSTFAULT_REQUESTS_PER_MINUTE = 1
    # Four requests put two in one minute, even if the minute turns between them.
    refused = [
        response for response in (bench.request("GET", "/api/") for _ in range(4)) if response.status_code == 429
    ]
    assert 0 < int(refused[0]["Retry-After"]) <= 60


def send_form(bench, *parts, ending=b"--B--\r\n"):
    body = b"".join(b"--B\r\nContent-Disposition: form-data; %b\r\n\r\n%b\r\n" % part for part in parts) + ending
    return bench.request("POST", "/api/imports/", body, "multipart/form-data; boundary=B")


def file_part(name, run_id):
    return b'name="file"; filename="%b"' % name, json_lines(clean(run_id))


def test_a_forms_fields_give_the_defaults(bench):
    assert send_form(bench, (b'name="version"', b"2.4"), file_part(b"a.jsonl", "a")).json()["total"] == 1
    assert bench.get("runs/a/")["version"] == "2.4"


@pytest.mark.parametrize(
    ("name", "ending"), [("轨迹.jsonl".encode("gbk"), b"--B--\r\n"), (b"..", b"--B--\r\n"), (b"b.jsonl", b"")]
)
def test_a_part_of_a_form_that_cannot_be_read_is_reported(bench, name, ending):
    summary = send_form(bench, file_part(b"a.jsonl", "a"), file_part(name, "b"), ending=ending).json()
    assert fates(summary) == {"stored": 1, "rejected": 1}
    assert "a part of the form" in summary["notes"][0]["cause"]
    assert fates(send_form(bench, file_part(name, "b"), ending=ending).json()) == {"rejected": 1}


def test_a_form_of_too_many_files_is_told_the_limit(bench, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 2
    response = send_form(bench, *[file_part(b"a.jsonl", "a")] * 3)
    assert (response.status_code, "may hold 2 files" in response.json()["detail"]) == (400, True)


def test_an_id_with_a_line_break_can_still_be_addressed(bench):
    bench.send(clean("a\nb"), problem("a\nb"))
    assert bench.queued() == ["a b"]
    assert bench.get("runs/a%20b/")["steps"] == 3


@pytest.mark.parametrize(("path", "other"), [("runs/", "imports/"), ("imports/", "runs/")])
def test_a_cursor_that_is_not_the_lists_own_is_refused(bench, path, other):
    bench.send(clean("a"))
    bench.send(clean("b"))
    foreign = bench.get(f"{other}?limit=1")["next"].partition("?")[2]
    for query in (foreign, f"cursor={base64.b64encode(b'p=%00').decode()}"):
        assert "`cursor`" in bench.api("GET", f"{path}?{query}", expect=404)["detail"]


def test_the_schema_allows_a_refusal_where_an_operation_has_a_400_of_its_own(bench):
    schema, refusal = bench.get("schema/?format=json"), bench.api("POST", "attributions/import/?x=%00", expect=400)
    described = schema["paths"]["/api/attributions/import/"]["post"]["responses"]["400"]["content"]["application/json"]
    jsonschema.validate(refusal, described["schema"] | {"components": schema["components"]})


@needs_public_data
def test_real_benchmark_files(bench):
    bench.api("POST", "imports/", (PUBLIC_DATA / "formats/tau-bench/gpt-4o-airline.json").read_bytes())
    status = bench.get("status/")
    assert (status["runs"], status["failed"], status["tool_calls"]) == (88, 51, 527)

    files = sorted((PUBLIC_DATA / "formats/mini-swe-agent").iterdir())
    assert [bench.api("POST", "imports/", file.read_bytes())["stored"] for file in files] == [1] * len(files)
