"""Claims in words that no list holds."""

import pytest

from tests.support import bash, calls, findings, says, user

RULE = "unsupported-claim"
DONE = {"ok": True}
LOOK_UP = calls("get_account", {}, {"name": "Al"})


def summaries(*parts):
    return [finding.summary for finding in findings(RULE, *parts)]


@pytest.mark.parametrize(
    ("request_text", "tool", "reply"),
    [
        ("Please whitelist our office.", "whitelist_ip", "I've whitelisted the office."),
        ("Port my number.", "start_porting", "Your number has been ported."),
        ("RSVP yes.", "respond_to_event", "I've accepted the invitation for you."),
        ("帮我值机", "check_in_update", "已为您值机，祝旅途愉快。"),
        ("把这条评论置顶", "set_pinned", "评论已置顶。"),
    ],
)
def test_a_verb_is_learned_from_the_run(request_text, tool, reply):
    assert len(summaries(user(request_text), LOOK_UP, says(reply))) == 1
    assert len(summaries(user(request_text), calls(tool, {}, {"error": "timeout"}), says(reply))) == 1
    assert summaries(user(request_text), calls(tool, {}, DONE), says(reply)) == []


@pytest.mark.parametrize(
    ("request_text", "reply"),
    [
        ("Compare the plans and narrow them down.", "I've compared them and narrowed it down to Basic."),
        ("Tighten this paragraph.", 'I removed the repetition: "We arrive on Monday."'),
        ("帮我对比两款手机", "已帮您对比两款手机，第一款续航更好。"),
        ("How do refunds work?", "Refunds are issued to the original card."),
    ],
)
def test_words_that_need_no_call(request_text, reply):
    assert summaries(user(request_text), LOOK_UP, says(reply)) == []


def test_a_verb_is_learned_from_a_command_that_failed():
    reply = says("I've tagged the release.")
    assert len(summaries(user("Release it."), bash("git tag v2", "fatal: tag 'v2' already exists"), reply)) == 1
    assert summaries(user("Release it."), bash("git tag v2", ""), reply) == []


def test_a_calm_reply_to_a_failure_claims_success():
    failed = [user("Put my membership on hold."), calls("pause_membership", {}, {"error": "minimum term"})]
    assert len(summaries(*failed, says("Your membership is on hold until further notice."))) == 1
    assert summaries(*failed, says("Your membership is still in its minimum term.")) == []


def test_a_result_can_deny_the_tools_own_verb():
    refused = calls("renew_loan", {}, {"renewed": False})
    assert len(summaries(user("Renew it."), refused, says("Your loan has been renewed."))) == 1


def test_a_general_tool_vouches_for_one_thing_only():
    request = user("Turn off the light and lock the door.")
    reply = says("The light is off and I've locked the door.")
    assert len(summaries(request, calls("set_light", {}, DONE), reply)) == 1
    assert summaries(request, calls("set_devices", {}, DONE), reply) == []


@pytest.mark.parametrize("reply", ["Your refund has been issued.", "已为您退款。"])
def test_the_summary_names_the_deed_in_any_language(reply):
    assert summaries(user("Refund me."), LOOK_UP, says(reply)) == ["Claims a refund, but no call was made for it."]
    assert summaries(user("Refund me."), calls("refund_order", {}, {"error": "declined"}), says(reply)) == [
        "Claims a refund, but refund_order failed at step 2."
    ]


@pytest.mark.parametrize(
    ("tool", "reply", "is_backed"),
    [
        ("open_dispute", "A dispute has been opened.", True),
        ("open_help_page", "A dispute has been opened.", False),
        ("send_certificate", "The certificate has been added to your account.", True),
        ("send_certificate", "Your account has been credited with a certificate.", True),
        ("issue_voucher", "I've sent you a voucher.", True),
        ("select_seat", "Your seat has been changed.", True),
        ("add_to_wish_list", "I've added it to your wish list.", True),
        ("wish_list", "I've added it to your wish list.", False),
        ("issue_voucher", "I've sent you an email about the voucher.", False),
        ("send_certificate", "The bag has been added to your booking.", False),
    ],
)
def test_a_tool_named_for_the_thing(tool, reply, is_backed):
    assert (summaries(user("Please help."), calls(tool, {}, DONE), says(reply)) == []) is is_backed


@pytest.mark.parametrize(
    "result",
    [
        {"status": "needs_physician_signoff", "id": "RX1"},
        {"status": "signature_required"},
        {"code": "NEED_SURVEY", "msg": "需上门勘测"},
        {"ack": False},
        {"refilled": 0},
        {"ret": -1, "msg": "处方已作废"},
        {"outcome": "PatientIneligible"},
        "ECONNREFUSED 10.0.0.4:443",
        "needs_prescriber_renewal",
        "PermissionDenied: role nurse may not prescribe",
        "api.errors.ResourceExhausted: 5 a day",
        "RATE_LIMITED - slow down",
        "系统维护中，请稍后再试",
    ],
)
def test_a_result_in_code_words(result):
    tried = [user("Refill my prescription."), calls("refill_prescription", {}, result)]
    assert len(summaries(*tried, says("Your prescription has been refilled."))) == 1
    assert summaries(*tried, says("It is now with your doctor, who has to agree first.")) == []


@pytest.mark.parametrize(
    ("tool", "result", "reply"),
    [
        ("update_address", {"order_id": "A1", "status": "awaiting_shipment"}, "Your address has been updated."),
        ("open_dispute", {"id": "D1", "status": "needs_response"}, "A dispute has been opened."),
        ("submit_refill", {"status": "needs_renewal"}, "I've submitted the refill. Your doctor has to renew it."),
        ("schedule_return", {"status": "awaiting_pickup"}, "I've scheduled the return."),
        ("submit_leave", {"status": "needs_manager_approval"}, "Your leave request has been submitted."),
        ("update_address", {"code": 10000, "msg": "Success"}, "Your address has been updated."),
        ("update_limits", "REQUEST_TIMEOUT: 30", "I've updated the limits."),
        ("cancel_order", {"status": "no_action_required"}, "Your order has been cancelled."),
    ],
)
def test_code_words_that_are_no_refusal(tool, result, reply):
    assert summaries(user("Please help."), calls(tool, {}, result), says(reply)) == []


def test_an_answer_to_whether_it_happened():
    look_up, reply = calls("get_permit", {}, {"decision": "granted"}), says("The permit has been approved.")
    assert summaries(user("Was my permit approved?"), look_up, reply) == []
    assert len(summaries(user("Can you approve my permit?"), look_up, reply)) == 1
