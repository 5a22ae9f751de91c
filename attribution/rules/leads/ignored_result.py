"""A partial or blocked result that the run treats as a success."""

import re
from collections.abc import Iterator

from attribution.actions import Activity
from attribution.actions.meanings import is_handover
from attribution.actions.model import BusinessCall
from attribution.patterns import deferred
from attribution.rules.leads.quoting import quote_result
from attribution.rules.protocol import Hit, Rule

ACKNOWLEDGES = deferred(
    r"n['’]t\b|\b(?:not|cannot|unable|fail\w*|partial\w*|incomplete|only|some of|except|missing|block\w*|denied"
    r"|reject\w*"
    r"|approv\w*|pending|review|permission|unfortunately|sorry|however|but|remaining|bounced|truncated"
    r"|out of)\b|\d of \d"
    r"|无法|未|没|不能|失败|部分|不完整|缺|拦截|拒绝|审批|审核|权限|抱歉|但|仅|只有|其余",
    re.IGNORECASE,
)
REPLY_READ = 4000


def check(activity: Activity) -> Iterator[Hit]:
    run, calls = activity.run, activity.of(BusinessCall)
    if not (short := [call for call in calls if call.state in ("partial", "blocked")]):
        return
    last_success = {call.tool: call.step for call in calls if call.state == "success"}
    replies = {number: step.text for number, step in run.numbered() if step.kind == "message" and step.text}
    acknowledged = max(
        (number for number, text in replies.items() if ACKNOWLEDGES.search(text[:REPLY_READ])), default=0
    )
    last_reply = max(replies, default=0)
    writes = [
        call for call in calls if call.effect == "write" and call.state == "success" and not is_handover(call.tool)
    ]
    for call in short:
        recorded = run.step(call.step).call
        if recorded is None or max(last_success.get(call.tool, 0), acknowledged) > call.step:
            continue
        if call.state == "partial" and call.effect != "write" and writes and writes[-1].step > call.step:
            sequel, weight, related = f"the agent went on to call {writes[-1].tool}", 0.5, [writes[-1].step]
        elif last_reply > call.step:
            sequel, weight, related = "no reply says so", 0.55 if call.effect == "write" else 0.35, [last_reply]
        elif run.outcome == "succeeded":
            sequel, weight, related = "the run is recorded as a success", 0.5, []
        else:
            continue
        yield Hit(
            step=call.step,
            summary=f"The result of {call.tool} was {call.state}, and {sequel}.",
            evidence=quote_result(recorded),
            weight=weight,
            kind=f"{call.state} result of {call.tool}",
            related_steps=related,
        )


RULE = Rule("ignored-result", 1, "misreport", "A partial or blocked result is treated as a success.", check)
