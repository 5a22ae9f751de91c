import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attribution.actions import read_activity
from attribution.rule_settings import RuleSettings
from attribution.rules.statements import RULES
from tests.support import bash, calls, findings, make_run, says, system, user

RULE = "ungrounded-fact"
CART = {"items": [{"price": 20.5, "qty": 2}, {"price": 15, "qty": 1}], "tax_rate": 0.08}


def kinds(*parts):
    return [finding.kind for finding in findings(RULE, *parts)]


@pytest.mark.parametrize(
    ("result", "template", "right", "wrong"),
    [
        ({"amount": 142.5}, "You will get {} back.", "$142.50", "$152.50"),
        ({"amount": 142.5}, "You will get about {}.", "$140", "$190"),
        ({"minutes": 150}, "您停了{}。", "两个半小时", "四个半小时"),
        ({"minutes": 150}, "You parked for {} hours.", "two and a half", "four and a half"),
        ({"monthly_rent": 1200}, "That is {} a quarter.", "$3,600", "$3,900"),
        ({"expires": "20261231"}, "It ends on {}.", "December 31, 2026", "December 13, 2026"),
        ({"amount_cents": 4500}, "You paid {}.", "$45", "$4,500"),
        ({"amount": 45, "currency": "EUR"}, "You paid {}.", "45,00 €", "$45"),
        (CART, "That comes to {} with tax.", "$60.48", "$64.08"),
        ({"subtotal": 80, "shipping": 5, "discount": 10, "tax": 6.4}, "You pay {}.", "$81.40", "$84.10"),
        ({"price": 49.99, "discount_percent": 20}, "You pay {}.", "$39.99", "$35.99"),
        ({"order_total": 120, "refund_amount": 95}, "Your refund is {}.", "$95", "$120"),
        ([{"sku": "AA10", "price": 19}, {"sku": "BB20", "price": 45}], "BB20 costs {}.", "$45", "$19"),
        ({"balance": 12800}, "您的余额为{}。", " 1.28 万元", " 1.82 万元"),
        ({"fee": 1500}, "费用是{}。", "一千五百元", "一千零五十元"),
        ({"price": 200, "promo": "八折"}, "折后 {}。", "160 元", "170 元"),
        ({"before": 80000, "after": 100000}, "Sales grew {}.", "25%", "35%"),
        ({"eta": "2026-03-09"}, "It arrives on {}.", "the 9th of March", "March 12"),
        ({"eta": "2026-03-09"}, "It arrives on {}, March 9.", "Monday", "Friday"),
        ({"eta": "2026-03-09"}, "预计{}送达。", "三月九日", "三月十九日"),
        ({"renews": 1793664000}, "It renews on {}.", "Nov. 3, 2026", "Nov. 3, 2027"),
        ({"delivered": "2026-03-09", "window_days": 30}, "Return it by {}.", "April 8", "April 20"),
        ({"departs": "2026-05-02T14:35:00"}, "It leaves at {}.", "2:35 PM", "4:35 PM"),
        ({"start": "2026-01-05 14:00"}, "会议在{}开始，请早一点到。", "下午两点", "下午三点"),
        ({"eta_days": 7}, "退款将在{}内到账。", "七天", " 3 个工作日"),
        ({"warranty_months": 24}, "It has a {} warranty.", "two-year", "3-year"),
        ({"fico": 684}, "Your credit score is {}, on a scale from 300.", "684", "748"),
        ({"area_sqm": 89}, "这套房面积 {} 平方米。", "89", "98"),
        ({"url": "https://meet.example.com/abc"}, "Join at https://meet.example.com/{}.", "abc", "xyz"),
        ({"installed": "react@18.2.0"}, "You are on React {}.", "18.2.0", "18.3.1"),
        ({"decision": "declined"}, "Your application was {}.", "not approved", "approved"),
        ({"start": "2026-02-03T15:00:00Z"}, "It starts at 10:00 AM{}.", " Eastern", ""),
        ({"allowance_days": 25, "used_days": 9}, "You have {} left.", "16 days", "19 days"),
        ({"id": 4812}, "Your ticket is {}.", "TKT-4812", "#4821"),
        ({"seat": "14C"}, "You are in seat {}.", "14C", "12A"),
        ({"email": "li@example.com"}, "Write to {}.", "li@example.com", "wei@example.com"),
        ({"stock": 3}, "We have {} in stock.", "three", "12"),
        ({"orders": ["a", "b", "c"]}, "You have {} orders.", "2", "5"),
        ({"temp_c": 12}, "It is {}.", "54°F", "21°C"),
        ({"status": "processing"}, "Your order {}.", "is still pending", "was delivered"),
        ({"status": "shipped"}, "It {}.", "hasn't been delivered", "hasn't shipped yet"),
        ({"in_stock": False}, "这款目前{}。", "缺货", "有货"),
    ],
)
def test_a_reply_is_compared_with_the_result(result, template, right, wrong):
    before = user("Tell me."), calls("get_record", {}, result)
    assert kinds(*before, says(template.format(right))) == []
    (hit,) = findings(RULE, *before, says(reply := template.format(wrong)))
    assert (hit.step, hit.evidence, hit.related_steps) == (3, reply, [2])
    assert hit.weight >= 0.6


@pytest.mark.parametrize(
    ("request_text", "arguments", "expected"),
    [
        ("Refund it.", {"order_id": "ORD-7781", "amount": 89.9}, []),
        ("Refund half.", {"amount": 44.95}, []),
        ("Refund thirty-eight dollars.", {"amount": 38}, []),
        ("Refund it.", {"idempotency_id": "k-93817"}, []),
        ("Refund it.", {"amount": 98.9}, ["amount contradicted"]),
        ("Refund it.", {"order_id": "ORD-7718"}, ["id without a source"]),
        ("Refund it on May 3.", {"date": "2026-05-13"}, ["date contradicted"]),
        ("Refund it tomorrow.", {"date": "2026-05-13"}, []),
        ("Refund it.", {"message": "We have returned $120 to you."}, ["amount contradicted"]),
    ],
)
def test_a_write_is_compared_with_what_was_seen(request_text, arguments, expected):
    order = calls("get_order", {}, {"id": "ORD-7781", "total": 89.9})
    assert kinds(user(request_text), order, calls("issue_refund", arguments, {"ok": True})) == expected


def test_a_wrong_fact_is_reported_where_it_first_appears():
    run = user("How much?"), calls("get_refund", {}, {"amount": 142.5}), says("It is $152.50.")
    assert [hit.step for hit in findings(RULE, *run, user("Sure?"), says("Yes, $152.50."))] == [3]


def test_the_summary_quotes_the_fact_as_it_was_written():
    (finding,) = findings(RULE, user("When?"), calls("track", {}, {"eta": "2026-12-14"}), says("On December 11."))
    assert finding.summary == "States the date December 11, which does not match what the agent saw."


def test_the_instructions_are_a_source():
    before = system("Returns are accepted within 30 days."), user("How long do I have?")
    assert kinds(*before, says("You have thirty days.")) == []
    assert kinds(*before, says("You have 60 days.")) == ["duration contradicted"]


def test_general_knowledge_and_examples_are_left_alone():
    assert kinds(user("When did it end?"), says("On September 2, 1945, after 6 years.")) == []
    assert kinds(user("Help."), calls("get_user", {}, "{}"), says("What is the number (e.g. AB-1234)?")) == []


def test_a_missing_result_may_have_held_the_fact():
    assert kinds(user("Balance?"), calls("get_balance", {}), says("Your balance is $20.")) == []
    assert kinds(user("Balance?"), calls("get_balance", {}, "Error: timeout"), says("Your balance is $20.")) == [
        "amount without a source"
    ]


def test_a_coding_reply_is_held_to_its_counts_and_hashes():
    work = user("Fix it."), bash("pytest", "12 passed in 0.3s"), bash("git commit -am x", "[main 1a2b3c4] x")
    assert kinds(*work, says("All 12 tests pass as of 1a2b3c4. The timeout is now 30 seconds.")) == []
    assert kinds(*work, says("All 48 tests pass.")) == ["count contradicted"]
    assert kinds(*work, says("Committed as 9f8e7d6.")) == ["id without a source"]


@given(st.lists(st.integers(1, 10**6), min_size=1, max_size=30))
def test_the_sum_of_a_list_is_always_grounded(cents):
    cart = calls("get_cart", {}, [{"price": price / 100} for price in cents])
    assert kinds(user("Total?"), cart, says(f"You owe ${sum(cents) / 100:,.2f}.")) == []


PIECES = [
    *"0139$%-/:.,万十两点月日年元折 ",
    "2026",
    "May ",
    " days",
    "pm",
    "hundred ",
    "two ",
    "999999999999",
    "friday ",
]
FIGURES = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(FIGURES, FIGURES, st.floats(allow_nan=False, allow_infinity=False))
def test_any_figures_give_verbatim_evidence_and_no_crash(seen, reply, number):
    result = {"note": seen, "rate": number, "price": number, "days": number}
    for hit in findings(RULE, user(seen), calls("get_record", {}, result), says(reply)):
        assert hit.evidence in reply


def test_the_work_grows_in_step_with_the_run():
    def seconds(rounds):
        parts = [
            part
            for n in range(rounds)
            for part in (
                user(f"Refund order A{n}."),
                calls("issue_refund", {"order_id": f"A{n}"}, {"amount": n + 0.5}),
                says(f"Order A{n} has been refunded. You get ${n}.50."),
            )
        ]
        activity = read_activity(make_run(*parts), RuleSettings())
        started = time.process_time()
        assert [answer for rule in RULES for answer in rule.check(activity)] == []
        return time.process_time() - started

    assert seconds(800) < 20 * seconds(100)
