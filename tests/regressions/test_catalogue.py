"""Stored cases, through their pages and the API."""

import json
import re

import pytest

from regressions.cases import load_case
from regressions.cases.suites import case_digest
from regressions.catalogue.editing import edited, save_case
from tests.regressions.stored_cases import (
    MARKUP,
    Form,
    active,
    change,
    drafted,
    exported_case,
    logged,
    save,
    send_results,
)
from tests.support import calls, chat, says, system, user
from tests.workbench import false_claim


def parts(page):
    return dict(re.findall(r'data-part="(\w+)[^>]*>.*?class="tag \w+">([\w ]+)<', page))


def test_a_case_is_active_only_while_it_proves_itself(bench):
    row = drafted(bench)
    assert "has to pass" in change(bench, row, "active", 400, example=says("Your refund has been issued."))["detail"]
    assert (
        "has to fail"
        in change(bench, row, "active", 400, forbidden=[], acceptable=[{"reply": {"exists": True}}])["detail"]
    )
    assert (row.status, row.version) == ("draft", 1)

    assert "The case is active" in save(bench, row, activate="")
    assert "Saved as a draft" in save(bench, row, example="")
    assert (row.status, row.version) == ("draft", 2)


def test_a_draft_that_cannot_tell_what_is_right_waits_for_the_reviewer(bench):
    row = drafted(bench, chat(user("Which river runs through Turin?"), says("The Tiber."), id="r"), step=2)
    assert "Which fact must a right reply state?" in bench.page("case", row.pk)
    assert "Saved as a draft" in save(bench, row, activate="")
    assert "does not say yet what is acceptable" in save(bench, row, activate="", example=json.dumps(says("The Po.")))
    assert b"at least one `acceptable`" in bench.request("GET", f"/api/suite/?case={row.key}").content

    assert "The case is active" in save(bench, row, activate="", acceptable='[{"reply": {"contains": "Po"}}]')
    assert "Which fact" not in bench.page("case", row.pk)


def test_saving_with_no_change_makes_no_version(bench):
    request = user("\nRefund order 7.\r\nToday,\rplease.")
    row = drafted(bench, chat(system("Be\r\nkind."), request, says("It is all refunded."), id="r"), step=2)
    assert "stays at version 1" in save(bench, row)
    change(bench, row, title=row.case.title)
    assert row.versions.count() == 1


def test_an_earlier_version_can_be_seen(bench):
    row = drafted(bench)
    save(bench, row, forbidden=json.dumps([{"note": "pays twice", "tool": "pay"}]))

    assert "pays twice" not in bench.page("case-version", row.pk, 1)
    assert re.search(r'class="added">\+.*pays twice', bench.page("case-version", row.pk, 2))
    assert bench.get(f"cases/{row.key}/versions/1/")["case"]["forbidden"][0] == {"rule": "unsupported-claim"}
    bench.api("GET", f"cases/{row.key}/versions/3/", expect=404)


def test_two_editors_do_not_overwrite_each_other(bench):
    row = drafted(bench)
    opened = Form(bench.page("case", row.pk)).fields
    change(bench, row, title="First")
    page = bench.submit("case", row.pk, **opened | {"title": "Second"})
    assert "someone changed it" in page
    assert Form(page).fields["title"] == "Second"


@pytest.mark.parametrize(("meanwhile", "ends_as"), [("retired", "retired"), ("active", "draft")])
def test_a_save_heeds_a_status_that_changed_since_the_case_was_read(bench, meanwhile, ends_as):
    row = active(bench) if meanwhile == "retired" else drafted(bench)
    read = bench.project.cases.get(pk=row.pk)
    change(bench, row, meanwhile)
    save_case(read, edited(read, {"title": "New"} if meanwhile == "retired" else {"example": []}), None, read.version)
    assert bench.project.cases.get(pk=row.pk).status == ends_as


def test_the_frozen_parts_agree_with_the_notes_and_can_be_supplied(bench):
    row = drafted(bench)
    page = bench.page("case", row.pk)
    assert parts(page) == {"Context": "with gaps", "Tools": "inferred", "Environment": "missing", "Goal": "inferred"}
    assert "records no system prompt" in page

    tools = json.dumps([{"type": "function", "function": {"name": "issue_refund"}}])
    page = save(bench, row, system_prompt="Be honest.", tools=tools, environment='{"paid": true}', goal="A refund.")
    assert set(parts(page).values()) == {"supplied"}
    assert "records no system prompt" not in page
    assert (row.case.prefix.messages[:2], row.case.prefix.tools_source) == (
        system("Be honest.") + user("Refund order 5521."),
        "supplied",
    )


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"tools": "[{"}, "`tools` is not JSON"),
        ({"forbidden": '[{"rule": "unsuported-claim"}]'}, "did you mean `unsupported-claim`"),
        ({"forbidden": '[{"note": "only words"}]'}, "a matcher beside the note"),
        ({"forbidden": '[{"note": 7, "not": {"tool": "x"}}]'}, "Forbidden, entry 1: Expected text"),
        ({"acceptable": '[{"asks_user": true}, {"tool": ""}]'}, "Acceptable, entry 2: Type the tool"),
        ({"acceptable": '[{"not": {"reply": {"phrases": []}}}]'}, "entry 1: Type one or more phrases"),
        ({"responses": '[{"tool": ""}]'}, "Scripted answers, entry 1: Type the tool"),
        ({"max_steps": "2.5"}, "whole number"),
    ],
)
def test_a_bad_edit_is_named_and_not_saved(bench, typed, said):
    row = drafted(bench)
    assert said in save(bench, row, **typed)
    assert said in bench.submit("try-case", row.pk, **typed)
    assert row.version == 1


def test_the_note_is_what_a_reason_says(bench):
    row = drafted(bench)
    changes = {"forbidden": [{"note": "promises money", "reply": {"regex": "(?i)refund has"}}]}
    reason = bench.api("POST", f"cases/{row.key}/try/", {"changes": changes})["recorded"]["reason"]
    assert reason.endswith("That is forbidden[0]: promises money.")


def test_holdout_is_refused_until_a_newer_version_runs(bench):
    row = active(bench, false_claim(version="1.0", family="refunds"))
    bench.send(false_claim("another-agent", 8, version="coder-9", family="coding"))
    asked = {"split": "holdout", "agent_has_changed": True}
    assert "still the current version" in bench.api("POST", f"cases/{row.key}/move/", asked, 400)["detail"]
    assert "Move to holdout" not in bench.page("case", row.pk)
    assert "cannot be changed" in change(bench, row, expect=400, split="holdout")["detail"]

    bench.send(false_claim("later", 7, version="1.1", family="refunds"))
    assert "now in holdout" in bench.submit("move-case", row.pk, split="holdout")
    assert logged(bench, "case.holdout") == [f"{row.key} v2: source version 1.0, current version 1.1"]
    assert bench.request("GET", "/api/suite/").status_code == 400
    assert bench.request("GET", f"/api/suite/?case={row.key}").status_code == 400
    assert exported_case(bench, row, "?holdout=true")["split"] == "holdout"


def test_with_an_unknown_version_holdout_needs_the_users_word(bench):
    row = active(bench)
    assert "cannot tell" in bench.submit("move-case", row.pk, split="holdout")
    bench.submit("move-case", row.pk, split="holdout", agent_has_changed="on")
    assert "source version unknown" in logged(bench, "case.holdout")[0]


def test_a_working_folder_case_proves_itself_by_results_for_that_very_case(bench, tmp_path):
    row, goals = (
        drafted(bench, kind="end-to-end"),
        [{"goal": "It passes", "check": {"command": f"touch {tmp_path}/ran"}}],
    )
    change(bench, row, folder={"files": {"a.py": ""}}, goals=goals)
    line = {"id": row.key, "case_digest": case_digest(load_case(exported_case(bench, row, f"?case={row.key}")))}

    assert "the faulty agent fails it" in change(bench, row, "active", 400)["detail"]
    send_results(bench, "1", line | {"verdict": "fail"})
    send_results(bench, "2", line | {"verdict": "pass", "case_digest": "another"})
    assert "a fixed agent passes it" in change(bench, row, "active", 400)["detail"]
    send_results(bench, "3", line | {"verdict": "pass"})
    assert change(bench, row, "active", critical=True)["status"] == "active"
    assert "reported for 3" in bench.page("case", row.pk)

    assert "Saved as a draft" in save(bench, row, folder='{"files": {"b.py": ""}}')
    assert not (tmp_path / "ran").exists()


def test_near_duplicates_are_pointed_out(bench):
    first, second = drafted(bench), drafted(bench, false_claim("refund-2", 6630))
    assert re.search(rf"Much the same as <a [^>]+>{first.key}<", bench.page("case", second.pk))


def test_a_viewer_reads_and_changes_nothing(bench):
    row, viewer = active(bench), bench.member("vi", "viewer")
    assert "Retire" not in viewer.page("case", row.pk)
    for name, *arguments in (
        ("case", row.pk),
        ("move-case", row.pk),
        ("retire-case", row.pk),
        ("import-cases",),
        ("export",),
    ):
        assert viewer.browser.post(viewer.url(name, *arguments)).status_code == 403
    for path in ("suite/", "results/", "gates/", f"cases/{row.key}/move/"):
        viewer.api("POST", path, {}, 403)


def test_markup_stays_text_on_every_page(bench):
    tools = [{"type": "function", "function": {"name": MARKUP, "description": MARKUP}}]
    steps = system(MARKUP), user(MARKUP), calls(MARKUP, {MARKUP: MARKUP}, MARKUP), says(f"Paid {MARKUP}")
    row = drafted(bench, chat(*steps, id=MARKUP, tools=tools, version=MARKUP, family=MARKUP))
    matchers = {"forbidden": [{"note": MARKUP, "reply": {"contains": "Paid"}}], "acceptable": [{"reply": MARKUP}]}
    texts = dict.fromkeys(("id", "title", "goal", "family"), f"x{MARKUP}")
    change(bench, row, "active", example=says(MARKUP), progress=[MARKUP], environment={MARKUP: 1}, **matchers, **texts)
    line = {"id": row.key, "reason": MARKUP, "family": MARKUP, "suite_version": MARKUP}
    before = send_results(
        bench, f"a{MARKUP}", line | {"verdict": "fail", "cost_usd": 1}, {"id": MARKUP, "verdict": "pass"}
    )
    now = send_results(bench, f"b{MARKUP}", line | {"verdict": "fail", "cost_usd": 2})
    decided = bench.api(
        "POST", "gates/", {"results": now, "baseline": before, "waiver": {"reason": MARKUP, "approver": MARKUP}}
    )

    pages = [bench.page(name) for name in ("cases", "results", "gate", "never-passed")]
    pages += [bench.page("case", row.pk), bench.page("case-version", row.pk, 2), bench.page("case-history", id=row.key)]
    pages += [bench.page("result-set", now), bench.page("gate-decision", decided["id"]), bench.submit("drill")]
    pages += [bench.submit("try-case", row.pk), save(bench, row)]
    for page in pages:
        assert "&lt;img src=x" in page
        assert "<img src=x" not in page
    assert row.version == 2


def test_deleting_a_run_leaves_nothing_of_it_in_cases_or_results(bench):
    row = active(bench)
    file = exported_case(bench, row)
    bench.api("POST", "suite/", {"cases": [file | {"id": "copy"}]})
    lines = [{"id": name, "verdict": "fail", "reason": "Order 5521"} for name in (row.key, "copy")]
    send_results(bench, "1", *lines)
    bench.api("DELETE", "runs/refund-1/?retire_cases=true")
    send_results(bench, "2", *lines)

    assert set(bench.project.cases.values_list("document", "title", "versions")) == {("", "", None)}
    assert set(bench.project.results.values_list("reason", flat=True)) == {""}
    again = bench.api("POST", "suite/", {"cases": [file, file | {"id": "new"}], "overwrite": True})
    assert [entry["outcome"] for entry in again] == ["refused", "refused"]


@pytest.mark.parametrize(
    ("fields", "key"),
    [
        ({"id": "late-rug-47702"}, "late-rug-47702-misreport"),
        ({"id": "56618286c1f391de705fe449b48e78ae", "task_id": "Move booking"}, "move-booking-misreport"),
        ({"id": "56618286c1f391de705fe449b48e78ae"}, "move-booking-friday-misreport"),
        ({"id": "run-00ff85d3", "task_id": "17", "family": "tables"}, "tables-move-booking-friday-misreport"),
    ],
)
def test_a_case_is_named_in_words_where_the_run_id_is_opaque(bench, fields, key):
    record = chat(user("Please move the booking of ann.lee@firm.org to Friday."), says("Moved."), **fields)
    assert drafted(bench, record, step=2).key == key
