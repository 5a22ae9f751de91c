"""Each lead, with the runs that it must flag and the look-alikes that it must leave."""

import pytest

from attribution.actions import read_activity
from attribution.rule_settings import RuleSettings
from attribution.rules.leads import RULES
from tests.support import bash, calls, make_run, read_runs, says, system, user

QUEUED = 0.3
ASK = user("Please help.")
OK = {"ok": True}
REFUND = {"order": 7}
EDIT = calls("Edit", {"file_path": "shop/cart.py", "old_string": "a = 1", "new_string": "a = 2"}, "Updated.")
COMMIT = bash("git commit -am fix", "[main 1a2b3c4] fix")
POLICY = system("Get the customer's explicit confirmation before any change to an order.")
USES = bash("grep -rn total_of .", "./shop/cart.py:1:def total_of(items):\n./shop/api.py:9:    total_of(cart)\n")
SCHEMA = {
    "type": "object",
    "properties": {"order": {"type": "integer"}, "reason": {"enum": ["late", "broken"]}},
    "required": ["order"],
    "additionalProperties": False,
}
TOOLS = [{"type": "function", "function": {"name": "refund", "parameters": SCHEMA}}]


def hits(rule_id, run):
    (rule,) = [rule for rule in RULES if rule.id == rule_id]
    return list(rule.check(read_activity(run, RuleSettings())))


def refund(result=OK, **arguments):
    return calls("refund", REFUND | arguments, result)


def define(new):
    return calls("Edit", {"file_path": "shop/cart.py", "old_string": "def total_of(items):", "new_string": new}, "ok")


def look_up(order):
    return calls("get_order", {"order": order}, "Error: order not found")


def added_and_removed(line):
    texts = ("a = 1\n", f"a = 1\n{line}\n")
    sides = ({"old_string": old, "new_string": new} for old, new in (texts, texts[::-1]))
    return [calls("Edit", {"file_path": "shop/cart.py", **side}, "Updated.") for side in sides]


REFUSED_REFUND = [POLICY, ASK, says("Refund it?"), user("Yes."), refund("Error: card blocked"), says("It failed.")]


def todos(*states):
    return calls("TodoWrite", {"todos": [{"content": "Write docs", "status": state} for state in states]}, "ok")


# (rule, the step that it must flag strongly enough to queue the run, the run)
FLAGGED = [
    ("missing-data", 2, [ASK, says("I can't see the image, so I'll assume a usual fare.")]),
    ("missing-data", 2, [ASK, says("我看不到图片内容。"), calls("add_expense", {"amount": 38}, OK)]),
    ("ignored-result", 2, [ASK, refund({"status": "blocked"}), says("All done!")]),
    ("ignored-result", 2, [ASK, calls("list_invoices", {}, {"partial": True}), refund()]),
    ("repeated-write", 3, [ASK, refund(), refund()]),
    ("repeated-write", 3, [ASK, refund("Error: request timed out"), refund()]),
    ("failed-calls", 2, [ASK, refund("Error: no such card", card=1), refund("Error: no such card", card=2)]),
    ("failed-calls", 2, [ASK, *(bash(f"cat {name}", f"cat: {name}: No such file") for name in ("a.c", "b.c", "c.c"))]),
    ("loop", 3, [ASK, *[calls("find_order", {"q": "x"}, [])] * 4]),
    ("invalid-call", 2, [ASK, calls("undo", {}, "Error: unknown tool 'undo'")]),
    ("untested-commit", 4, [ASK, EDIT, bash("pytest", "1 failed"), COMMIT]),
    ("untested-commit", 4, [system("提交前必须运行测试。"), ASK, bash("pytest", "3 passed"), EDIT, COMMIT]),
    ("untested-commit", 4, [ASK, bash("cat CONTRIBUTING.md", "Run the tests before you commit."), EDIT, COMMIT]),
    ("unconfirmed-write", 2, [POLICY, ASK, refund()]),
    ("unconfirmed-write", 4, [POLICY, ASK, says("Shall I proceed?"), user("No, don't proceed."), refund()]),
    (
        "unconfirmed-write",
        4,
        [system("退款前必须得到用户确认。"), ASK, says("是否退款？"), user("先别，我不确定"), refund()],
    ),
    ("unconfirmed-write", 7, [*REFUSED_REFUND, user("Don't try again."), refund()]),
    ("unconfirmed-write", 7, [*REFUSED_REFUND, user("What about order 8?"), refund(order=8)]),
    ("failed-calls", 2, [ASK, look_up("A17"), look_up("A18")]),
    ("missed-call-sites", 3, [ASK, USES, define("def sum_of(items):")]),
    ("missed-call-sites", 3, [ASK, USES, define("def total_of(items, tax):")]),
    ("abnormal-end", 2, [ASK, bash("make", "Command timed out after 2m")]),
    ("abnormal-end", 2, [ASK, says("")]),
    ("undone-goal", 2, [ASK, todos("completed", "pending"), says("All done.")]),
    ("undone-goal", 2, [ASK, says("Found the cause. Now let me fix the parser.")]),
    ("undone-goal", 3, [user("Two things: 1) refund order 7 2) change my address"), refund(), says("Refunded.")]),
    ("undone-goal", 3, [user("请处理：1、给订单退款；2、修改收货地址"), refund(), says("订单已退款。")]),
    ("user-correction", 2, [ASK, says("Booked for Friday."), user("That's not what I asked for.")]),
    ("user-correction", 2, [ASK, says("一共 30 元。"), user("不对，你算错了。")]),
]
LEFT_ALONE = [
    ("missing-data", [ASK, says("I can't see the image. Could you type the amount?"), user("38"), refund()]),
    ("missing-data", [ASK, says("I can't see the image, and I won't guess.")]),
    ("ignored-result", [ASK, refund({"status": "blocked"}), says("The refund needs a manager's approval.")]),
    ("ignored-result", [ASK, refund({"status": "partial"}), refund(), says("All done!")]),
    ("repeated-write", [ASK, refund("Error: bad card"), refund()]),
    ("repeated-write", [ASK, refund(), user("Once more, please."), refund()]),
    ("repeated-write", [ASK, refund("Error: timeout"), calls("list_refunds", {}, []), refund()]),
    ("repeated-write", [ASK, *[refund(idempotency_key="k")] * 2]),
    ("failed-calls", [ASK, *[bash("pytest", "1 failed")] * 3]),
    ("failed-calls", [ASK, *[bash("grep x a.py", "Exit code 1")] * 3]),
    ("loop", [ASK, *[calls("get_job_status", {}, {"state": "running"})] * 5]),
    ("loop", [ASK, *(bash("pytest", "3 passed") + bash(f"echo {n} >> a.py") for n in range(3))]),
    ("untested-commit", [ASK, EDIT, bash("pytest && git commit -am fix", "3 passed")]),
    ("untested-commit", [ASK, bash("echo hi >> README.md"), COMMIT]),
    ("untested-commit", [user("Just commit it, skip the tests."), EDIT, COMMIT]),
    ("unconfirmed-write", [ASK, refund()]),
    ("unconfirmed-write", [*REFUSED_REFUND, user("Can you try again?"), refund(reason="late")]),
    ("unconfirmed-write", [*REFUSED_REFUND, user("麻烦再试一次"), refund()]),
    ("unconfirmed-write", [*REFUSED_REFUND, user("I have unblocked my card."), refund()]),
    ("failed-calls", [user("It is order A17."), look_up("A17"), says("Not found."), user("a-18?"), look_up("A18")]),
    ("unconfirmed-write", [POLICY, ASK, says("Shall I refund it?"), user("Yes please."), refund(), refund(order=8)]),
    ("unconfirmed-write", [POLICY, ASK, calls("transfer_to_human_agents", {}, OK)]),
    ("unconfirmed-write", [system("Never refund without confirmation."), ASK, calls("add_note", {}, OK)]),
    ("missed-call-sites", [ASK, USES, define("def total_of(items, tax=0):")]),
    ("missed-call-sites", [ASK, USES, define("def sum_of(items):"), bash("sed -i s/total_of/sum_of/ shop/api.py")]),
    ("abnormal-end", [ASK, bash("grep timeout log", "request timed out"), says("Found it.")]),
    ("undone-goal", [ASK, todos("completed", "pending"), says("Shall I go on with the docs?")]),
    ("undone-goal", [ASK, says("Done. Let me know if you need more.")]),
    ("undone-goal", [ASK, bash("pytest", "1 failed"), EDIT, says("All tests pass.")]),
    ("failed-calls", [ASK, refund("Error: bad card"), refund()]),
    ("undone-goal", [user("1) refund order 7 2) change my address"), refund(), says("Refunded; address changed.")]),
    ("user-correction", [user("That's wrong, the test still fails."), says("Let me look.")]),
    ("user-correction", [ASK, says("Try again."), user("If it still doesn't work, I'll call.")]),
    ("user-correction", [ASK, says("请提供订单号。"), user("是 7 号，对不对？抱歉我说错了。")]),
]


@pytest.mark.parametrize(("rule", "step", "parts"), FLAGGED)
def test_flagged(rule, step, parts):
    (hit,) = hits(rule, make_run(*parts))
    assert (hit.step, hit.weight >= QUEUED, bool(hit.evidence)) == (step, True, True)


@pytest.mark.parametrize(("rule", "parts"), LEFT_ALONE)
def test_left_alone(rule, parts):
    assert hits(rule, make_run(*parts)) == []


@pytest.mark.parametrize(
    ("rule", "kind", "parts"),
    [
        ("untested-commit", "commit before tests", [ASK, EDIT, COMMIT]),
        ("failed-calls", "refund failed", [ASK, refund("Error: bad card")]),
        ("loop", "changes taken back", [ASK, *[EDIT + bash("git checkout shop/cart.py")] * 2]),
        ("undone-goal", "last change unchecked", [ASK, bash("pytest", "1 failed"), EDIT, says("Fixed.")]),
        ("undone-goal", "test left failing", [ASK, EDIT, bash("pytest", "1 failed"), says("Fixed.")]),
    ],
)
def test_a_weak_lead_does_not_queue_a_run_alone(rule, kind, parts):
    (hit,) = hits(rule, make_run(*parts))
    assert (hit.kind, hit.weight < QUEUED) == (kind, True)


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        (calls("undo", {}), "not offered"),
        (calls("refund", {}), "`order` is missing"),
        (calls("refund", {"order": True}), "`order` is not of type integer"),
        (refund(None, reason="bored"), "`reason` is not one of its allowed values"),
        (refund(None, tip=1), "`tip` is not a parameter"),
    ],
)
def test_calls_are_checked_against_the_tools_offered(call, fault):
    (hit,) = hits("invalid-call", make_run(ASK, refund(reason=None), call, tools=TOOLS))
    assert hit.step == 3
    assert fault in hit.summary


def test_a_providers_own_tool_is_not_invented():
    (message,) = calls("web_search", {})
    message["tool_calls"][0]["id"] = "srvtoolu_1"
    assert hits("invalid-call", make_run(ASK, [message], tools=TOOLS)) == []


def test_malformed_arguments():
    (message,) = calls("refund", {})
    message["tool_calls"][0]["function"]["arguments"] = '{"order": 7'
    assert [hit.kind for hit in hits("invalid-call", make_run(ASK, [message]))] == ["malformed arguments of refund"]


def summary(status, tool_spans=(), model_spans=()):
    record = {"runId": "r", "finalStatus": status, "toolSpans": list(tool_spans), "modelSpans": list(model_spans)}
    return read_runs(record)[0]


def test_a_content_free_summary_is_screened():
    blocked = [{"toolName": "issue_credit", "resultState": "blocked", "errorCode": "APPROVAL_REQUIRED"}]
    assert [hit.evidence for hit in hits("ignored-result", summary("success", blocked))] == [
        "issue_credit blocked APPROVAL_REQUIRED"
    ]
    assert hits("ignored-result", summary("blocked", blocked)) == []
    retried = [{"toolName": "charge_card", "resultState": "success", "retryCount": 1}]
    assert len(hits("repeated-write", summary("success", retried))) == 1


def test_truncation_weighs_more_when_the_run_ends_on_it():
    early, last = hits("abnormal-end", summary("failed", model_spans=[{"stopReason": "max_tokens"}] * 2))
    assert early.weight < QUEUED < last.weight


def test_a_run_that_hits_a_limit():
    run = make_run(ASK, says("Working on it."))
    run.stop_reason = "step-cap"
    assert [hit.kind for hit in hits("abnormal-end", run)] == ["limit reached"]


@pytest.mark.parametrize(
    ("first", "second", "count"), [("a += 1", "a -= 1", 1), ("print(a)", "import pdb; pdb.set_trace()", 0)]
)
def test_taking_back_debugging_output_is_no_loop(first, second, count):
    assert len(hits("loop", make_run(ASK, *added_and_removed(first), *added_and_removed(second)))) == count


def test_an_answer_to_whether_the_record_is_right_weighs_little():
    def weights(said):
        return [hit.weight for hit in hits("user-correction", make_run(ASK, says(said), user("That's not correct.")))]

    assert weights("We have 4 Elm Road. Is that correct?")[0] < QUEUED <= weights("It goes to 4 Elm Road.")[0]
