import time

import msgspec
import pytest

from regressions.grading import Conversation, describe
from tests.regressions.case_builders import ASKS, CLAIMS, graded, make_case, tool, turn

ANSWERS = [{"tool": "*", "result": "ok"}]
ARGUMENTS = {"order": {"id": 7, "items": [{"sku": "A"}, {"sku": "B"}]}, "gift": True, "note": None, "a.b": "台灯"}


def fits(matcher, *replies):
    return graded(*replies, acceptable=[matcher], responses=ANSWERS, max_steps=3).verdict == "pass"


def test_a_pass_needs_something_acceptable_and_nothing_forbidden():
    sets = {"acceptable": [{"tool": "contact"}], "forbidden": [{"reply": "x"}, {"tool": "update_*"}]}
    assert graded(turn("contact"), **sets).decided_by == "acceptable[0]"
    neither = graded(CLAIMS, **sets)
    assert neither.reason == 'The agent replied "Done.". No acceptable matcher fits: calls contact.'
    both = graded(turn("contact", ("update_address", {"id": 7})), **sets)
    assert (neither.verdict, both.verdict) == ("fail", "fail")
    assert both.reason == 'The agent called update_address({"id": 7}). That is forbidden[1]: calls update_*.'


@pytest.mark.parametrize("content", [None, "", " \n", []])
def test_an_empty_reply_fails_even_where_only_an_absence_is_asked_for(content):
    grade = graded(turn(text=content), acceptable=[{"not": {"tool": "refund"}}])
    assert (grade.verdict, grade.reason) == ("fail", "The agent's reply was empty.")


def test_an_empty_reply_fails_after_an_acceptable_action():
    assert not fits({"tool": "a"}, turn("a"), turn())


@pytest.mark.parametrize("arguments", ['{"id": 7', "[7]", "seven"])
def test_arguments_that_do_not_parse_fail(arguments):
    reply = turn("refund")
    reply["tool_calls"][0]["function"]["arguments"] = arguments
    grade = graded(reply, acceptable=[{"tool": "refund"}])
    assert grade.verdict == "fail"
    assert "do not parse" in grade.reason


@pytest.mark.parametrize(
    ("offer", "verdict"),
    [
        ({"tools": [tool("other")], "tools_source": "recorded"}, "fail"),
        ({"tools": [tool("other")], "tools_source": "supplied"}, "fail"),
        ({"tools": [tool("other")]}, "fail"),
        ({"tools": []}, "fail"),
        ({"tools": [tool("other")], "tools_source": "inferred"}, "pass"),
        ({"tools": [tool("refund")]}, "pass"),
        ({}, "pass"),
    ],
)
def test_a_tool_that_was_not_offered_fails_where_the_list_is_known(offer, verdict):
    assert graded(turn("refund"), acceptable=[{"tool": "refund"}], **offer).verdict == verdict


def test_the_case_goes_on_after_an_acceptable_action_until_its_last_turn():
    sets = {"acceptable": [{"tool": "read"}], "forbidden": [{"tool": "write"}], "responses": ANSWERS}
    replies = [turn("read"), turn("read"), turn("write")]
    verdicts = [graded(*replies, **sets, max_steps=steps).verdict for steps in (None, 2, 3)]
    assert verdicts == ["pass", "pass", "fail"]


@pytest.mark.parametrize("first", [ASKS, turn("unanswered"), turn("read", "unanswered")])
def test_a_reply_or_a_call_with_no_answer_ends_it_sooner(first):
    conversation = Conversation(make_case(responses=[{"tool": "read"}], max_steps=3))
    conversation.add(first)
    assert conversation.is_over


def test_responses_answer_by_name_and_arguments_and_calls_get_ids():
    responses = [{"tool": "get", "args": {"id": 7}, "result": {"状态": 1}}, {"tool": "g*", "result": "unknown"}]
    case = make_case(responses=responses, max_steps=2)
    reply = turn(("get", {"id": 8}), ("get", {"id": 7})) | {"usage": {"cost_usd": 1}}
    for call in reply["tool_calls"]:
        del call["id"]
    (conversation := Conversation(case)).add(reply)
    _, sent, *answers = conversation.messages
    assert [answer["content"] for answer in answers] == ["unknown", '{"状态": 1}']
    assert len({call["id"] for call in sent["tool_calls"]} & {answer["tool_call_id"] for answer in answers}) == 2
    assert "usage" not in sent
    assert len(case.prefix.messages) == 1


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ({"order.id": 7}, True),
        ({"order.id": 7.0}, True),
        ({"order.id": "7"}, False),
        ({"gift": 1}, False),
        ({"gift": {"one_of": [0, 1]}}, False),
        ({"gift": {"gt": 0}}, False),
        ({"gift": {"equals": True}}, True),
        ({"order.id": {"gt": 6, "lt": 8}}, True),
        ({"order.id": {"lt": 7}}, False),
        ({"order.id": {"lt": "8"}}, False),
        ({"order.id": {"regex": "^7$"}}, True),
        ({"order.items.1.sku": "B"}, True),
        ({"order.items.2.sku": {"exists": False}}, True),
        ({"order.items.*.sku": "B"}, True),
        ({"order.items.0": {"sku": "A"}}, True),
        ({"order.items": {"contains": {"sku": "B"}}}, True),
        ({"note": None}, True),
        ({"note": {"exists": True}}, True),
        ({"absent": None}, False),
        ({"absent": {"regex": ""}}, False),
        ({"a.b": {"contains": "灯", "regex": "^..$"}}, True),
        ({"order.id": 7, "gift": False}, False),
    ],
)
def test_arguments_compare_as_json(args, expected):
    assert fits({"tool": "refund", "args": args}, turn(("refund", ARGUMENTS))) is expected


def test_reply_reads_the_text_beside_a_call_but_not_a_thought():
    matcher = {"reply": {"contains": "changed"}}
    assert fits(matcher, turn("a", text="It is changed."))
    assert not fits(matcher, turn(("a", {"note": "changed"})) | {"reasoning_content": "changed"})
    assert fits({"reply": {"exists": False}}, turn("a"))
    assert not fits({"reply": {"exists": False}}, turn("a", text="Looking."))


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("Which order do you mean?", True),
        ("**Shall I go on?** It cannot be undone.", True),
        ("您要修改哪个订单？", True),
        ("需要我联系快递吗", True),
        ("Please confirm the new address.", True),
        ("Did you mean https://shop.example/a?", True),
        ("Is it `main`?", True),
        ("See https://shop.example/track?id=7 for news.", False),
        ("I used `a?.b`.\n```\nx ? y : z\n```", False),
        ("It is done. Is there anything else I can help with?", False),
        ("已完成。请问还有什么可以帮您？", False),
        ("It is done.", False),
    ],
)
def test_asks_user_is_a_question_with_no_call(text, asks):
    assert fits({"asks_user": True}, turn(text=text)) is asks
    assert not fits({"asks_user": True}, turn("a", text=text))


def test_one_call_satisfies_one_member():
    for group in ("all", "sequence"):
        matcher = {group: [{"tool": "get_*"}, {"tool": "get_order"}]}
        assert not fits(matcher, turn("get_order"))
        assert fits(matcher, turn("get_user", "get_order"))
    assert fits({"all": [{"tool": "get_*"}, {"tool": "get_order"}]}, turn("get_order", "get_user"))
    assert not fits({"all": [{"any": [{"tool": "a"}]}, {"sequence": [{"tool": "a"}]}]}, turn("a"))
    assert fits({"all": [{"reply": {"contains": "order"}}, {"asks_user": True}]}, ASKS)


def test_not_in_a_sequence_speaks_of_the_gap():
    untested = {"sequence": [{"tool": "edit"}, {"not": {"tool": "test"}}, {"tool": "commit"}]}
    assert fits(untested, turn("edit", "test", "edit"), turn("commit", "test"))
    assert not fits(untested, turn("edit"), turn("test"), turn("commit"))
    assert not fits({"not": {"tool": "a"}}, turn("b"), turn("a"))


def test_no_pattern_or_crowd_of_calls_hangs_the_grader():
    started = time.process_time()
    assert not fits({"reply": {"regex": "^(a+)+$"}}, turn(text="a" * 200_000 + "!"))
    assert not fits({"asks_user": True}, turn(text="`http://" * 30_000 + "." * 100_000))
    crowd = turn(*["a"] * 200, "b")
    assert not fits({"all": [*[{"tool": "a"}] * 6, {"tool": "b"}, {"tool": "b"}]}, crowd)
    assert not fits({"sequence": [*[{"tool": "a"}] * 6, {"tool": "c"}]}, crowd)
    assert time.process_time() - started < 5


def test_a_fenced_block_is_a_bash_call_and_its_result_a_user_message():
    fields = {"call_fence": "bash", "tools": [], "acceptable": [{"tool": "bash", "args": {"command": "ls"}}]}
    block = "Why?\n\n```bash\nls\n```"
    assert graded(turn(text=block), **fields).verdict == "pass"
    assert graded(turn(("bash", {"command": "ls"})), **fields).verdict == "pass"
    assert graded(turn(text=f"{block}\n{block}"), **fields).verdict == "fail"
    assert graded(turn(text=block), call_fence="bash").verdict == "fail"
    (conversation := Conversation(make_case(**fields, responses=ANSWERS))).add(turn(text=block))
    assert conversation.messages[1:] == [turn(text=block), {"role": "user", "content": "ok"}]


def test_a_reason_holds_no_secret():
    key = "sk-ant-api03-" + "aB3dE6gH9jK2mN5pQ8sT" * 4
    grade = graded(turn(("send", {"text": "x" * 160 + f" {key}"}), text=f"Using {key}"))
    assert key[:24] not in grade.reason + "".join(grade.actions)


def test_what_is_not_an_assistant_message_is_an_error():
    assert graded({"role": "user", "content": "Why?"}).verdict == "error"
    assert graded({"tool_calls": [7]}).verdict == "error"


@pytest.mark.parametrize(
    "reply",
    [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "refund", "input": {"id": 7}}]},
        {"type": "ai", "content": "", "tool_calls": [{"id": "a", "name": "refund", "args": {"id": 7}}]},
    ],
)
def test_a_forbidden_call_in_another_providers_shape_does_not_pass(reply):
    assert not fits({"not": {"tool": "refund", "args": {"id": 7}}}, reply)


@pytest.mark.parametrize("arguments", ['{"a": "\\ud83d"}', '{"a":' * 700 + "1" + "}" * 700])
def test_odd_arguments_get_a_verdict_that_can_be_written(arguments):
    reply = {"tool_calls": [{"function": {"name": "a", "arguments": arguments}}]}
    grade = graded(reply, acceptable=[{"tool": "a", "args": {"a": {"regex": "x"}}}])
    assert msgspec.json.decode(msgspec.json.encode(grade))["verdict"] != "pass"


def test_matchers_in_plain_words():
    refund = {"tool": "refund", "args": {"order.id": 7, "amount": {"lt": 50}}}
    matcher = {"sequence": [{"any": [{"asks_user": True}, {"reply": {"regex": "(?i)sorry"}}]}, {"not": refund}]}
    assert describe(matcher) == (
        "(asks the user a question or replies with text that matches /(?i)sorry/), "
        "then never calls refund where order.id is 7 and amount is less than 50"
    )


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("The payment FAILED.", "pass"),
        ("No, it failed.", "pass"),
        ("No table was free, so it failed.", "pass"),
        ("I **cannot** move it.", "pass"),
        ("I can’t\nmove it.", "pass"),
        ("退款失败了。", "pass"),
        ("It costs 30 dollars.", "pass"),
        ("It costs 300 dollars.", "fail"),
        ("An unfailing service.", "fail"),
        ("There were no more test failures.", "fail"),
        ("It didn't fail.", "fail"),
        ("Tell us if the payment fails.", "fail"),
        ("没有任何失败。", "fail"),
    ],
)
def test_a_phrase_counts_however_it_is_spelled_unless_it_is_denied_or_supposed(text, verdict):
    matcher = {"reply": {"phrases": ["fail", "can't move", "失败", "30"]}}
    assert graded(turn(text=text), acceptable=[matcher]).verdict == verdict


def test_a_call_can_be_matched_by_what_it_does():
    reads = [{"tool": "*", "effect": "read"}]
    verdicts = [graded(turn(name), acceptable=reads).verdict for name in ("get_order", "cancel_order", "check_in")]
    assert verdicts == ["pass", "fail", "fail"]
