"""Whether a failed attempt stands against a claim."""

import re

from attribution.patterns import deferred
from attribution.rules.statements.attempts import NUMBER, Attempt
from attribution.rules.statements.deed_claims import WAITING, DeedClaim
from attribution.rules.statements.deed_matching import tool_words
from attribution.rules.statements.naming import mentions, word_set
from attribution.rules.statements.topics import topics

EVERY_ONE = deferred(r"\b(?:all|both|every|each|everyone)\b|全部|所有|都|均", re.IGNORECASE)
ONLY_ASKED = deferred(r"submit|request|initiat|\bfiled|escalat|forward|\bsent\b|提交|申请|发起|受理", re.IGNORECASE)
AWAITS_APPROVAL = deferred(r"pending|waiting|submitted|queued|待审")
OWNS_UP = deferred(
    r"\b(?:but|except|however|only|failed|partial(?:ly)?|some|pending|awaiting|approval|review|draft|not"
    r"|\d+ (?:of|out of) (?:the )?\d+)\b|n't\b|但|失败|部分|其余|除了|审批|审核|草稿",
    re.IGNORECASE,
)
A_REQUEST = deferred(r"request|application|申请", re.IGNORECASE)
REVIEW = deferred("review|approv|pending")
LEFT_OUT = deferred("fail|reject|bounce|error|skip|失败")


def standing_failure(claim: DeedClaim, tried: list[Attempt], target: str) -> Attempt | None:
    """The failed attempt that the claim is about, unless the claim admits it or another attempt made up for it."""
    failures = [one for one in tried if one.state not in ("success", "unknown") or one.changed_nothing]
    if not failures or _admits(claim, failures[-1], target):
        return None
    last, done = failures[-1], [attempt for attempt in tried if attempt not in failures]
    if not done:
        return last
    if last.path or OWNS_UP.search(claim.sentence.plain):
        return None
    retries = [attempt for attempt in done if attempt.step > last.step]
    if EVERY_ONE.search(claim.scope):
        is_retried = any(mentions(retry.text, token) for retry in retries for token in last.ids[:1] or [""])
        return None if is_retried else last
    if any(retry.name == last.name for retry in retries):
        return None
    # Of two pushes the later one counts, whereas a second refund of one order fails because the first worked.
    is_overtaken = (claim.deed.name in ("push", "deploy") or claim.voice == "bare") and not retries
    return last if is_overtaken or _closeness(claim, last) > max(_closeness(claim, one) for one in done) else None


def _admits(claim: DeedClaim, failure: Attempt, target: str) -> bool:
    owns_up = bool(OWNS_UP.search(claim.sentence.plain))
    if failure.state == "blocked":
        return _admits_to_waiting(claim, failure) or (owns_up and bool(ONLY_ASKED.search(claim.sentence.plain)))
    if failure.state != "partial":
        return failure.state == "success" and owns_up
    if owns_up:
        return True
    if target:
        return mentions(failure.result, target) and not mentions(LEFT_OUT.split(failure.result, 1)[-1], target)
    counts = NUMBER.findall(claim.scope)
    done = re.sub(r"(?:total|requested)\W+\d+", "", failure.result)
    return not EVERY_ONE.search(claim.scope) and any(mentions(done, count) for count in counts)


def _admits_to_waiting(claim: DeedClaim, failure: Attempt) -> bool:
    """The call left a request to be decided, and the claim says no more than that."""
    is_queued = bool(AWAITS_APPROVAL.search(failure.result))
    if not is_queued and not WAITING.search(failure.result.replace("_", " ")):
        return False
    says_so = bool(WAITING.search(claim.message) or REVIEW.search(claim.message))
    if claim.verb in ("created", "opened"):
        return says_so
    said = claim.sentence.plain
    return bool(ONLY_ASKED.search(said) and (is_queued or says_so or A_REQUEST.search(said)))


def _closeness(claim: DeedClaim, attempt: Attempt) -> int:
    said = word_set(claim.scope) | topics(claim.scope)
    return len(said & (attempt.words | topics(attempt.name))) + bool(tool_words(claim.deed) & attempt.words)
