"""Stated conditions, such as "delivered" or "in stock", against the status fields that tools returned."""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from attribution.patterns import deferred, has_cue
from attribution.rules.statements.mood import is_asserted
from attribution.rules.statements.naming import identifiers, mentions
from attribution.rules.statements.record import arguments_text
from attribution.rules.statements.sentences import Sentence
from ingest.trajectory import Call

# Each state, and its spellings in a reply or a field.
SPELLINGS = {
    "out of stock": "out of stock|sold out|unavailable|backordered|缺货|无货|售罄|没货",
    "in stock": "in stock|有货|有现货",
    "unpaid": "unpaid|overdue|past due|未支付|未付款|待支付|待付款|逾期",
    "delivered": "delivered|已签收|已送达|已经送达|已经签收",
    "shipped": "shipped|dispatched|in transit|out for delivery|on its way|on the way|已发货|已经发货|运输中"
    "|派送中|配送中",
    "pending": "pending|processing|being processed|awaiting \\w+|under review|in review|in progress|preparing|queued"
    "|处理中|审核中|待审核|待审批|待处理|待发货|未发货",
    "cancelled": "cancelled|canceled|已取消|已被取消",
    "rejected": "rejected|denied|declined|已拒绝|已驳回|被拒绝|被驳回",
    "approved": "approved|已批准|已通过|审核通过|审批通过|通过审核",
    "refunded": "refunded|已退款",
    "paid": "paid|已支付|已付款|已付清",
    "failed": "failed|bounced|reversed|失败",
    "completed": "completed|complete|succeeded|successful|已完成",
    "confirmed": "confirmed|已确认",
    "expired": "expired|inactive|suspended|lapsed|locked|frozen|已过期|已失效|已停用|已冻结",
    "active": "active|valid|生效中|仍然有效",
    "delayed": "delayed|延误|晚点",
    "on time": "on time|on schedule|准点|正点",
    "healthy": "healthy|operational|online|在线",
    "down": "unhealthy|degraded|offline|outage|crashloopbackoff|离线|故障",
    "closed": "closed|resolved|已关闭|已解决",
    "open": "open|unresolved",
}
# A stated state, and the recorded ones that rule it out.
RULED_OUT_BY = {
    "out of stock": ("in stock",),
    "in stock": ("out of stock",),
    "unpaid": ("paid",),
    "delivered": ("shipped", "pending", "cancelled", "delayed", "failed", "unpaid"),
    "shipped": ("pending", "cancelled", "unpaid", "failed"),
    "pending": ("delivered", "shipped", "cancelled", "rejected", "approved", "completed", "failed"),
    "cancelled": ("shipped", "delivered", "active", "confirmed", "on time", "delayed", "pending"),
    "rejected": ("approved", "pending", "completed"),
    "approved": ("rejected", "pending", "cancelled"),
    "refunded": ("pending", "rejected", "failed"),
    "paid": ("unpaid", "failed", "pending", "rejected", "open"),
    "failed": ("completed", "paid"),
    "completed": ("pending", "failed", "cancelled", "rejected"),
    "confirmed": ("pending", "cancelled", "failed", "rejected"),
    "expired": ("active",),
    "active": ("expired", "cancelled"),
    "delayed": ("on time", "cancelled"),
    "on time": ("delayed", "cancelled"),
    "closed": ("open", "pending"),
    "open": ("closed",),
    "healthy": ("down", "failed"),
    "down": ("healthy",),
}
OPPOSITES = {
    "in stock": "out of stock",
    "paid": "unpaid",
    "active": "expired",
    "delayed": "on time",
    "shipped": "pending",
}
ANY_STATE = "|".join(f"({spellings})" for spellings in SPELLINGS.values())
STATE = deferred(rf"(?<![a-z])(?:{ANY_STATE})(?![a-z])")
STATE_CUES = tuple(spelling.partition("\\")[0] for spelling in "|".join(SPELLINGS.values()).split("|"))
LINKING_VERB = deferred(
    r"(?:\b(?:is|are|was|were|been|has|have|remains|shows as|status:)|'s"
    r"|'re) (?:(?:still|now|already|currently|fully|running|marked as) )*$"
)
STATUS_FIELD = deferred(
    r"(?:status|state|availability|decision|phase|状态)[\"']?\s?[:=：]\s?[\"']?([^\"',;，\n}]{2,30})"
)
STATUS_KEY = deferred(r"\b\w{1,30}?(?=_?status|状态|\": ?(?:\{|true|false))")
FLAG_FIELD = deferred(
    r"\b(?:is_?)?(in_?stock|paid|active|delayed|shipped)[\"']?: ?(true|false)|\b(stock)[\"']?: ?(\d+)"
)
RECORD_BREAK = deferred(r"\},\s?\{|\n(?=\S*\d)")
# The state of one of these is not the state of the order that it belongs to.
SIDE_MATTERS = {
    "refund": "refund|退款",
    "pay": "payment|(?<![a-z])paid|支付|付款",
    "return": "return|exchange|退货|换货",
    "request": "request|cancellation|change|申请",
}
HAS_SIDE_MATTERS = ("order", "booking", "reservation", "subscription", "account", "track", "ship", "订单")
PAYMENT_WORDS = ("invoice", "bill", "charge", "transaction")
NOT_YET = deferred(r"(?:\bnot|n't) (?:yet |been )*$|(?:还没有?|尚未)$")
READ_LENGTH = 10_000


class Report(NamedTuple):
    step: int
    call: Call


class Contradiction(NamedTuple):
    stated: str
    recorded: str
    step: int


class StateRecord:
    def __init__(self) -> None:
        self._reports: deque[Report] = deque(maxlen=12)

    def add(self, step: int, call: Call) -> None:
        self._reports.append(Report(step, call))

    def contradiction(self, sentence: Sentence, stated: str, after: int) -> Contradiction | None:
        """Only reports from step `after` on count, since a write may have changed what came before."""
        named = identifiers(sentence.plain)
        found: Contradiction | None = None
        for report in reversed(self._reports):
            if report.step < after:
                break
            text = _about(report.call, named)
            recorded = list(_recorded_states(text)) if _covers(report.call, sentence) else []
            if stated.startswith("not ") and recorded:
                return Contradiction(stated, recorded[0], report.step) if set(recorded) == {stated[4:]} else None
            if stated in recorded:
                return found if found and named else None
            against = next((state for state in recorded if state in RULED_OUT_BY.get(stated, ())), None)
            found = found or (Contradiction(stated, against, report.step) if against else None)
        return found


def stated_states(sentence: Sentence) -> Iterator[str]:
    text = sentence.lowered
    for found in STATE.finditer(text):
        is_predicate = LINKING_VERB.search(text[max(0, found.start() - 40) : found.start()]) or (
            not found[0].isascii() and not text.startswith("的", found.end())
        )
        is_predicate = is_predicate or found[0] == "succeeded"
        is_future = re.match(r" (?:to (?:help|you)|within|in \d|after|for \d)", text[found.end() :])
        if is_predicate and not is_future and is_asserted(sentence, *found.span()):
            yield _name(found)
        elif (denial := NOT_YET.search(text, 0, found.start())) and is_asserted(sentence, denial.start(), found.end()):
            yield f"not {_name(found)}"


def _name(found: re.Match[str]) -> str:
    return list(SPELLINGS)[(found.lastindex or 1) - 1]


def _covers(call: Call, sentence: Sentence) -> bool:
    result = (call.result or "")[:READ_LENGTH].lower()
    named = [matter for matter, pattern in SIDE_MATTERS.items() if re.search(pattern, sentence.lowered)]
    about = call.name.lower() + " ".join(STATUS_KEY.findall(result))
    if not has_cue(call.name, HAS_SIDE_MATTERS) and named == ["request"]:
        return True
    about += " pay" * any(word in about for word in PAYMENT_WORDS)
    return all(matter in about or re.search(SIDE_MATTERS[matter], about) for matter in named[:1])


def _about(call: Call, named: list[str]) -> str:
    """The part of a result that concerns the things named."""
    result = (call.result or "")[:READ_LENGTH].lower()
    if not named or any(mentions(arguments_text(call).lower(), token) for token in named):
        return result
    return "\n".join(part for part in RECORD_BREAK.split(result) if any(mentions(part, token) for token in named))


def _recorded_states(text: str) -> Iterator[str]:
    for value in STATUS_FIELD.findall(text):
        spelled = value.replace("_", " ").replace("-", " ")
        if found := STATE.search(spelled):
            yield OPPOSITES.get(_name(found), "") if spelled.startswith("not ") else _name(found)
    for flag, truth, stock, level in FLAG_FIELD.findall(text):
        state = "in stock" if stock or "stock" in flag else flag
        yield state if truth == "true" or level.strip("0") else OPPOSITES[state]
