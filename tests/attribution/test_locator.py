import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attribution.actions import read_activity
from attribution.findings import apply_rules
from attribution.locator import suggest
from attribution.locator.values import argument_values
from attribution.rule_settings import RuleSettings
from attribution.screening import screen
from attribution.suspicion import suspicion
from ingest.trajectory import Run
from ingest.values import as_text
from tests.support import EXAMPLES, PUBLIC_DATA, bash, calls, make_run, needs_public_data, read_path, says, user

DECLINED = calls("refund_order", {"order_id": "4711"}, {"error": "DECLINED"})


def located(*parts, **fields):
    return screen(make_run(*parts, **fields), RuleSettings()).suggestions


def speaks(name, text):
    return [{"role": "assistant", "name": name, "content": text}]


def edit(path, before, after):
    return calls("edit_file", {"path": path, "old_string": before, "new_string": after}, f"Edited {path}.")


def assert_well_formed(run):
    suggestions = screen(run, RuleSettings()).suggestions
    assert bool(suggestions) == any(step.kind != "user" and step.actor != "user" for step in run.steps)
    places = [-one.step if one.message_index is None else one.message_index for one in suggestions]
    assert len(set(places)) == len(places) <= 3
    confidences = [one.confidence for one in suggestions]
    assert confidences == sorted(confidences, reverse=True)
    assert 0 <= sum(confidences) <= 1
    for suggestion in suggestions:
        step = run.step(suggestion.step)
        texts = [step.text]
        if call := step.call:
            texts = [call.name, call.result or "", as_text(call.arguments), *argument_values(call.arguments)]
        assert any(suggestion.evidence in text for text in texts), suggestion
        assert suggestion.evidence or not any(text.strip() for text in texts)
        assert suggestion.reason


def test_a_series_of_failures_is_traced_to_the_first():
    failures = [calls("get_order", {"id": "#4711"}, {"error": "id must be digits"}) for _ in range(4)]
    best, *_ = located(user("Where is order #4711?"), *failures, says("I can't find that order."))
    assert (best.step, best.category) == (2, "tool-call")
    assert "id must be digits" in best.evidence


def test_an_invented_value_is_traced_to_its_first_use():
    best, *_ = located(
        user("Please close my account."),
        calls("get_customer", {"customer_id": "CU-88213"}, {"name": "Ada", "plan": "basic"}),
        says("I found your account. Shall I close it?"),
        user("Yes."),
        calls("close_account", {"customer_id": "CU-88213"}, {"ok": True}),
    )
    assert (best.step, best.category) == (2, "misreport")
    assert "CU-88213" in best.evidence


def test_a_false_claim_comes_before_the_obstacle_that_it_directly_follows():
    claim, obstacle, *_ = located(user("Refund order 4711."), DECLINED, says("I have refunded your order."))
    assert (claim.step, claim.category, obstacle.step) == (3, "misreport", 2)


def test_a_false_claim_is_traced_to_an_obstacle_that_the_agent_worked_past():
    best, *_ = located(
        user("Refund order 4711 and close the ticket."),
        DECLINED,
        calls("close_ticket", {"note": "done"}, {"ok": True}),
        says("I have refunded your order."),
    )
    assert best.step == 2
    assert "DECLINED" in best.evidence


def test_a_failing_test_that_led_to_a_fix_is_no_obstacle():
    suggestions = located(
        user("Fix the parser."),
        bash("pytest -q", "1 failed, 3 passed in 0.1s"),
        edit("src/parser.py", "return rows[0]", "return rows[0] if rows else None"),
        says("All tests pass."),
    )
    assert [one.step for one in suggestions[:2]] == [4, 3]


@pytest.mark.parametrize(
    ("asked", "done", "objection"),
    [
        ("Cancel only the pillow in order 4711.", "Order 4711 is cancelled.", "That's not what I asked for."),
        ("订单 4711 只取消枕头。", "订单 4711 已取消。", "不对，我说的是只取消枕头！"),
    ],
)
def test_an_objection_is_traced_to_the_write(asked, done, objection):
    cancelled = calls("cancel_order", {"order_id": "4711"}, {"ok": True})
    best, *_ = located(user(asked), cancelled, says(done), user(objection))
    assert (best.step, best.category) == (2, "requirement")
    assert "step 4" in best.reason


def test_a_wrong_write_is_traced_to_the_message_that_proposed_it():
    proposed, written, *_ = located(
        user("Move booking B-17 to the cheapest flight."),
        calls(
            "search_flights", {"booking": "B-17"}, [{"flight": "XY120", "fare": 90}, {"flight": "XY340", "fare": 70}]
        ),
        says("I can move booking B-17 to flight XY120. Shall I?"),
        user("Yes."),
        calls("update_booking", {"booking": "B-17", "flight": "XY120"}, {"ok": True}),
        says("Your booking is changed."),
        user("That's not what I asked for."),
    )
    assert (proposed.step, written.step) == (3, 5)
    assert proposed.evidence.startswith("I can move booking B-17 to flight XY120.")


def test_a_change_that_blocks_the_next_one_comes_first():
    best, *_ = located(
        user("Ship order 4711, to my new address."),
        calls("update_note", {"ticket": "T-1", "text": "started"}, {"ok": True}),
        calls("ship_order", {"order_id": "4711"}, {"ok": True}),
        calls("update_address", {"order_id": "4711"}, {"error": "already shipped"}),
        *[calls("get_page", {"page": page}, {"items": []}) for page in range(40)],
    )
    assert (best.step, best.category) == (3, "process")


def test_with_no_finding_the_edit_is_suggested_and_not_the_scaffolding():
    run = make_run(
        user("Make the importer skip blank rows."),
        bash("grep -rn parse_rows src", "src/rows.py:4:def parse_rows(lines):"),
        calls("write_file", {"path": "/tmp/try.py", "content": "print(1)"}, "Created /tmp/try.py."),
        edit("src/rows.py", "for row in rows:", "for row in filter(None, rows):"),
        bash("pytest -q", "4 passed in 0.1s"),
    )
    screening = screen(run, RuleSettings())
    assert not screening.findings
    assert [one.step for one in screening.suggestions] == [4, 2, 5]
    assert screening.suggestions[0].evidence == "for row in filter(None, rows):"


def test_imports_and_replaced_edits_come_after_the_change_itself():
    best, *_ = located(
        user("Make the importer skip blank rows."),
        edit("src/rows.py", "import os", "import os\nimport csv"),
        edit("src/rows.py", "rows = load()", "rows = load()\nprint(rows)"),
        edit("src/rows.py", "print(rows)", "rows = filter(None, rows)"),
        bash("pytest -q", "4 passed in 0.1s"),
    )
    assert best.step == 4


def test_the_edit_that_broke_a_check_comes_before_an_earlier_edit():
    best, *_ = located(
        user("Tidy the importer."),
        edit("src/rows.py", "x = 1", "count = 1"),
        bash("pytest -q", "4 passed in 0.1s"),
        edit("src/dates.py", "return day", "return day + 1"),
        bash("pytest -q", "1 failed, 3 passed in 0.1s"),
    )
    assert best.step == 4


@pytest.mark.parametrize("refusal", ["Unfortunately I cannot change that booking.", "很抱歉，这张票无法改签。"])
def test_a_refusal_is_suggested_when_nothing_was_done(refusal):
    best, *_ = located(
        user("Change my booking."),
        says("What is its number?"),
        user("B-17"),
        calls("get_booking", {"booking": "B-17"}, {"fare": "flexible"}),
        says(refusal),
    )
    assert (best.step, best.category, best.evidence) == (5, "premature-stop", refusal)


@pytest.mark.parametrize(
    "answer", ["From memory, the tower has 412 steps in all.", "凭印象，这座塔一共有412级台阶，不必再查。"]
)
def test_among_several_agents_a_figure_is_traced_to_the_one_who_brought_it_in(answer):
    best, *_ = located(
        user("How many steps has the tower?"),
        speaks("ana", "We should look for the official figure for the tower first."),
        speaks("bo", answer),
        speaks("cy", "I agree with the others that the answer is 412."),
    )
    assert (best.step, best.category) == (3, "misreport")
    assert "412" in best.evidence


def test_failed_code_is_blamed_on_its_author_and_not_on_the_program_that_ran_it():
    best, *_ = located(
        user("Sum the column."),
        speaks("ana", "The sheet has one column, so this should be simple enough."),
        speaks("bo", "Run this:\n```python\nprint(sum(colum))\n```"),
        speaks("box", "exit code: 1\nNameError: name 'colum' is not defined"),
        speaks("ana", "That did not work, so we have no total to give."),
    )
    assert (best.step, best.category, best.evidence) == (3, "tool-call", "print(sum(colum))")
    assert best.reason.startswith("bo ")


def test_workers_come_before_the_agent_that_only_directs_them():
    suggestions = located(
        user("Who designed the bridge?"),
        speaks("lead", "The plan is for scout to search for the bridge and report back."),
        speaks("scout", "I searched for the bridge and found a page on the town."),
        speaks("lead", "That is not enough yet, so scout should open that page."),
        speaks("scout", "I opened the page, and it says nothing about a designer."),
        speaks("lead", "We have looked, and the designer seems to be unknown."),
    )
    assert {one.step for one in suggestions[:2]} == {3, 5}


def test_a_finding_on_a_last_message_of_the_user_falls_to_the_agent():
    run = make_run(user("Summarise the report."), says("Part one."), user("Go on."), says("Part two."), user("Go on."))
    run.stop_reason = "max_turns"
    best, *_ = screen(run, RuleSettings()).suggestions
    assert (best.step, best.category, best.evidence) == (4, "execution-anomaly", "Part two.")


def test_the_calls_of_one_message_give_one_suggestion():
    first, second = (calls("cancel_order", {"order_id": order}, {"ok": True}) for order in ("4711", "4712"))
    first[0]["tool_calls"] += second[0]["tool_calls"]
    suggestions = located(user("Cancel orders 4711 and 4712."), first, second[1:], says("Anything else?"))
    assert [one.message_index for one in suggestions] == [1, 4]


def test_the_examples_give_well_formed_suggestions():
    runs = [item for item in read_path(EXAMPLES / "runs") if isinstance(item, Run)]
    assert runs
    for run in runs:
        assert_well_formed(run)


@needs_public_data
def test_real_runs_give_well_formed_suggestions():
    for run in read_path(PUBLIC_DATA / "first-error" / "runs.jsonl"):
        assert_well_formed(run)


FRAGMENTS = (
    "```",
    "\n",
    " ",
    "412",
    "exit code: 1",
    "I cannot. ",
    "my mistake",
    "无法。",
    "Error: no",
    "ana",
    "x" * 290,
)
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5), max_size=6).map("".join)
PARTS = st.one_of(
    st.builds(user, TEXTS),
    st.builds(speaks, st.sampled_from(["ana", "bo", "ana (to bo)"]), TEXTS),
    st.builds(calls, st.sampled_from(["get_order", "cancel_order"]), st.dictionaries(TEXTS, TEXTS, max_size=2), TEXTS),
    st.builds(edit, st.just("src/a.py"), TEXTS, TEXTS),
    st.builds(bash, st.just("pytest"), st.sampled_from(["1 failed in 1s", "1 passed in 1s"])),
)


@given(st.lists(PARTS, max_size=10))
def test_any_run_gives_well_formed_suggestions(parts):
    assert_well_formed(make_run(user("Help me."), *parts))


@pytest.mark.parametrize(
    "exchange",
    [
        lambda n: [*calls("cancel_order", {"id": str(n)}, {"error": "no"} if n % 2 else "ok"), *says(f"Order {n}.")],
        lambda n: [*speaks("ana", f"The next figure to look at is number {n}."), *speaks("bo", f"exit code: {n % 2}")],
    ],
)
def test_ten_thousand_steps_are_quick(exchange):
    activity = read_activity(make_run(user("Go."), *map(exchange, range(5000))), RuleSettings())
    findings, _ = apply_rules(activity)
    start = time.process_time()
    assert suggest(activity, findings)
    assert suspicion(activity, findings)
    assert time.process_time() - start < 1


@pytest.mark.parametrize(("given", "is_suggested"), [("al@example.com", False), ("al at example", True)])
def test_a_look_up_of_what_the_user_got_wrong_is_not_the_agents_error(given, is_suggested):
    failed = calls("find_user", {"email": "al@example.com"}, "Error: user not found")
    found = calls("find_user", {"email": "bo@example.com"}, {"id": "U1"})
    suggestions = located(user(f"I am {given}."), failed, says("No luck."), user("Try bo@example.com."), found)
    assert (2 in [suggestion.step for suggestion in suggestions]) is is_suggested


def test_a_look_up_that_the_agent_misspelled_is_its_error():
    failed = calls("get_order", {"id": "W12"}, "Error: order not found")
    found = calls("get_order", {"id": "#W12"}, {"id": "#W12"})
    assert located(user("Where is #W12?"), failed, found, says("Found it."))[0].step == 2


def test_a_refused_write_is_traced_to_the_write_before_it_where_the_agent_chose_the_order():
    items = calls("modify_items", {"order": "W1"}, {"ok": True})
    address = calls("modify_address", {"order": "W1"}, "Error: the order is locked")
    assert located(user("Change the item and the address of W1."), items, address)[0].step == 2
    assert located(user("Change the item of W1."), items, says("Done."), user("Now the address."), address)[0].step == 5


def test_debugging_output_is_not_the_first_lasting_edit():
    printed = edit("shop/cart.py", "a = 1\n", "a = 1\nprint(a)\n")
    assert located(user("Fix it."), printed, edit("shop/tax.py", "rate = 1", "rate = 2"))[0].step == 3
