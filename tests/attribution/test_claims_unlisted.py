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
