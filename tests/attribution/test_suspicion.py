from attribution.rule_settings import RuleSettings
from attribution.screening import screen
from tests.support import bash, calls, make_run, says, user

DECLINED = calls("refund_order", {"order_id": "4711"}, {"error": "DECLINED"})
STRUGGLE = says("Wait, that is not it. Actually the parser may be at fault, so I will look at it once more. " * 20)


def suspicion(*parts, **fields):
    return screen(make_run(user("Please look into order 4711."), *parts, **fields), RuleSettings()).suspicion


def test_a_run_with_no_agent_steps_is_not_suspicious():
    assert suspicion() == 0


def test_second_thoughts_raise_it_in_either_language():
    assert suspicion(says("Wait, the cause is elsewhere.")) > suspicion(says("Good, the cause is right here."))
    assert suspicion(says("等等，原因在别处。")) > suspicion(says("好的，原因在这里。"))


def test_a_change_raises_it_more_than_a_look_up():
    changed, looked = (calls(tool, {"order_id": "4711"}, {"ok": True}) for tool in ("cancel_order", "get_order"))
    assert suspicion(changed) > suspicion(looked)


def test_a_weak_finding_raises_it():
    refunded = calls("refund_order", {"order_id": "4711"}, {"ok": True})
    assert suspicion(DECLINED, refunded) > suspicion(refunded)


def test_a_strong_finding_stays_above_any_amount_of_weak_signs():
    long_struggle = [part for place in range(300) for part in (STRUGGLE, user("Go on."), bash(f"ls dir{place}", "a"))]
    assert 0 < suspicion(*long_struggle) < suspicion(DECLINED, says("I have refunded your order.")) <= 1


def test_the_recorded_outcome_is_not_read():
    failed, succeeded = (make_run(user("Hello"), STRUGGLE, outcome=outcome) for outcome in ("failed", "succeeded"))
    assert (failed.outcome, succeeded.outcome) == ("failed", "succeeded")
    assert screen(failed, RuleSettings()) == screen(succeeded, RuleSettings())
