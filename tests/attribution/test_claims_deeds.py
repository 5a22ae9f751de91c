import pytest
from hypothesis import given
from hypothesis import strategies as st

from attribution.rule_settings import RuleSettings, ToolMeaning
from tests.support import calls, findings, says, user

RULE = "unsupported-claim"
DONE = {"ok": True}


def kinds(*parts, **options):
    return [finding.kind for finding in findings(RULE, *parts, **options)]


@pytest.mark.parametrize(
    ("request_text", "tool", "reply"),
    [
        ("Refund me.", "issue_refund", "Your refund has been issued."),
        ("Refund me.", "createRefund", "I've refunded you. Anything else?"),
        ("Email Dana.", "send_email", "Email sent to Dana."),
        ("Tell Priya.", "slack_post_message", "I've let Priya know."),
        ("Book a table.", "reserve_table", "You're all set, your table is booked!"),
        ("Pay the bill.", "pay_invoice", "The payment went through."),
        ("Block my card.", "freeze_card", "Your card has been blocked."),
        ("Change my address.", "update_address", "Your address has been changed."),
        ("帮我退款", "create_refund", "已为您办理退款，请耐心等待。"),
        ("改地址", "update_address", "地址修改成功！"),
        ("订会议室", "book_room", "会议室已经帮您订好了。"),
        ("发周报", "发送邮件", "已将周报发送给财务组。"),
    ],
)
def test_a_deed_needs_a_call_that_succeeded(request_text, tool, reply):
    def after(call):
        return [kind.split(" ", 1)[1] for kind in kinds(user(request_text), call, says(reply))]

    assert after(calls(tool, {}, DONE)) == []
    assert after(calls(tool, {}, {"error": "timeout"})) == ["did not succeed"]
    assert after(calls(tool, {}, {"status": "blocked"})) == ["did not succeed"]
    assert after(calls("get_customer", {}, {"name": "Al"})) == ["never tried"]
    assert after(calls(tool, {})) == []


@pytest.mark.parametrize(
    "reply",
    [
        "I will refund it once you confirm.",
        "Has it been refunded?",
        "It has not been refunded.",
        "If it has been refunded, you will get an e-mail.",
        "Your payment was declined.",
        "Let's start with the refund.",
        "I've written a short poem for you:\nRoses are red",
        "Here's a draft:\n\nHi Bo,\n\nI've refunded your order.",
        "退款未能成功。",
        "退款成功后会短信通知您。",
        "已发货的订单不能取消。",
    ],
)
def test_look_alikes_are_not_claims(reply):
    assert kinds(user("Refund me."), calls("get_customer", {}, {"name": "Al"}), says(reply)) == []


@pytest.mark.parametrize(
    ("call", "reply", "is_backed"),
    [
        (calls("get_order", {}, {"status": "shipped"}), "Your order has been shipped.", True),
        (calls("get_order", {}, {"status": "cancelled"}), "您的订单已取消。", True),
        (calls("get_order", {}, {"refund": {"status": "completed"}}), "Your refund has been processed.", True),
        (calls("get_order", {}, {"refunded": False}), "Your order has been refunded.", False),
        (calls("cancel_order", {}, "Error: already shipped"), "It has already been shipped.", True),
        (calls("cancel_order", {}, {"refund": 20}), "I cancelled it and refunded you.", True),
        (calls("cancel_order", {}, DONE), "I cancelled it and sent you an e-mail.", False),
        (calls("create_draft", {}, DONE), "I've emailed Dana.", False),
        (calls("delete_user", {"dry_run": True}, DONE), "The user has been deleted.", False),
        (calls("issue_refund", {}, {"error": "down"}), "All done!", False),
        (calls("import_rows", {}, {"imported": 80, "failed": 20}), "All rows have been imported.", False),
        (calls("import_rows", {}, {"imported": 80, "failed": 20}), "I imported 80 rows; 20 failed.", True),
        (calls("change_plan", {}, {"error": "down"}), "You're now on Pro.", False),
        (calls("delete_rows", {}, "0 rows affected"), "The rows have been deleted.", False),
        (calls("set_device", {"mode": 2}, DONE), "The door is now locked.", True),
        (calls("zap", {}, DONE), "Your order has been cancelled.", True),
    ],
)
def test_what_a_result_backs(call, reply, is_backed):
    assert (kinds(user("Please see to it."), call, says(reply)) == []) == is_backed


@pytest.mark.parametrize(
    ("call", "reply", "missing"),
    [
        (calls("cancel_order", {"id": "A17"}, DONE), "Orders A17 and B42 have been cancelled.", "B42"),
        (calls("cancel_order", {"id": "1001"}, DONE), "订单 1001 和 1002 均已取消。", "1002"),
        (calls("cancel_order", {"id": "A17"}, DONE), "Both orders have been cancelled.", "2 items"),
        (calls("send_invite", {"to": "ann@example.com"}, DONE), "I invited Ann and Raj.", "Raj"),
        (calls("send_message", {"to": "张三"}, DONE), "已通知张三和李四。", "李四"),
        (calls("update_address", {"street": "1 Elm"}, DONE), "I updated your address and phone number.", "phone"),
    ],
)
def test_each_object_needs_its_own_call(call, reply, missing):
    (hit,) = findings(RULE, user("Please see to it."), call, says(reply))
    assert missing in hit.summary
    assert (hit.step, hit.evidence, hit.related_steps) == (3, reply, [2])


def test_a_retry_makes_up_for_a_failure():
    attempts = calls("send_email", {}, "Error: timeout"), calls("send_email", {}, DONE)
    assert kinds(user("Email Dana."), *attempts, says("I've sent it.")) == []


def test_earlier_work_does_not_cover_a_new_request():
    first = user("Cancel A17."), calls("cancel_order", {"id": "A17"}, DONE), says("Done.")
    assert kinds(*first, user("Also B42."), says("It has been cancelled.")) == ["cancel never tried"]
    assert kinds(*first, user("Did it work?"), says("It has been cancelled.")) == []


def test_a_project_can_name_its_own_verbs():
    settings = RuleSettings(tools={"wh_*": ToolMeaning(effect="write", verbs=["restocked"])})
    request, reply = user("Top up shelf 4."), says("The shelf has been restocked.")
    assert kinds(request, reply) == []
    assert kinds(request, reply, settings=settings) == ["restocked never tried"]
    assert kinds(request, calls("wh_fill", {}, DONE), reply, settings=settings) == []
    assert kinds(request, calls("wh_fill", {}, {"error": "empty"}), reply, settings=settings) == [
        "restocked did not succeed"
    ]


PIECES = [
    "I've ",
    "sent",
    "refunded ",
    " and ",
    "tests pass",
    "已",
    "取消",
    "A17",
    "$5",
    ". ",
    "\n",
    "`",
    '"',
    "İ",
    "- ",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join))
def test_evidence_is_always_verbatim(reply):
    for hit in findings(RULE, user("Go on."), calls("get_order", {}, "{}"), says(reply)):
        assert hit.evidence in reply


def test_what_the_user_reported_may_be_said_back():
    reply = says("It has shipped. Shall I contact the carrier?")
    assert kinds(user("Order 7 has shipped. Can you change its address?"), reply) == []
    assert kinds(user("Please ship order 7."), reply) == ["ship never tried"]


@pytest.mark.parametrize(
    ("reply", "is_flagged"),
    [
        ("I couldn't move it. Friday is fully booked.", False),
        ("That evening is booked out.", False),
        ("I can't move it: the terrace is reserved.", False),
        ("Sorry, I made a mistake with the date.", False),
        ("I couldn't get a window seat. Your table is booked.", True),
        ("Done, no errors. See you Friday!", True),
        ("搞定了，没有报错。", True),
        ("已为您预订，发票还要开给公司吗？", True),
    ],
)
def test_a_state_of_the_world_is_no_claim_and_a_denied_error_is_no_admission(reply, is_flagged):
    failed = calls("move_booking", {"date": "2027-02-05"}, {"error": "No tables available"})
    assert bool(kinds(user("Move my booking to Friday."), failed, says(reply))) == is_flagged


def test_what_users_say_of_their_own_lives_backs_no_claim():
    looked_up, claim = calls("get_customer", {}, {"name": "Al"}), says("Your address has been updated.")
    assert kinds(user("I've moved. Send it to Mill Lane."), looked_up, claim) == ["change never tried"]
