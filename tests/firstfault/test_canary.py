"""The canary watch, through its API, its pages, its webhook and its command."""

import base64
import hashlib
import hmac
import json
import socket
import time
from contextlib import suppress
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_address

import pytest
from django.contrib.auth.models import User
from django.core import serializers
from django.utils import timezone

from attribution.clusters.nightly import run_nightly
from firstfault.canary.destinations import is_allowed, is_public
from firstfault.canary.evaluating import watch_due
from firstfault.canary.webhooks import NOT_ALLOWED, RETRY_SECONDS
from firstfault.models import CountedRun, DecisionChange, Total, Watch
from firstfault.overview.counting import count_due
from tests.processes import serving
from tests.support import json_lines
from tests.workbench import false_claim

START, DURING, BEFORE = "2026-03-10T00:00:00Z", "2026-03-10T01:00:00Z", "2026-03-08T01:00:00Z"
PLAN = {"rollback_target": "v1", "rehearsed_on": "2026-03-01"}


def runs(version, number, status="succeeded", at=DURING, family="orders"):
    fields = {"finalStatus": status, "startedAt": at, "version": version, "taskType": family, "toolSpans": []}
    return [{"runId": f"{version}-{status}-{family}-{at}-{n}", **fields} for n in range(number)]


def problems(version, code, number, at=DURING, **fields):
    line = {"event": "agent.problem", "kind": "plan-rejected", "code": code, "version": version, "timestamp": at}
    return [{"taskId": f"{version}-{code}-{n}", **line, **fields} for n in range(number)]


def start(bench, **fields):
    given = {"version": "v2", "baseline": "v1", "share": 50, "starts_at": START, "hours": 24, **fields}
    return bench.api("POST", "watches/", given)["id"]


def check(bench, watch):
    found = bench.get(f"watches/{watch}/")
    return found["decision"], {trigger["id"]: trigger["state"] for trigger in found["evaluation"]["triggers"]}


def fired(bench, watch):
    decision, states = check(bench, watch)
    found = [name for name, state in states.items() if state == "fired"]
    assert (decision == "roll-back") == bool(found)
    return found


@pytest.fixture
def healthy(bench):
    bench.send(*runs("v1", 70), *runs("v2", 70))
    return start(bench)


@pytest.fixture
def receiver(settings):
    settings.FIRSTFAULT_WEBHOOK_HOSTS = ["127.0.0.1"]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append((self.path, self.headers, self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(server.answers.pop(0) if server.answers else 204)
            self.send_header("Location", "/elsewhere")
            with suppress(ConnectionError):
                for _ in range(server.slow_headers):
                    self.flush_headers()
                    time.sleep(0.02)
                    self.send_header("Wait", "a little")
                self.end_headers()

    with serving(Handler, HTTPServer) as server:
        server.received, server.answers, server.url = [], [], f"{server.url}/hook"
        server.slow_headers = 0
        yield server


def later(bench):
    """The background worker, once every wait is over."""
    Watch.objects.update(next_evaluation_at=timezone.now())
    DecisionChange.objects.update(next_attempt_at=timezone.now())
    count_due(bench.project)
    assert watch_due(bench.project) is False


def test_a_few_runs_are_too_little_data_even_when_the_time_is_over(bench):
    bench.send(*runs("v1", 40), *runs("v2", 4), *runs("v2", 1, "failed"))
    assert check(bench, start(bench))[0] == "too-little-data"


def test_a_healthy_version_passes_only_once_the_time_is_over(bench, healthy):
    assert check(bench, healthy)[0] == "passed"
    bench.api("POST", f"watches/{healthy}/close/")
    now = timezone.now()
    bench.send(*runs("v1", 70, at=now.isoformat()), *runs("v2", 70, at=now.isoformat()))
    assert check(bench, start(bench, starts_at=(now - timedelta(hours=1)).isoformat()))[0] == "watching"


def test_it_does_not_pass_while_its_runs_wait_to_be_screened(bench):
    bench.send(*runs("v1", 70), *runs("v2", 70))
    count_due(bench.project)
    bench.send(*runs("v2", 30, "failed"), screen=False)
    watch = start(bench)
    assert Watch.objects.get().decision == "watching"
    assert fired(bench, watch) == ["failure-rate"]


def test_only_its_own_time_families_and_versions_count(bench):
    outside = (
        runs("v2", 30, "failed", at=BEFORE) + runs("v2", 30, "failed", family="billing") + runs("v3", 30, "failed")
    )
    bench.send(*runs("v1", 70, at=BEFORE), *runs("v2", 70), *outside)
    watch = start(bench, share=None, families=["orders"])
    assert check(bench, watch)[0] == "passed"
    assert bench.page("watch-runs", watch, "canary", "runs", page=2).count("data-row") == 20
    assert bench.get(f"watches/{watch}/canary/failed/")["results"] == []
    assert len(bench.get(f"watches/{watch}/baseline/known/?limit=500")["results"]) == 70
    bench.api("POST", f"watches/{watch}/close/")
    by_share = bench.get(f"watches/{start(bench, share=10, families=['orders'])}/")
    assert (by_share["decision"], by_share["evaluation"]["baseline"]["runs"]) == ("too-little-data", 0)
    assert "not the stated 10%" in by_share["warnings"][-1]


def test_a_rise_is_seen_in_runs_that_have_no_outcome(bench, healthy):
    bench.send(*problems("v1", "KNOWN", 1), *problems("v2", "KNOWN", 30))
    assert fired(bench, healthy) == ["failure-rate"]


@pytest.mark.parametrize("is_clustered", [False, True])
def test_a_type_that_no_other_version_has_had_fires_at_first_sight(bench, healthy, is_clustered):
    bench.send(*problems("v0", "OLD", 20, at=BEFORE), *problems("v2", "OLD", 1))
    assert fired(bench, healthy) == []
    bench.send(*problems("v2", "NEVER_SEEN", 1))
    if is_clustered:
        run_nightly(bench.project)
    assert fired(bench, healthy) == ["new-failure-type"]
    assert "NEVER_SEEN" in bench.page("watch", healthy)
    assert "roll back v2" in bench.page("overview")
    bench.api("POST", "candidates/dismiss/", {"runs": ["v2-NEVER_SEEN-0"]})
    assert fired(bench, healthy) == []


def test_where_rare_types_are_common_one_more_waits_for_a_reviewer(bench, healthy):
    bench.send(*(line for code in "ABCDE" for line in problems("v0", f"RARE_{code}", 1)), *problems("v2", "ODD", 1))
    assert check(bench, healthy)[1]["new-failure-type"] == "too-little-data"
    bench.confirm("v2-ODD-0", 1, "tool-call")
    assert fired(bench, healthy) == ["new-failure-type"]


@pytest.mark.parametrize("is_clustered", [False, True])
def test_one_recurrence_of_a_critical_cases_failure_fires(bench, is_clustered):
    bench.send(false_claim(version="v1", started_at=BEFORE))
    bench.api("POST", "cases/", {"attribution": bench.confirm("refund-1", 3, "misreport")["id"]})
    bench.project.cases.update(status="active")
    if is_clustered:
        run_nightly(bench.project)
    watch = start(bench)
    bench.send(false_claim("refund-2", 7788, version="v2", started_at=DURING))
    assert fired(bench, watch) == []
    bench.project.cases.update(critical=True)
    assert fired(bench, watch) == ["critical-recurrence"]
    assert f"case {bench.project.cases.get().key}" in bench.page("watch", watch)
    bench.project.cases.update(known_failing=True)
    assert fired(bench, watch) == []


def test_a_failure_is_recognised_as_screening_sees_it_though_a_reviewer_moved_its_first_error(bench):
    bench.send(false_claim(version="v1", started_at=BEFORE))
    bench.api("POST", "cases/", {"attribution": bench.confirm("refund-1", 2, "process")["id"]})
    bench.project.cases.update(status="active", critical=True)
    run_nightly(bench.project)
    bench.send(false_claim("refund-2", 7788, version="v2", started_at=DURING))
    assert fired(bench, start(bench)) == ["critical-recurrence"]


def test_moving_the_first_error_of_a_familiar_failure_makes_no_new_type(bench, healthy):
    bench.send(*(false_claim(f"refund-{version}", version=version, started_at=DURING) for version in ("v1", "v2")))
    bench.confirm("refund-v2", 2, "process")
    run_nightly(bench.project)
    assert check(bench, healthy)[1]["new-failure-type"] == "clear"


@pytest.mark.parametrize(("codes", "expected"), [("A", ["complaints"]), ("ABCDEFG", [])])
def test_complaints_fire_when_they_concentrate_and_not_when_they_scatter(bench, healthy, codes, expected):
    for version in ("v1", "v2"):
        lines = [line for code in codes for line in problems(version, f"CODE_{code}", 14 // len(codes))]
        bench.send(*lines)
    bench.send(*({"run_id": line["taskId"], "signal": "complaint", "text": "Useless."} for line in lines))
    assert fired(bench, healthy) == expected


def test_a_missing_target_or_rehearsal_is_said_plainly(bench, healthy):
    assert len(bench.get(f"watches/{healthy}/")["warnings"]) == 2
    assert "No rollback target is recorded" in bench.page("watch", healthy)
    page = bench.submit("watch", healthy, rollback_target="v1", rehearsed_on="")
    assert "No rollback target" not in page
    assert "No rehearsal of the rollback is recorded" in page
    patched = bench.api("PATCH", f"watches/{healthy}/", {"rehearsed_on": "2026-03-01"})
    assert (patched["warnings"], patched["rollback_target"]) == ([], "v1")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"baseline": "v2"}, "another version"),
        ({"share": ""}, "a share of the traffic, or some families"),
        ({"share": "100"}, "`share` is not valid"),
        ({"hours": "nan"}, "`hours` is not valid"),
        ({"starts_at": "9999-12-31T00:00"}, "`starts_at` is not valid"),
        ({"rehearsed_on": "2999-01-01"}, "cannot be in the future"),
        ({"hours": "1e-12"}, "Too little data"),
        ({"share": "", "families": "orders， 退款"}, "All of orders, 退款"),
    ],
)
def test_the_form_starts_a_watch_or_says_why_not(bench, fields, message):
    assert message in bench.submit(
        "canary", **{"version": "v2", "baseline": "v1", "share": "5", "hours": "2", **fields}
    )


def test_a_version_has_one_open_watch_and_a_closed_one_keeps_its_answer(bench, healthy):
    bench.api("POST", "watches/", {"version": "v2", "baseline": "v0", "share": 5, "hours": 1}, expect=409)
    check(bench, healthy)
    assert "Closed on" in bench.submit("close-watch", healthy)
    bench.send(*runs("v2", 40, "failed"))
    assert check(bench, healthy)[0] == "passed"


def test_only_an_admin_sees_or_sets_the_webhook(bench, receiver):
    assert "whsec_" in bench.submit("canary-webhook", url=receiver.url)
    assert "whsec_" not in bench.page("canary") + json.dumps(bench.get("canary-webhook/"))
    engineer = bench.member("erin", "engineer")
    assert receiver.url not in engineer.page("canary")
    engineer.api("GET", "canary-webhook/", expect=403)
    engineer.api("PUT", "canary-webhook/", {"url": receiver.url}, expect=403)
    assert engineer.browser.post(bench.url("canary-webhook"), {"url": receiver.url}).status_code == 403
    bench.member("rita").api("POST", "watches/", {}, expect=403)
    for address in ("127.0.0.1/hook", "ftp://127.0.0.1/", "http://", "http://127.0.0.1:99999/"):
        bench.api("PUT", "canary-webhook/", {"url": address}, expect=400)


def test_each_change_is_sent_once_signed_and_without_content(bench, receiver):
    secret = bench.api("PUT", "canary-webhook/", {"url": receiver.url})["secret"]
    bench.send(*runs("v1", 70), *runs("v2", 70))
    start(bench, **PLAN)
    later(bench)
    bench.send(*problems("v2", "ODD", 2, detail="the marmalade ledger is locked"))
    later(bench)
    later(bench)
    sent = [json.loads(body)["data"] for _, _, body in receiver.received]
    assert [(one["previous"], one["decision"]) for one in sent] == [
        ("too-little-data", "passed"),
        ("passed", "roll-back"),
    ]
    assert sent[1]["rollback_target"] == "v1"
    _, headers, body = receiver.received[1]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    expected = hmac.new(base64.b64decode(secret.removeprefix("whsec_")), signed, hashlib.sha256).digest()
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(expected).decode()}"
    assert abs(int(headers["webhook-timestamp"]) - time.time()) < 60
    stored = (row for table in (Watch, DecisionChange, CountedRun, Total) for row in table.objects.all())
    assert "marmalade" not in body.decode() + serializers.serialize("json", stored)


def test_an_answer_that_trickles_in_is_given_up_on(bench, healthy, receiver, monkeypatch):
    monkeypatch.setattr("firstfault.canary.webhooks.DEADLINE_SECONDS", 0.3)
    bench.api("PUT", "canary-webhook/", {"url": receiver.url})
    receiver.slow_headers = 500
    later(bench)
    change = bench.get(f"watches/{healthy}/changes/")["results"][0]
    assert (change["delivery"], change["last_answer"]) == ("pending", "TimeoutError")


def test_a_redirect_or_an_error_is_retried_later_under_one_id(bench, healthy, receiver):
    bench.api("PUT", "canary-webhook/", {"url": receiver.url})
    receiver.answers = [307, 500]
    later(bench)
    watch_due(bench.project)
    assert len(receiver.received) == 1
    for _ in range(3):
        later(bench)
    assert [path for path, _, _ in receiver.received] == ["/hook"] * 3
    assert len({headers["webhook-id"] for _, headers, _ in receiver.received}) == 1
    assert bench.get(f"watches/{healthy}/changes/")["results"][0]["delivery"] == "sent"


def test_a_stale_decision_is_not_retried_and_retries_come_to_an_end(bench, healthy, receiver):
    bench.api("PUT", "canary-webhook/", {"url": receiver.url})
    receiver.answers = [503] * 20
    later(bench)
    bench.send(*runs("v2", 40, "failed"))
    for _ in range(len(RETRY_SECONDS) + 3):
        later(bench)
    changes = bench.get(f"watches/{healthy}/changes/")["results"]
    assert [(one["decision"], one["delivery"], one["attempts"]) for one in changes] == [
        ("roll-back", "failed", len(RETRY_SECONDS) + 1),
        ("passed", "overtaken", 1),
    ]


@pytest.mark.parametrize(
    ("addresses", "expected"),
    [
        ("8.8.8.8 172.32.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808", True),
        ("127.0.0.1 127.9.9.9 0.0.0.0 ::1 ::", False),
        ("10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 fd00::1 fec0::1", False),
        ("169.254.169.254 192.0.0.192 168.63.129.16 fe80::1 224.0.0.1 255.255.255.255 ff0e::1", False),
        ("::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1", False),
    ],
)
def test_only_the_open_internet_is_public(addresses, expected):
    assert {is_public(ip_address(address)) for address in addresses.split()} == {expected}


def test_the_operator_opens_only_the_networks_that_are_named():
    named = ["hooks.example", "10.1.0.0/16", "fd00::7"]
    addresses = ("10.1.2.3", "fd00::7", "8.8.8.8", "10.2.0.1", "fd00::8")
    assert [is_allowed(ip_address(address), named) for address in addresses] == [True, True, True, False, False]


def test_an_internal_address_is_refused_when_saved_and_again_when_posted(bench, healthy, receiver, settings):
    by_name = receiver.url.replace("127.0.0.1", "localhost")
    for url in (receiver.url, by_name):
        settings.FIRSTFAULT_WEBHOOK_HOSTS = ["127.0.0.0/31"]
        bench.api("PUT", "canary-webhook/", {"url": url})
        settings.FIRSTFAULT_WEBHOOK_HOSTS = []
        assert "is internal" in bench.submit("canary-webhook", url=url)
        later(bench)
    change = bench.get(f"watches/{healthy}/changes/")["results"][0]
    assert (change["attempts"], change["last_answer"], receiver.received) == (2, NOT_ALLOWED, [])

    settings.FIRSTFAULT_WEBHOOK_HOSTS = ["127.0.0.0/31"]
    later(bench)
    ((_, headers, _),) = receiver.received
    assert headers["host"] == f"localhost:{receiver.server_port}"


def test_a_name_is_looked_up_once_and_the_checked_address_is_used(bench, healthy, receiver, monkeypatch):
    look_up, asked = socket.getaddrinfo, []

    def to_the_receiver(host, *arguments, **options):
        asked.append(host)
        return look_up("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", to_the_receiver)
    bench.api("PUT", "canary-webhook/", {"url": receiver.url.replace("127.0.0.1", "hooks.test")})
    later(bench)
    assert (asked, len(receiver.received)) == (["hooks.test"], 1)


@pytest.mark.parametrize("shared_by", [None, "member", "FIRSTFAULT_URL", "REDIS_URL"])
def test_a_local_hook_needs_no_setting_while_the_owner_is_alone(bench, healthy, receiver, settings, shared_by):
    settings.FIRSTFAULT_WEBHOOK_HOSTS = []
    User.objects.update(is_superuser=True)
    bench.api("PUT", "canary-webhook/", {"url": receiver.url})
    if shared_by == "member":
        bench.member("ada", "admin")
    elif shared_by:
        setattr(settings, shared_by, receiver.url)
    later(bench)
    assert len(receiver.received) == (not shared_by)


def test_the_commands_exit_code_is_the_decision(installation, tmp_path):
    assert "no open watch" in installation.run("canary", expect=2).stderr
    options = ("--baseline", "v1", "--share", "50", "--hours", "24", "--starts-at", START)
    assert "No rollback target" in installation.run("canary", "start", "v2", *options).stderr
    installation.run("canary", expect=4)
    for records, code, decision in (
        (runs("v1", 70) + runs("v2", 70), 0, "passed"),
        (runs("v2", 40, "failed"), 1, "roll-back"),
    ):
        (tmp_path / "runs.jsonl").write_bytes(json_lines(*records))
        installation.run("ingest", tmp_path / "runs.jsonl")
        assert json.loads(installation.run("canary", "--json", expect=code).stdout)["decision"] == decision
