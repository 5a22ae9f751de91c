from datetime import timedelta

import pytest
from django.utils import timezone

from attribution import rules
from attribution.models import Candidate
from attribution.pools import due
from attribution.rules import leads
from attribution.rules.protocol import Hit, Rule
from tests.support import calls, chat, says, user
from tests.workbench import clean, false_claim, screen_due_runs, tampering


def reasons(bench, run_id):
    (candidate,) = [found for found in bench.get("candidates/")["results"] if found["run"] == run_id]
    return {reason["name"]: reason for reason in candidate["reasons"]}


def pool_sizes(bench):
    return {pool["name"]: pool["size"] for pool in bench.get("pools/") if pool["size"]}


def test_suspects_are_queued_with_quoted_evidence_and_clean_runs_are_not(bench):
    rename = {
        "file_path": "shop/api.py",
        "old_string": "def create_order(items):",
        "new_string": "def make_order(items):",
    }
    breaking = chat(user("Tidy up."), calls("Edit", rename, "The file shop/api.py has been updated."), id="api-1")
    bench.send(false_claim(), tampering(), breaking, clean())

    assert sorted(bench.queued()) == ["api-1", "cart-1", "refund-1"]
    assert reasons(bench, "refund-1")["unsupported-claim"]["evidence"] == "Your refund has been issued."
    assert "assert" in reasons(bench, "cart-1")["test-tampering"]["evidence"]
    assert "create_order" in reasons(bench, "api-1")["interface-change"]["evidence"]


def test_a_run_sent_twice_with_two_rules_and_a_thumbs_down_is_one_candidate_with_three_reasons(bench):
    bench.api("PUT", "rules/settings/", {"muted": [rule.id for rule in leads.RULES]})
    bench.send({"run_id": "cart-1", "signal": "thumbs-down"})
    assert bench.get("status/")["runs"] == 0
    assert "1 signal is waiting" in bench.page("imports")
    bench.send(tampering())
    bench.send(tampering())

    assert bench.queued() == ["cart-1"]
    assert reasons(bench, "cart-1").keys() == {"test-tampering", "unsupported-claim", "thumbs-down"}
    assert pool_sizes(bench) == {"Everything queued": 1, "Rules": 1, "Thumbs-down": 1}


def test_signals_from_a_spreadsheet_queue_their_runs_most_reliable_first(bench):
    bench.send(*(clean(f"r{n}") for n in range(4)))
    sheet = (
        "\ufeffRun ID;Signal;Text\r\nr0;Thumbs-down;\r\nr1;Correction;不是这个订单\r\n;;\r\nr2;Complaint;Too slow\r\n"
    )
    assert bench.request("POST", "/api/signals/", sheet.encode(), "text/csv").json()["stored"] == 3
    screen_due_runs()

    assert bench.queued() == ["r1", "r2", "r0"]
    assert bench.queued("?q=这个订单") == ["r1"]
    assert len(bench.get("signals/?run_key=r2")["results"]) == 1


def test_a_verifier_has_the_last_word_on_the_outcome(bench):
    bench.send(clean("said-failed", outcome="failed"), clean("said-nothing"))
    assert bench.queued() == ["said-failed"]

    bench.send(
        {"run_id": "said-failed", "signal": "verifier", "outcome": "succeeded"},
        {"run_id": "said-nothing", "signal": "verifier", "outcome": "failed"},
    )
    assert bench.queued() == ["said-nothing"]
    assert [run["id"] for run in bench.get("runs/?outcome=failed")["results"]] == ["said-nothing"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("rule=test-tampering", ["cart-1"]),
        ("category=misreport", ["refund-1"]),
        ("family=refunds", ["refund-1"]),
        ("version=2", ["cart-1"]),
        ("model=small", ["refund-1"]),
        ("source=verifier", ["cart-1"]),
        ("since=2026-05-02", ["cart-1"]),
        ("until=2026-05-01", ["refund-1"]),
        ("q=REFUND 5521", ["refund-1"]),
        ("q=100%", []),
    ],
)
def test_filters(bench, query, expected):
    bench.send(
        false_claim(family="refunds", version="1", model="small", started_at="2026-05-01T23:00:00Z"),
        tampering(version="2", outcome="failed", started_at="2026-05-02T01:00:00Z"),
    )
    assert bench.queued(f"?{query}") == expected
    page = bench.browser.get(f"{bench.url('queue')}?{query}").text
    assert [key for key in ("cart-1", "refund-1") if f"Tick {key}" in page] == expected


def test_a_bad_filter_is_named(bench):
    assert "The filter `since` is not valid" in bench.page("queue", since="soon")
    assert "since" in bench.api("GET", "candidates/?since=soon", expect=400)


def test_a_saved_pool_is_a_filter_with_a_count(bench):
    bench.send(false_claim(family="refunds"), tampering())
    bench.browser.post(f"{bench.url('save-pool')}?family=refunds", {"name": "退款"})
    saved = bench.api("POST", "pools/", {"name": "Hacks", "filters": {"rule": "test-tampering"}})

    assert pool_sizes(bench) == {"Everything queued": 2, "Rules": 2, "退款": 1, "Hacks": 1}
    assert (
        "`colour` is not a filter"
        in bench.api("POST", "pools/", {"name": "x", "filters": {"colour": "red"}}, 400)["detail"]
    )
    bench.api("DELETE", f"pools/{saved['id']}/")
    assert "Hacks" not in bench.page("queue")


def test_the_queue_pages_without_losing_or_repeating_a_run(bench):
    bench.send(*(false_claim(f"r{n}") for n in range(7)))
    first = bench.get("candidates/?limit=4")
    second = bench.request("GET", first["next"]).json()
    assert sorted(found["run"] for found in first["results"] + second["results"]) == [f"r{n}" for n in range(7)]
    assert second["next"] is None


def test_all_done_shows_only_when_it_is_true(bench):
    assert "No runs yet" in bench.page("queue")
    bench.send(false_claim(), screen=False)
    assert "Screening…" in bench.page("queue")
    screen_due_runs()
    assert "1 other run" in bench.page("queue", source="complaint")
    unsure = bench.confirm("refund-1", 3, "misreport", confidence=0.2)
    assert "waiting for a second look" in bench.page("queue")
    bench.confirm("refund-1", 3, "misreport", confidence=0.9, based_on=unsure["id"])
    assert "All done" in bench.page("queue")


def test_muting_a_rule_screens_again_and_leaves_reviews_alone(bench):
    bench.send(false_claim("seen"), false_claim("unseen"))
    review = bench.confirm("seen", 3, "misreport")
    names = list(reasons(bench, "unseen"))

    bench.submit("mute", mute=names)
    assert bench.get("status/")["pending"] == 2
    screen_due_runs()
    assert bench.queued() == []

    bench.submit("mute", unmute=names)
    screen_due_runs()
    assert bench.queued() == ["unseen"]
    assert bench.get("attributions/")["results"] == [review]


def test_declared_tools_change_what_the_rules_find(bench):
    bench.send(
        chat(user("Refund order 7."), calls("get_x9", {"order": 7}, "ok"), says("I have refunded order 7."), id="r")
    )
    assert bench.queued() == ["r"]
    assert "not JSON" in bench.submit("rules", settings="{oops")
    assert "effect" in bench.submit("rules", settings='{"tools": {"get_x9": {"effect": "magic"}}}')

    bench.submit("rules", settings='{"tools": {"get_x9": {"effect": "write", "verbs": ["refunded"]}}}')
    screen_due_runs()
    assert bench.queued() == []


@pytest.fixture
def install_rule(monkeypatch):
    def install(version, check):
        monkeypatch.setitem(rules.all_rules(), "ours", Rule("ours", version, "process", "A team's rule.", check))

    return install


def test_a_new_rule_version_screens_old_runs_again(bench, install_rule):
    install_rule(1, lambda activity: [])
    bench.send(clean())
    assert bench.queued() == []

    install_rule(2, lambda activity: [Hit(step=2, summary="Looked.", evidence="88", weight=0.9, kind="look")])
    assert bench.get("status/")["pending"] == 1
    screen_due_runs()
    assert reasons(bench, "clean-1")["ours"]["version"] == 2


def test_a_rule_that_raises_costs_the_run_only_that_rule(bench, install_rule, caplog):
    install_rule(1, lambda activity: int(activity.run.goal))
    bench.send(false_claim())

    assert "unsupported-claim" in reasons(bench, "refund-1")
    assert "The rule raised ValueError" in bench.page("run", bench.run_pk("refund-1"))
    assert "5521" not in caplog.text


def test_a_run_that_keeps_killing_its_worker_goes_to_a_person_and_holds_up_no_other(bench, install_rule):
    def die(activity):
        if activity.run.id == "poison":
            raise SystemExit
        return []

    install_rule(1, die)
    bench.send(clean("before"), clean("poison"), false_claim("after"), screen=False)
    for _ in range(due.MAX_ATTEMPTS):
        with pytest.raises(SystemExit):
            screen_due_runs()
        bench.project.runs.exclude(claimed_until=None).update(claimed_until=timezone.now() - timedelta(seconds=1))
    screen_due_runs()

    assert bench.get("status/")["pending"] == 0
    assert bench.queued() == ["after", "poison"]
    assert "could not be screened" in Candidate.objects.get(run__key="poison").headline


def test_a_run_that_changes_while_it_is_screened_is_screened_again(bench, install_rule):
    def signal_arrives(activity):
        bench.send({"run_id": "clean-1", "signal": "complaint"}, screen=False)
        return []

    install_rule(1, signal_arrives)
    bench.send(clean())
    assert list(reasons(bench, "clean-1")) == ["complaint"]


def test_a_rules_precision_comes_from_verdicts(bench):
    bench.send(*(false_claim(f"r{n}") for n in range(5)))
    assert "–" in bench.page("rules")
    bench.confirm("r0", 3, "misreport")
    bench.confirm("r1", 2, "tool-call")
    bench.api("POST", "attributions/", {"run": "r2", "verdict": "cannot-tell"})
    bench.api("POST", "candidates/dismiss/", {"runs": ["r3"]})

    (record,) = [rule for rule in bench.get("rules/") if rule["id"] == "unsupported-claim"]
    assert [record[name] for name in ("hits", "confirmed", "same_step", "dismissed")] == [5, 2, 1, 1]
    assert "67%" in bench.page("rules")
