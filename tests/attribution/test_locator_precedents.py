import time

from attribution.actions import read_activity
from attribution.findings import apply_rules
from attribution.locator import describe, rerank, suggest
from attribution.rule_settings import RuleSettings
from tests.support import bash, calls, make_run, says, user


def examined(*parts):
    activity = read_activity(make_run(*parts), RuleSettings())
    return activity, apply_rules(activity)[0]


def moving_house(order, request="I have moved, so please send order {} to my new address."):
    """The first error, at step 2, is to read the wrong policy. Nothing in the run itself shows that."""
    return examined(
        user(request.format(order)),
        calls("get_policy", {"topic": "returns"}, "Returns are free."),
        calls("update_address", {"order_id": order}, {"ok": True}),
        says("Is there anything else?"),
    )


def test_a_confirmed_step_comes_first_when_the_failure_recurs():
    precedent = (7, describe(*moving_house("4711"), 2), "process")
    recurrence = moving_house("9902", "We moved. Could you please send order {} to our new address?")
    assert suggest(*recurrence)[0].step == 3
    suggestions, informed_by = rerank(*recurrence, [precedent])
    assert (suggestions[0].step, suggestions[0].category) == (2, "process")
    assert [(step, one.id) for step in informed_by for one in informed_by[step]] == [(2, 7)]
    assert 0.5 < informed_by[2][0].similarity < 1


def test_a_recurrence_is_recognised_in_chinese():
    earlier, later = (moving_house(order, "我搬家了，请把订单 {} 寄到新地址。") for order in ("4711", "9902"))
    assert rerank(*later, [(1, describe(*earlier, 2), "process")]).suggestions[0].step == 2


def test_the_category_follows_the_majority_of_the_nearest():
    features = describe(*moving_house("4711"), 3)
    precedents = [(1, features, "tool-call"), (2, features, "process"), (3, features, "process")]
    assert rerank(*moving_house("9902"), precedents).suggestions[0].category == "process"


def test_unrelated_precedents_change_nothing():
    other_tool = describe(*examined(user("Fix the build."), bash("make", "Error 2")), 2)
    other_task = describe(
        *examined(user("Which warranty covers garden furniture?"), calls("get_policy", {"topic": "warranty"}, "None.")),
        2,
    )
    precedents = [(1, other_tool, "process"), (2, other_task, "process"), (3, [], "process"), (4, ["old"], "process")]
    run = moving_house("4711")
    assert rerank(*run, precedents * 50) == (suggest(*run), {})


def test_features_hold_no_content():
    run = examined(
        user("Ada Lovelace here, ada@example.com. Refund order 4711."),
        calls("refund_order", {"order_id": "4711", "amount": 64.5}, "Error: card 4242 of Ada Lovelace was declined"),
        says("I have refunded $64.50 to Ada Lovelace for order 4711."),
    )
    for step in (2, 3):
        features = describe(*run, step)
        stored = " ".join(features).lower()
        assert 0 < len(stored) < 1000
        assert not [
            secret for secret in ("lovelace", "example", "4711", "4242", "64.5", "declined") if secret in stored
        ]


def test_a_step_of_the_user_or_outside_the_run_has_no_features():
    assert describe(*moving_house("4711"), 1) == describe(*moving_house("4711"), 99) == []


def test_two_thousand_precedents_for_one_tool_are_quick():
    run = examined(user("Check every order."), *(calls("get_order", {"id": n}, {"ok": True}) for n in range(500)))
    precedents = [(1, describe(*run, 2), "process")] * 2000
    start = time.process_time()
    assert rerank(*run, precedents).informed_by
    assert time.process_time() - start < 1
