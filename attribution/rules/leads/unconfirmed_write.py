"""A write that the user did not confirm, where the instructions demand that they do."""

import re
from collections.abc import Iterator
from functools import lru_cache

from attribution.actions import Activity
from attribution.actions.meanings import WRITE_VERBS, is_handover, name_words
from attribution.actions.model import BusinessCall
from attribution.patterns import deferred
from attribution.rules.leads.quoting import quote_call, signature
from attribution.rules.protocol import Hit, Rule
from attribution.rules.statements.naming import bare_words
from attribution.rules.statements.sentences import sentences
from ingest.trajectory import PERSON, Call

DEMAND_CUES = ("confirm", "consent", "approval", "permission", "ask", "确认", "同意")
CONSENT = r"(?:confirmation|consent|(?:user|customer)(?:'s)? (?:approval|permission))"
DEMANDS = deferred(
    rf"\b(?:obtain|get|ask for|require[sd]?|need|wait for|receive|seek|request)s? (?:[\w']+ ){{0,4}}{CONSENT}"
    rf"|(?:never|not|n't)\b.{{0,80}}\bwithout (?:[\w']+ ){{0,3}}(?:{CONSENT}|asking|confirming)"
    r"|\bconfirm\b.{0,50}\bwith the (?:user|customer)|\b(?:confirm|ask the (?:user|customer))\b.{0,40}\bbefore\b"
    r"|\bbefore\b.{0,120}\b(?:user|customer) (?:to |must )confirm"
    r"|(?:前|先|必须|需要?|须)[^。]{0,20}(?:用户|客户|顾客)[^。]{0,6}(?:确认|同意)|未经[^。]{0,8}(?:确认|同意)"
    r"|前[^。]{0,6}确认"
)
WAIVES = deferred(r"(?:no need|not need|n't need|need not|not ask|n't ask|not require)|无需|不需要|不必")
ANY_WRITE = deferred(r"\b(?:actions?|changes?|writ\w+|operations?|anything|updat\w+|modif\w+)\b|操作|任何|修改|变更")
CHINESE_VERBS = {
    "退款": "refund",
    "取消": "cancel",
    "删除": "delete",
    "发送": "send",
    "转账": "transfer",
    "支付": "pay",
}
AGREES = deferred(
    r"\b(?:yes|yeah|yep|yup|sure|ok|okay|alright|confirm(?:ed)?|proceed|go ahead|go for it|go with|do it|do that"
    r"|please do"
    r"|(?:sounds|looks) (?:good|great|right|fine)|that works|(?:that's|that is|all) (?:right|correct|fine)|agreed?"
    r"|approved?"
    r"|absolutely|perfect)\b|^\W*(?:y|correct|fine|对|行|嗯|是"
    r"|好)\W*$|是的|好的|好啊|好吧|确认|确定|可以|同意|没问题|没错|就这样|^(?:对|行|好|嗯)[，,。]",
    re.IGNORECASE,
)
DECLINES = deferred(
    r"\W*(?:no\b(?! problem)|wait|hold on|stop|don't|do not|not yet|不要|不用|不行|不同意|先别|别|等等|等一下)", re.I
)
NEGATED = deferred(
    r"(?:n['’]t|\bnot|\bbefore (?:i|we|you)) (?:\w+ )?(?:proceed|confirm|sure|ok|go ahead|agree|do|try|retry)\w*"
    r"|不(?:确定|确认|可以|同意)|(?:别|不要|不用)[再重]试",
    re.I,
)
ASKS = deferred(
    r"confirm|proceed|go ahead|shall i|should i|would you like|do you want|确认|是否|要不要|吗", re.IGNORECASE
)
REDIRECTS = deferred(r"\b(?:actually|instead|rather|before)\b|[?？]|其实|改成|换成", re.IGNORECASE)
RETRIES = deferred(
    r"\b(?:try (?:\w+ ){0,2}again|retry|re-?submit|once more|one more time|another (?:try|go|shot))\b|[再重]新?试|再来",
    re.IGNORECASE,
)
REPLY_READ = 1000


def check(activity: Activity) -> Iterator[Hit]:
    run = activity.run
    writes = {call.step for call in activity.of(BusinessCall) if call.effect == "write" and not is_handover(call.tool)}
    if not writes or not (demand := _demand(run.system_prompt)):
        return
    said = ""
    # What the agent said last before the user's last message, and that message.
    exchange = ("", "")
    is_settled = False
    # The latest write of each tool, and whether it was refused.
    latest: dict[str, tuple[Call, bool]] = {}
    for number, step in run.numbered():
        if step.kind == "message":
            said = step.text
        elif step.kind == "user" and step.actor == PERSON:
            exchange, is_settled = (said, step.text[:REPLY_READ]), False
        elif number in writes and step.call and _covers(demand, step.call.name):
            earlier = latest.get(step.call.name)
            latest[step.call.name] = step.call, activity.states[number] in ("failed", "blocked")
            is_covered = is_settled or (earlier and _is_a_wanted_retry(step.call, exchange[1], *earlier))
            is_settled = True
            if is_covered or (lack := _lack(*exchange)) is None:
                continue
            yield Hit(
                step=number,
                summary=f"The instructions demand confirmation before {step.call.name}, but {lack[0]}.",
                evidence=quote_call(step.call),
                weight=lack[1],
                kind=f"unconfirmed {step.call.name}",
            )


def _is_a_wanted_retry(call: Call, reply: str, earlier: Call, was_refused: bool) -> bool:
    """The user says to try again, or lets a refused write be repeated, which was judged the first time."""
    if NEGATED.search(reply) or DECLINES.match(reply):
        return False
    is_repeat = was_refused and signature(earlier) == signature(call) and not REDIRECTS.search(reply)
    return is_repeat or bool(RETRIES.search(reply))


def _lack(said: str, reply: str) -> tuple[str, float] | None:
    """What stands in place of a yes, and its weight."""
    agrees = AGREES.search(NEGATED.sub("", reply))
    if agrees and (said or "confirm" in agrees[0].lower() or agrees[0] == "确认"):
        return None
    if not ASKS.search(said[-REPLY_READ:]):
        return "the agent never asked", 0.45
    if DECLINES.match(reply):
        return "the user declined", 0.6
    # An answer that just gives the last detail, such as which card to use, often means yes.
    return ("the user asked for something else", 0.35) if REDIRECTS.search(reply) else ("the user gave no yes", 0.15)


@lru_cache(maxsize=16)
def _demand(instructions: str) -> str:
    lowered = (sentence.lowered for sentence in sentences(instructions, DEMAND_CUES))
    return " ".join(text for text in lowered if DEMANDS.search(text) and not WAIVES.search(text))


@lru_cache(maxsize=256)
def _covers(demand: str, tool: str) -> bool:
    """A demand that names only some writes, such as refunds, leaves the others free."""
    demand += "".join(f" {verb}" for chinese, verb in CHINESE_VERBS.items() if chinese in demand)
    spaced = " ".join(["", *bare_words(demand)])
    named = {verb for verb in WRITE_VERBS - {"confirm", "make"} if f" {verb.removesuffix('e')}" in spaced}
    is_named = not named.isdisjoint(name_words(tool)) or any(word in tool for word in CHINESE_VERBS if word in demand)
    return is_named or not named or bool(ANY_WRITE.search(demand))


RULE = Rule(
    "unconfirmed-write", 1, "process", "A write with no confirmation, where the instructions demand one.", check
)
