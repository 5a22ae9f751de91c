import base64
from datetime import timedelta

import pytest
from django.utils import timezone

from attribution.models import Candidate
from attribution.pools import examining
from attribution.review import studies
from tests.support import calls, chat, says, user
from tests.workbench import clean, false_claim, tampering
from workspace.models import Membership

FORM = {"verdict": "attributed", "step": 3, "category": "misreport", "confidence": "0.9", "steps_seen": 3}


def test_the_form_records_the_whole_attribution_and_opens_the_next_run(bench):
    bench.send(false_claim(task_id="refund", version="2.1", outcome="failed"), tampering())
    details = {
        "step": 2,
        "evidence": "  two lines\r\nas typed ",
        "evidence_step": 1,
        "recoverable": "false",
        "layer": "prompt",
        "secondary_causes.step": [1, ""],
        "secondary_causes.category": ["requirement", ""],
        "secondary_causes.note": ["vague", ""],
        "consequences.step": [3],
        "consequences.kind": ["false claim"],
        "consequences.note": [""],
    }

    page = bench.submit("review", bench.run_pk("refund-1"), **FORM | details)

    assert "<h1>cart-1</h1>" in page
    assert "Misreport at step 2" in page
    (record,) = bench.get("attributions/")["results"]
    expected = {
        "run": "refund-1",
        "task_id": "refund",
        "version": "2.1",
        "outcome": "failed",
        "action": "issue_refund",
        "evidence": "  two lines\nas typed ",
        "evidence_step": 1,
        "recoverable": False,
        "layer": "prompt",
        "secondary_causes": [{"step": 1, "category": "requirement", "note": "vague"}],
        "consequences": [{"step": 3, "kind": "false claim", "note": ""}],
    }
    assert {name: record[name] for name in expected} == expected
    assert bench.queued() == ["cart-1"]


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"category": "misreport"}, "Pick the step"),
        ({"step": 3}, "Pick one of the nine"),
        ({"step": 4, "category": "misreport"}, "There is no step 4"),
        ({"step": 3, "category": "other"}, "not a valid choice"),
        ({"step": 3, "category": "misreport", "consequences": [{"step": 1}]}, "cannot come before"),
        ({"step": 3, "category": "misreport", "run": "nobody"}, "There is no run"),
        ({"step": 3, "category": "misreport", "note": "\x00"}, "NUL"),
    ],
)
def test_an_incomplete_attribution_is_refused(bench, fields, complaint):
    bench.send(false_claim())
    assert complaint in str(bench.api("POST", "attributions/", {"run": "refund-1", **fields}, expect=400))
    assert bench.queued() == ["refund-1"]


def test_evidence_defaults_to_the_step_and_typed_secrets_are_removed(bench):
    bench.send(false_claim())
    secret = "sk-" + "proj-" + "Ab3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF"
    record = bench.confirm("refund-1", 3, "misreport", note=f"it used {secret}")
    assert (record["evidence"], record["evidence_step"]) == ("Your refund has been issued.", 3)
    assert secret not in record["note"]


def test_a_run_that_no_rule_flagged_can_be_attributed(bench):
    bench.send(clean(), {"event": "agent.problem", "taskId": "logged", "kind": "no-tool-stop", "step": 4})
    bench.confirm("clean-1", 3, "misreport")
    bench.confirm("logged", 4, "premature-stop")
    assert sorted(bench.queued("?state=reviewed")) == ["clean-1", "logged"]


def test_two_reviewers_get_different_runs_and_cannot_overwrite_each_other(bench):
    one, two = bench.member("one"), bench.member("two")
    bench.send(false_claim("a"), false_claim("b"))

    assert [member.api("POST", "candidates/next/")["run"] for member in (one, two)] == ["a", "b"]
    bench.api("POST", "candidates/next/", expect=204)
    assert "one is reviewing this run" in two.page("run", bench.run_pk("a"))
    assert "one is reviewing" in two.confirm_refused("a")

    first = one.confirm("a", 3, "misreport")
    assert "one has reviewed this run already" in two.confirm_refused("a")
    two.confirm("a", 2, "tool-call", based_on=first["id"])
    assert [(entry["reviewer"], entry["is_current"]) for entry in bench.get("attributions/?run=a")["results"]] == [
        ("two", True),
        ("one", False),
    ]


def test_a_lease_runs_out_or_is_taken_over(bench):
    one, two = bench.member("one"), bench.member("two")
    bench.send(false_claim())
    one.page("next-run")
    Candidate.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
    assert two.api("POST", "candidates/next/")["leased_by"] == "two"

    one.submit("lease", bench.run_pk("refund-1"), take_over="")
    assert bench.get("candidates/")["results"][0]["leased_by"] == "one"


def test_coming_back_to_a_tab_takes_its_lease_again_or_names_who_has_it(bench):
    one, two = bench.member("one"), bench.member("two")
    bench.send(false_claim("a"), false_claim("b"))
    a, b = bench.run_pk("a"), bench.run_pk("b")
    one.page("run", a)
    one.page("run", b)

    assert one.browser.post(one.url("lease", a)).status_code == 204
    two.api("POST", "candidates/lease/", {"run": "a"}, expect=409)
    two.submit("lease", b, take_over="")
    assert "two is reviewing this run" in one.submit("lease", b)

    one.confirm("a", 3, "misreport")
    one.browser.post(one.url("lease", a))
    assert bench.get("candidates/?state=reviewed")["results"][0]["leased_by"] is None


def test_a_run_does_not_wait_for_someone_who_can_no_longer_review(bench):
    gone = bench.member("gone")
    bench.send(false_claim("a"))
    bench.submit("bulk", do="assign", assignee="gone", run=[bench.run_pk("a")])
    assert "open or assigned" in bench.page("next-run")

    Membership.objects.filter(user=gone.user).delete()
    assert "<h1>a</h1>" in bench.page("next-run")


def test_assigned_runs_wait_for_their_reviewer(bench):
    one, two = bench.member("one"), bench.member("two")
    bench.member("looker", "viewer")
    bench.send(false_claim("a"))

    assert "not a reviewer" in bench.submit("bulk", do="assign", assignee="looker", run=[bench.run_pk("a")])
    bench.submit("bulk", do="assign", assignee="two", run=[bench.run_pk("a")])
    one.api("POST", "candidates/next/", expect=204)
    assert two.queued("?assignee=two") == [two.api("POST", "candidates/next/")["run"]] == ["a"]


def test_bulk_dismissal_spares_what_is_reviewed_or_open_elsewhere(bench):
    bench.send(*(false_claim(key) for key in "abc"))
    bench.member("one").page("run", bench.run_pk("a"))
    bench.confirm("b", 3, "misreport")

    assert "Marked 1 as not a failure" in bench.submit("bulk", do="dismiss", run=[bench.run_pk(key) for key in "abc"])
    verdicts = {entry["run"]: entry["verdict"] for entry in bench.get("attributions/")["results"]}
    assert verdicts == {"b": "attributed", "c": "not-a-failure"}


def test_an_unsure_review_of_a_deleted_run_is_not_dismissed_or_queued_again(bench):
    bench.send(false_claim())
    unsure = bench.confirm("refund-1", 3, "misreport", confidence=0.3)
    bench.api("DELETE", "runs/refund-1/")
    assert bench.api("POST", "candidates/dismiss/", {"runs": ["refund-1"]}) == {"changed": 0}

    sure = bench.confirm("refund-1", 3, "misreport", based_on=unsure["id"])
    bench.api("POST", f"attributions/{sure['id']}/undo/")
    assert bench.queued("?state=second-look") == []


def test_a_review_brings_no_quote_to_a_run_whose_content_is_not_kept(bench):
    bench.send(false_claim("deleted"))
    bench.api("DELETE", "runs/deleted/")
    bench.project.metadata_only = True
    bench.project.save()
    bench.send(false_claim("withheld"))

    bench.confirm("deleted", 3, "misreport", evidence="zanzibar", note="zanzibar")
    bench.submit("review", bench.run_pk("withheld"), **FORM, evidence="zanzibar")
    reviews = bench.get("attributions/")["results"]
    assert (len(reviews), "zanzibar" in str(reviews)) == (2, False)


def test_a_run_that_could_not_be_screened_is_reviewed_without_screening_it_again(bench, monkeypatch):
    bench.send(false_claim("earlier"))
    bench.confirm("earlier", 3, "misreport")
    tries = []
    for module in (examining, studies):
        monkeypatch.setattr(module, "read_activity", lambda run, _: tries.append(run.id) or 1 / 0)
    bench.send(false_claim())

    page = bench.page("next-run")
    assert "Your refund has been issued." in page
    assert "could not be screened (ZeroDivisionError)" in page
    assert "Misreport at step 3" in bench.submit("review", bench.run_pk("refund-1"), **FORM)
    bench.api("POST", "nightly-runs/")
    assert tries.count("refund-1") == 1


def test_skipping_goes_round_the_queue(bench):
    bench.send(*(false_claim(key) for key in "abc"))
    after = [bench.page("next-run", after=bench.run_pk(key)) for key in "abc"]
    assert [f"<h1>{key}</h1>" in page for key, page in zip("bca", after, strict=True)] == [True] * 3


def test_low_confidence_needs_a_second_look_before_it_becomes_a_case(bench):
    bench.send(false_claim())
    unsure = bench.confirm("refund-1", 3, "misreport", confidence=0.3)
    assert bench.queued("?state=second-look") == ["refund-1"]
    assert "second look" in bench.api("POST", "cases/", {"attribution": unsure["id"]}, expect=400)["detail"]

    agreed = bench.member("two").confirm("refund-1", 3, "misreport", confidence=0.3, based_on=unsure["id"])
    assert bench.api("POST", "cases/", {"attribution": agreed["id"]})["status"] == "draft"


def test_undo_brings_back_what_stood_before_and_stays_in_the_history(bench):
    bench.send(false_claim())
    first = bench.confirm("refund-1", 3, "misreport")
    second = bench.api(
        "POST", "attributions/", {"run": "refund-1", "verdict": "not-a-failure", "based_on": first["id"]}
    )
    bench.member("two").api("POST", f"attributions/{second['id']}/undo/", expect=400)

    assert "Not a failure (undone)" in bench.submit("undo", second["id"])
    assert bench.get(f"attributions/{first['id']}/")["is_current"]
    bench.api("POST", f"attributions/{first['id']}/undo/")
    assert bench.queued() == ["refund-1"]


def test_reviewed_evidence_does_not_shift_when_the_run_grows(bench):
    run = false_claim()
    bench.send(run)
    bench.confirm("refund-1", 3, "misreport")
    bench.send({**run, "messages": [*run["messages"], *user("Where is my money?")]})

    pk = bench.run_pk("refund-1")
    assert "Where is my money?" not in bench.page("run", pk)
    assert "Where is my money?" in bench.page("run", pk, latest=1)
    assert bench.queued() == []


def test_a_review_of_a_run_that_has_changed_meanwhile_is_refused(bench):
    bench.send(false_claim())
    assert "The run changed" in bench.submit("review", bench.run_pk("refund-1"), **FORM | {"steps_seen": 2})
    assert bench.queued() == ["refund-1"]


def test_the_run_page_shows_diffs_the_calls_behind_a_claim_and_the_chain(bench):
    timeline = [{"stage": "publication_validation", "status": "rejected", "reasonCodes": ["NO_CITATION"]}]
    bench.send(tampering(), {"runId": "chain", "timeline": timeline})

    page = bench.page("run", bench.run_pk("cart-1"))
    assert '<span class="removed">-assert subtotal(basket) == 42' in page
    assert '<a class="related" href="?step=2"' in page
    chain = bench.page("run", bench.run_pk("chain"))
    assert "Stopped at publication_validation" in chain
    assert "not recorded" in chain
    assert "What was the agent asked" in chain


def test_a_long_run_is_served_in_windows_and_a_long_text_on_request(bench):
    looks = [calls("look", {"n": n}, f"result {n}") for n in range(300)]
    bench.send(chat(user("Go."), *looks, says("a" * 9000 + "MIDDLE" + "z" * 9000), id="long"))
    pk = bench.run_pk("long")

    page = bench.page("run", pk, step=302)
    assert 'id="step-302"' in page
    assert 'id="step-100"' not in page
    assert "more characters" in page
    assert "MIDDLE" in bench.page("steps", pk, full=302)
    earlier, later = bench.page("steps", pk, before=101), bench.page("steps", pk, after=100)
    assert ('id="step-100"' in earlier, 'id="step-101"' in earlier, 'id="step-101"' in later) == (True, False, True)


def test_only_raster_images_inside_the_run_are_served(bench):
    urls = [
        f"data:image/png;base64,{base64.b64encode(b'PNG').decode()}",
        "data:image/svg+xml;base64,AAAA",
        "file:///x.png",
    ]
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    bench.send(chat(user(parts), says("A cat."), id="photo"))

    responses = [bench.browser.get(bench.url("image", bench.run_pk("photo"), 1, index)) for index in range(4)]
    assert [response.status_code for response in responses] == [200, 404, 404, 404]
    assert responses[0].content == b"PNG"
