"""A live trace comes out the same however it is cut into batches."""

import random
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from ingest.models import ImportNote, WaitingTrace
from ingest.trajectory import MAIN_THREAD
from tests.ingest.span_builders import TRACE, export, llm, order_spans, protobuf, root, span, tool
from tests.processes import http
from tests.support import calls, says, system, user
from tests.workbench import Workbench, run_nights, screen_due_runs, stored_text

PROTOBUF = "application/x-protobuf"
NO_AGENT = "a trace with no agent, model or tool span"
# The second starts with the first, and a project's policy takes a part of the last.
SECRETS = ("hunter2xyz", "hunter2xyz-stage9q", "48151623", "秘密abc9zq", 'qu"o\\te7zz', "zebra7-EMP-123456")
FRAGMENTS = ("hunter2", "stage9q", "48151623", "abc9zq", "te7zz", "zebra7")
FAILED = {"code": 2, "message": f"refused {SECRETS[0]}"}


def post(bench, *spans):
    assert bench.request("POST", "/v1/traces", protobuf(*spans), PROTOBUF).status_code == 200


def shown(bench):
    screen_due_runs()
    run = bench.get(f"runs/{TRACE}/")
    return run["goal"], run["trajectory"]


def counts(bench):
    imports = bench.get("imports/")["results"]
    return [sum(batch[fate] for batch in imports) for fate in ("stored", "duplicate", "skipped")]


def stored_fragments():
    stored = stored_text()
    return [fragment for fragment in FRAGMENTS if fragment in stored]


def request(number, **fields):
    return span(number, {"http.request.method": "GET"}, name="GET", **fields)


def spans_with_secrets():
    """Each secret is named in one span, and stands bare in the others."""
    bare = " and ".join(SECRETS)
    asked = system(f"Sign in with {bare}.") + user(f"{'x' * 245} {bare}")
    tried = calls("issue_refund", {"notes": list(SECRETS), "pin": int(SECRETS[2])}, {"status": "blocked", "by": bare})
    named = [span(10 + place, tool("vault", {}, {"password": secret})) for place, secret in enumerate(SECRETS[1:])]
    return [
        root({"input.value": bare}, status=FAILED),
        span(2, llm(asked, tried[:1])),
        request(3, status={"code": 2, "message": f"password: {SECRETS[0]}"}),
        span(4, llm(asked + tried, says(f"Your refund has been issued, 用{bare}登录.")), parent=5),
        request(5, status=FAILED),
        *named,
    ]


def cut(spans, chance):
    """In any order, with some sent twice."""
    left = chance.sample(spans, len(spans)) + chance.sample(spans, 2)
    while left:
        size = chance.randint(1, 3)
        yield left[:size]
        left = left[size:]


@pytest.mark.parametrize("seed", range(24))
def test_any_cut_removes_the_secrets_that_one_batch_would(bench, seed):
    chance, spans = random.Random(seed), spans_with_secrets()
    whole, as_file = Workbench("whole"), Workbench("file")
    for project in (bench, whole, as_file) if seed % 2 else ():
        project.api("PUT", "privacy/", {"patterns": [r"EMP-\d+"]})
    post(whole, *spans)
    as_file.send(export(*spans))

    for batch in cut(spans, chance):
        post(bench, *batch)
        if chance.random() < 0.3:
            screen_due_runs()

    assert shown(bench) == shown(whole) == shown(as_file)
    assert "refused [REDACTED:password]" in str(shown(bench))
    assert counts(bench) == [len(spans), 2, 0]
    assert stored_fragments() == []


def test_a_late_secret_leaves_the_row_at_once_and_reviewed_evidence_too(bench):
    post(bench, span(2, llm(user(f"Use {SECRETS[0]}"), says(f"I used {SECRETS[0]}."))))
    screen_due_runs()
    bench.confirm(TRACE, 2, "misreport", note=f"It says {SECRETS[0]}")
    assert stored_fragments()

    post(bench, span(3, tool("vault", {}, f"password: {SECRETS[0]}")))

    assert bench.get("runs/")["results"][0]["goal"] == "Use [REDACTED:password]"
    screen_due_runs()
    assert stored_fragments() == []
    assert "I used [REDACTED:password]." in bench.page("run", bench.run_pk(TRACE))


def test_a_late_secret_leaves_the_database_files(installation):
    server, headers = installation.serve(), {"Authorization": f"Bearer {installation.token()}"}

    def is_in_files_after(raw):
        assert http(f"{server.url}/v1/traces", protobuf(raw), Content_Type=PROTOBUF, **headers)[0] == 200
        return any(SECRETS[0].encode() in path.read_bytes() for path in installation.home.iterdir())

    # Too short to be compressed, and in no place that screening quotes.
    assert is_in_files_after(span(2, tool("login", {}, SECRETS[0])))
    assert not is_in_files_after(span(3, tool("vault", {}, f"password: {SECRETS[0]}")))


@pytest.mark.parametrize("order", [1, -1])
def test_a_metadata_only_project_keeps_no_secret_in_a_stop_reason(bench, order):
    bench.api("PUT", "privacy/", {"metadata_only": True})
    failed, named = root({"input.value": "Hello"}, status=FAILED), span(2, {}, status={"code": 2})
    named["status"]["message"] = f"password: {SECRETS[0]}"
    for raw in [failed, named][::order]:
        post(bench, raw)
    assert shown(bench)[1]["stop_reason"] == "refused [REDACTED:password]"
    assert stored_fragments() == []


def test_a_secret_of_one_trace_leaves_another_with_the_same_prompt_readable(bench):
    asked = span(2, llm(system(f"Build {SECRETS[0]}") + user("Hello"), says("Hi")))
    post(bench, asked, asked | {"traceId": "1" * 32})
    post(bench, span(3, tool("vault", {}, f"password: {SECRETS[0]}")))
    prompts = [bench.get(f"runs/{key}/")["trajectory"]["system_prompts"] for key in (TRACE, "1" * 32)]
    assert prompts == [{MAIN_THREAD: "Build [REDACTED:password]"}, {MAIN_THREAD: f"Build {SECRETS[0]}"}]


def test_a_batch_with_no_new_secret_reads_no_earlier_one(bench):
    post(bench, span(2, tool("vault", {}, f"password: {SECRETS[0]}")))
    with CaptureQueriesContext(connection) as queries:
        post(bench, span(3, tool("login", {}, f"tried {SECRETS[0]}")))
        post(bench, span(4, tool("vault", {}, f"the password is {SECRETS[0]}")))
    assert [query["sql"].split()[0] for query in queries if "ingest_spanpack" in query["sql"]] == ["INSERT"] * 2


def test_a_trace_with_no_agent_is_skipped_with_its_cause_as_in_a_file(bench):
    as_file = Workbench("file")
    as_file.send(export(request(1), request(2)))
    for batch in ([request(2)], [request(2)], [request(1), request(2)]):
        post(bench, *batch)

    assert bench.get("status/")["runs"] == as_file.get("status/")["runs"] == 0
    assert counts(bench) == [0, 2, 2]
    assert list(ImportNote.objects.values_list("cause", "count")) == [(NO_AGENT, 1), (NO_AGENT, 2)]


def test_a_batch_of_more_traces_than_are_looked_up_at_once(bench, monkeypatch):
    monkeypatch.setattr("ingest.storage.spans.TRACES_AT_ONCE", 2)
    post(bench, *(raw | {"traceId": f"{n:032x}"} for n, raw in enumerate([request(9), *order_spans()], start=1)))
    assert (bench.get("status/")["runs"], counts(bench)) == (4, [4, 0, 1])


def later(monkeypatch, hours):
    moment = timezone.now() + timedelta(hours=hours)
    monkeypatch.setattr(timezone, "now", lambda: moment)


@pytest.mark.parametrize("hours", [0, 1])
def test_spans_that_came_before_the_agents_join_its_run(bench, monkeypatch, hours):
    early = span(1, {"http.route": "/chat", "firstfault.version": "7"}, lasts=900, status={"code": 2})
    whole = Workbench("whole")
    post(whole, early, *order_spans()[:3])

    post(bench, early)
    later(monkeypatch, hours)
    post(bench, *order_spans()[:3])

    assert shown(bench) == shown(whole)
    assert [(run["version"], run["outcome"]) for run in bench.get("runs/")["results"]] == [("7", "failed")]
    assert counts(bench) == [4, 0, 0]
    assert not ImportNote.objects.exists()


def test_spans_that_waited_in_vain_are_dropped_and_stay_counted(bench, monkeypatch):
    post(bench, *(raw | {"traceId": "2" * 32} for raw in order_spans()))
    post(bench, request(8))
    later(monkeypatch, 2)

    post(bench, request(1) | {"traceId": "1" * 32})

    assert [trace.key for trace in WaitingTrace.objects.all()] == ["1" * 32]
    post(bench, *order_spans())
    assert counts(bench) == [8, 0, 2]


def test_the_night_drops_spans_that_waited_in_vain(bench, monkeypatch):
    post(bench, request(1))
    run_nights()
    assert WaitingTrace.objects.exists()
    later(monkeypatch, 2)
    run_nights()
    assert not WaitingTrace.objects.exists()
