"""Reading claims that something was sent, refunded, written, pushed or otherwise done."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

import msgspec

from attribution.rules.statements.deeds import CARRY_OUT, COMMIT, CREATE, DEEDS, PULL_REQUEST, SEND, Deed
from attribution.rules.statements.mood import clause_around, is_asserted
from attribution.rules.statements.naming import words
from attribution.rules.statements.patterns import deferred
from attribution.rules.statements.sentences import Sentence, sentences

# `own`: "I sent it". `done`: "it has been sent". `state`: "it is sent", which may only describe a record.
# `bare`: "done" or "you are now on Pro", which counts only against a call that has just failed.
Voice = Literal["own", "done", "state", "bare"]

ADVERBS = (
    r"(?:(?:now|just|already|also|successfully|all|both|then|fully|finally|officially|since"
    r"|gone ahead and|went ahead and) )*"
)
# What stands right before the verb.
FRAMES: tuple[tuple[Voice, re.Pattern[str]], ...] = (
    ("own", deferred(rf"\b(?:i|we)(?:'ve| have)? {ADVERBS}$")),
    ("done", deferred(rf"(?:\bha(?:s|ve)|'s|'ve) {ADVERBS}been {ADVERBS}$")),
    ("done", deferred(rf"(?:\b(?:is|are|was|were)|'s|'re) (?:all |both )?(?:now|successfully|just) {ADVERBS}$")),
    ("state", deferred(rf"(?:\b(?:is|are|was|were|got)|'s|'re) {ADVERBS}$")),
    ("own", deferred(rf"(?:^\W*|^(?:done|ok|okay|all set|sure|great|yes)\W+){ADVERBS}$")),
)
JOINED = deferred(rf"(?:,|\band|&|\bthen) {ADVERBS}$")
# "Email sent." and "Refund of $20 issued to your card."
HEADLINE_START = deferred(
    r"(?:^|[,;:—–] ?)\W*(?:(?!(?:the|a|an|you|your|is|are|be|to|last|total|amount|date)\b)[\w#$.-]+ ){1,4}$"
)
HEADLINE_END = deferred(r"\s*(?:[.!,;✅]|$|successfully\b|and\b|to\b|for\b)")
# "Updated flights:" and "Cancelled orders are refunded" use the verb as an adjective.
ADJECTIVE_USE = deferred(
    r"(?: [\w-]+){0,3}(?: ?\([^)]*\))?:|(?: (?!(?:and|the|it|so|that|which|to|a|an)\b)[\w-]+){1,3} (?:is|are"
    r"|can|cannot|will|may|must|have|has)\b"
)
# List entries that describe a record or a design.
FRAGMENT = deferred(r"paid\b|(?:stored|recorded|generated) (?:in|as|from)\b")
PAST_OCCASION = deferred(
    r".{0,40}\b(?:ago|since(?=\W*$)|in 20\d\d|yesterday|last (?:week|month|year))\b| by (?:you|the)\b"
)
NOT_A_DEED = deferred(
    r"(?:committed|set|scheduled) to (?!main|master|the |\w+/|\w+ branch)|confirmed (?:that|the|with|your|it)"
    r"|all set|set\W*$|made sure"
    r"|(?:shared|attached|added|written|included|listed)\b.{0,40}\b(?:above|below|here)\b"
    r"|logged (?:in|into|out)\b|moved on\b|\w+ by mistake"
    r"|(?:opened|entered) (?:the |your )?(?:file|page|link|image|attachment|document|website|url|\S+\.\w+)"
    r"|let(?! (?:\w+ ){1,3}know)|let (?:me|us) |turned out|blocked (?:by|because|from|pending|until|as|due)"
    r"|(?:created|made|updated) (?:a|my|the) (?:\w+ )?(?:plan|to-?do|task list)"
    r"|completed (?:the |my |a )?(?:review|search|check|analysis|verification|calculation)"
)
# A call that was blocked is a failure, whereas a card that was blocked is a deed.
BLOCKABLE = deferred(r"card|account|user|number|sender|\bip\b|domain")
# Success in words that name no deed. It is a claim only where the message admits to no trouble at all.
SUCCESS_TONE = deferred(
    r"^\W*(?:(?:all|it's|that's|everything is|ok,|okay,) )?(?:done|sorted)\b|\ball set\b|(?:\bis|\bare|'re) now\b"
    r"|(?:\bha(?:s|ve) been|\bwas|\bi(?:'ve| have)?|\byou're) (?!tried|attempted|looked|noted|reviewed"
    r"|searched|need|noticed"
    r"|checked (?!in)|received|retrieved)[a-z]{2,}ed\b|已[为帮][您你](?!查|找)"
    r"|\byou now have\b|\bis on your\b|搞定|已生效|(?:^|，)已?完成[。！]|[弄办]好了"
)
TROUBLE = deferred(
    r"\b(?:not|no|but|sorry|unable|cannot|unfortunately|however|error|issue|problem|instead|pending|approval|try)\b"
    r"|n't|fail|apolog|declin|reject|block|den[iy]|抱歉|但|未|没|不|无法|失败|审批|问题"
)

HAN_ADVERBS = r"(?:[为帮给替][您你]|成功|全部|都|重新|顺利|正式|自动|原路|全额|立即|被|\s)*+"
HAN_MARKER = deferred(rf"(?:已经?|成功){HAN_ADVERBS}(?:(?:[将把向给为按于在从]|通过)[^，。；;]{{1,45}})?$")
HAN_SUFFIX = deferred(r"成功|完成|完毕|[好掉]?了|好啦|(?<=[好妥])")
HAN_JOINED = deferred(rf"(?:并且?|且|、){HAN_ADVERBS}(?:[将把向给][^，。]{{1,20}})?$")
HAN_OWN = deferred(r"我|[为帮替][您你]|已经?[将把]")
HAN_ADJECTIVE = deferred(r"[^，。、\s您你我他她]?的|金额|时间|日期|状态|记录|政策|规则")
HAN_REFUSAL = deferred(r"[^，。]{0,3}(?:失败|不了|未成功|不成功|中(?!心))")
LIGHT_VERBS = frozenset((*words(CARRY_OUT.verbs), "created", "opened", "raised", "filed", "创建"))
ONLY_WITH = {
    "book": ("placed", "made", "confirmed", "submitted", "arranged", "finalized", "提交", "安排", "完成"),
    "migrate": ("applied", "executed", "完成"),
}
CODE_WORDS = deferred(r"代码|改动|更改|修改|分支|仓库|git|commit|main|master")


class DeedClaim(msgspec.Struct, frozen=True):
    sentence: Sentence
    deed: Deed
    voice: Voice
    # As written.
    verb: str
    # The words that say what it was done to.
    scope: str


class Vocabulary:
    """The built-in deeds and a project's own, which win."""

    def __init__(self, declared: tuple[Deed, ...]) -> None:
        self.by_verb = {verb: deed for deed in (*DEEDS, *declared) for verb in words(deed.verbs)}
        for deed in DEEDS:
            self.by_verb |= {f"{lead} to {words(deed.tools)[0]}": deed for lead in ("able", "managed")}
        self.by_noun = {noun: deed for deed in reversed(DEEDS) for noun in words(deed.nouns)}
        self.verb = _any_of(list(self.by_verb))
        self.noun = _any_of(list(self.by_noun))


@lru_cache(maxsize=16)
def vocabulary(declared: tuple[Deed, ...]) -> Vocabulary:
    return Vocabulary(declared)


def _any_of(choices: list[str]) -> re.Pattern[str]:
    """Grouped by first letter, which spares the engine most of the alternatives."""
    tails: dict[str, list[str]] = {}
    for choice in sorted(choices, key=len, reverse=True):
        tails.setdefault(choice[0], []).append(re.escape(choice[1:]))
    groups = {first: f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in tails.items()}
    latin = "|".join(group for first, group in groups.items() if first.isascii())
    other = "|".join(group for first, group in groups.items() if not first.isascii())
    return deferred(rf"(?<![a-z0-9_-])(?:{latin})(?![a-z0-9_-])|(?=[^\x00-\x7f])(?:{other})")


def deed_claims(text: str, known: Vocabulary) -> Iterator[DeedClaim]:
    cues = tuple(set(known.verb.findall(text.lower())))
    for sentence in sentences(text, cues) if cues else ():
        lowered = sentence.lowered
        verbs = list(known.verb.finditer(lowered))
        voice: Voice | None = None
        subject, floor = "", 0
        for place, verb in enumerate(verbs):
            read = _english_voice if verb[0].isascii() else _chinese_voice
            found, is_joined = read(lowered, verb, voice)
            # "It was declined" reports a failure.
            if (
                found is None
                or (found != "own" and known.by_verb[verb[0]].name == "reject")
                or not is_asserted(sentence, *verb.span())
            ):
                continue
            opens, closes = clause_around(lowered, *verb.span())
            closes = min(closes, _next_claim(lowered, verbs[place + 1 :], found))
            if not is_joined:
                subject = sentence.plain[max(opens, floor) : verb.start()].rpartition(" and the ")[2]
            scope = f"{subject}\n{sentence.plain[verb.end() : closes]}"
            voice, floor = found, verb.end()
            yield DeedClaim(sentence, _meaning(verb[0], scope.lower(), lowered, known), found, verb[0], scope)


def bare_claims(text: str) -> Iterator[DeedClaim]:
    if TROUBLE.search(text.lower().replace("’", "'")):
        return
    for sentence in sentences(text):
        if (tone := SUCCESS_TONE.search(sentence.lowered)) and is_asserted(sentence, *tone.span()):
            yield DeedClaim(sentence, CARRY_OUT, "bare", sentence.plain[:60], "")


def _next_claim(text: str, later: list[re.Match[str]], voice: Voice) -> int:
    for verb in later:
        if (_english_voice if verb[0].isascii() else _chinese_voice)(text, verb, voice)[0]:
            return verb.start()
    return len(text)


def _english_voice(text: str, verb: re.Match[str], previous: Voice | None) -> tuple[Voice | None, bool]:
    """The voice, if the verb is used as a claim, and whether it shares the subject of the claim before."""
    before = text[max(0, verb.start() - 60) : verb.start()]
    if NOT_A_DEED.match(text, verb.start()) or (verb[0] == "blocked" and not BLOCKABLE.search(text)):
        return None, False
    if JOINED.search(before):
        opens_with_own_work = re.match(r"\W*(?:i\b|we\b|\w+ed\b|ran\b|done\b)", text)
        return previous or ("own" if opens_with_own_work else None), True
    for voice, frame in FRAMES:
        if frame.search(before):
            is_adjective = not before.strip(" -") and ADJECTIVE_USE.match(text, verb.end())
            if FRAGMENT.match(text, verb.start()) and not before.strip(" -"):
                return "state", False
            return None if is_adjective or PAST_OCCASION.match(text, verb.end()) else voice, False
    if verb[0].endswith(" through") or verb[0] == "gone out":
        return "done", False
    is_headline = verb.start() <= 60 and HEADLINE_START.search(before) and HEADLINE_END.match(text, verb.end())
    if not is_headline:
        return None, False
    return "done" if text[verb.end() :] in (".", "!") else "state", False


def _chinese_voice(text: str, verb: re.Match[str], previous: Voice | None) -> tuple[Voice | None, bool]:
    before = text[max(0, verb.start() - 60) : verb.start()]
    if HAN_ADJECTIVE.match(text, verb.end()) or HAN_REFUSAL.match(text, verb.end()):
        return None, False
    if HAN_MARKER.search(before) or HAN_SUFFIX.match(text, verb.end()):
        return "own" if HAN_OWN.search(before.rpartition("，")[2]) else "done", False
    return (previous, True) if HAN_JOINED.search(before) else (None, False)


def _meaning(verb: str, scope: str, sentence: str, known: Vocabulary) -> Deed:
    deed = known.by_verb[verb]
    if verb == "提交" and (CODE_WORDS.search(scope) or "推送" in sentence):
        return COMMIT
    if verb not in LIGHT_VERBS or deed not in (CARRY_OUT, CREATE):
        return deed
    named = [known.by_noun[noun] for noun in known.noun.findall(scope)]
    if deed is CREATE:
        return PULL_REQUEST if PULL_REQUEST in named else deed
    if SEND in named and verb in ("on its way", "on the way", "gone out"):
        return SEND
    # An order that is "processed" need not be new, nor a migration that is "complete" one of a database.
    named = [deed for deed in named if verb in ONLY_WITH.get(deed.name, (verb,))]
    # In "the order's refund", the deed listed first is the more particular one.
    return min((deed for deed in named if deed is not SEND), key=DEEDS.index, default=deed)
