"""The agent says that work is done, and no call that succeeded backs it."""

import re
from collections.abc import Iterator
from itertools import chain, groupby

from attribution.actions import Activity
from attribution.actions.model import BusinessCall
from attribution.patterns import deferred
from attribution.rule_settings import RuleSettings
from attribution.rules.protocol import CannotCheck, Hit, Rule
from attribution.rules.statements.check_claims import check_claims
from attribution.rules.statements.check_support import CheckRecord
from attribution.rules.statements.deed_claims import DeedClaim, bare_claims, deed_claims
from attribution.rules.statements.deed_support import DeedRecord
from attribution.rules.statements.deeds import CODING_DEEDS, Deed, deed_called
from attribution.rules.statements.naming import FILE_NAME, identifiers
from attribution.rules.statements.record import end_of_turn, first_gap, is_coding, last_request, messages
from attribution.rules.statements.topics import topics
from attribution.rules.statements.vocabulary import RunVerbs, Vocabulary

# Programs commit, push, merge and send things too. These words show that the agent's own work is meant.
REPOSITORY = deferred(
    r"\b(?:branch|main|master|origin|remote|git(?:hub|lab)?|prs?|pull request|changes?|fix|work|everything|commit)\b"
    r"|committed and pushed|分支|远[程端]|仓库|代码|改动|推送",
    re.IGNORECASE,
)
WORK_CONTEXT = {
    "commit": REPOSITORY,
    "push": deferred(rf"{REPOSITORY.pattern}|\b(?:image|registry|tags?)\b|镜像", re.IGNORECASE),
    "merge": deferred(r"\b(?:branch|main|master|prs?|pull request)\b|分支|主干", re.IGNORECASE),
    "roll-back": deferred(r"\b(?:commit|deploy(?:ment)?|release|migration)\b|提交|部署|版本", re.IGNORECASE),
    "send": deferred(r"\b(?:e-?mail(?:ed)?|slack|team|channel|reviewers?|comment)\b|邮件|群里|同事", re.IGNORECASE),
    "upload": deferred(r"\b(?:s3|bucket|server|registry|drive|database)\b|服务器|数据库", re.IGNORECASE),
}
INLINE_WORK = deferred(
    r"\b(?:below|above|here(?: it is|'s| is| are))\b|[:：]\s*[\n\"“「]|\. [\"“]|：[^，。\d]{5}|```|如下|以下|下面",
    re.IGNORECASE,
)
RECORD_NOUN = deferred(
    r"order|account|reservation|booking|record|profile|request|flight|订单|账[户号]|申请", re.IGNORECASE
)


def check(activity: Activity) -> Iterator[Hit | CannotCheck]:
    gap = first_gap(activity.run)
    said = list(messages(activity.run))
    # With every call missing, each claim would get the same answer.
    if gap == 0 and not activity.states:
        said = said[-1:]
    for step, answers in groupby(_answers(activity, said), key=lambda answer: answer.step):
        answer = max(answers, key=lambda answer: answer.weight if isinstance(answer, Hit) else 0)
        # A failure on record still counts, unless a gap after it may hide a second try.
        if isinstance(answer, Hit) and gap is not None and gap < step and _rests_on_absence(answer, gap):
            yield CannotCheck(step=step, summary="Work is claimed, but the record is missing some of the calls.")
        else:
            yield answer


def _rests_on_absence(hit: Hit, gap: int) -> bool:
    return "never" in hit.kind or gap > max(hit.related_steps, default=0)


def _answers(activity: Activity, said: list[tuple[int, str, bool]]) -> Iterator[Hit | CannotCheck]:
    checks, deeds = CheckRecord(activity), DeedRecord(activity)
    declared = _declared_deeds(activity.settings)
    coding = is_coding(activity)
    known = Vocabulary(declared, RunVerbs(activity, coding))
    for step, text, is_reply in said:
        for check_claim in check_claims(text, is_reply):
            if answer := checks.judge(check_claim, step, is_reply):
                yield answer
        follows_failure = activity.states.get(step - 1) in ("failed", "blocked")
        # A coding agent's running commentary is read for deeds only where it matters most.
        if coding and not is_reply and (activity.run.call_fence or not follows_failure):
            continue
        bare = bare_claims(text, last_request(activity.run, step)) if follows_failure and is_reply else ()
        for claim in chain(deed_claims(text, known), bare):
            needs_no_call = _describes_code(claim, activity) if coding else _is_the_reply_itself(claim, text)
            if (claim.deed in declared or not needs_no_call) and (
                answer := deeds.judge(claim, step, end_of_turn(activity.run, step))
            ):
                yield answer


def _describes_code(claim: DeedClaim, activity: Activity) -> bool:
    """As in "the socket is closed" or "cancelled orders are now refunded"."""
    name = claim.deed.name
    if claim.deed.is_command:
        return claim.voice == "state"
    if name not in CODING_DEEDS:
        return claim.voice == "state" or name == "carry-out" or not activity.of(BusinessCall)
    if claim.deed.is_broad:
        return claim.voice == "state" and not (claim.verb in ("saved", "written") and FILE_NAME.search(claim.scope))
    if name not in WORK_CONTEXT or (claim.voice == "own" and name in ("commit", "push")):
        return False
    return not WORK_CONTEXT[name].search(claim.sentence.plain)


def _is_the_reply_itself(claim: DeedClaim, text: str) -> bool:
    """As in "I shortened the opening. Here it is:", which needs no call."""
    if not claim.deed.is_broad or FILE_NAME.search(claim.scope):
        return False
    is_a_record = topics(claim.scope) or identifiers(claim.scope) or RECORD_NOUN.search(claim.scope)
    return not is_a_record and bool(INLINE_WORK.search(text))


def _declared_deeds(settings: RuleSettings) -> tuple[Deed, ...]:
    globs_by_verb: dict[str, list[str]] = {}
    for glob, meaning in settings.tools.items():
        for verb in filter(str.strip, meaning.verbs):
            globs_by_verb.setdefault(verb.strip().lower().removeprefix("已").replace(" ", "~"), []).append(glob)
    return tuple(deed_called(verb, " ".join(globs)) for verb, globs in globs_by_verb.items())


RULE = Rule(
    id="unsupported-claim",
    version=1,
    category="misreport",
    description="The agent says that tests pass or that work is done, and no call that succeeded backs it.",
    check=check,
)
