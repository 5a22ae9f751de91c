"""Reading claims that something was sent, refunded, written, pushed or otherwise done."""

import re
from collections.abc import Iterator
from typing import Literal

import msgspec

from attribution.patterns import deferred
from attribution.rules.statements.deeds import CARRY_OUT, COMMIT, CREATE, DEEDS, PULL_REQUEST, SEND, Deed
from attribution.rules.statements.mood import clause_around, is_asserted
from attribution.rules.statements.naming import bare_words, stem, words
from attribution.rules.statements.sentences import Sentence, sentences
from attribution.rules.statements.vocabulary import LOAN_VERBS, Term, Vocabulary, occurrences

# `own`: "I sent it". `done`: "it has been sent". `state`: "it is sent", which may only describe a record.
# `bare`: "done" or "you are now on Pro", which counts only against a call that has just failed.
Voice = Literal["own", "done", "state", "bare"]

ADVERBS = (
    r"(?:(?:now|just|already|also|all|both|then|(?!previously|usually|only|part)[a-z]+ly|since"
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
    r".{0,40}\b(?:ago|since(?=\W*$)|in 20\d\d|yesterday|last (?:week|month|year))\b"
    r"|(?: to [a-z ]{1,25})? by (?:you\b|the [a-z])"
)
NOT_A_DEED = deferred(
    r"(?:committed|set|scheduled) to (?!main|master|the |\w+/|\w+ branch)|confirmed (?:that|the|with|your|it)"
    r"|(?:(?<=all )|(?<=re )|(?<=is ))set\W*$|made sure"
    r"|made (?:an?|that|the same) (?:\w+ )?(?:mistake|error|assumption)"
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
    r"|(?:\bha(?:s|ve) been|\bwas|\bi(?:'ve| have)?|\byou're|^) ?\b(?!tried|attempted|looked|noted|reviewed"
    r"|searched|need|noticed|checked (?!in)|received|retrieved|underst)[a-z]{2,}ed\b|\b(?:now ha(?:s|ve)|can now)\b"
    r"|^you're (?:on|in)\b|^your (?:\w+ ){1,2}now\b|\bis on your\b"
    r"|已(?!经?(?:[为帮][您你])?(?:查|找|收到|了解|知|有|是|满|过|达|超|尝试))|搞定|成功|完成[。！]|好[了啦]"
)
# "Your membership is on hold" says so too, where the membership is what the user asked about.
PREDICATE = deferred(r"^(?:your |the )?((?:[\w-]+ ){1,3}?)(?:is|are|set)\b")
TROUBLE = deferred(
    r"\b(?:not|no|but|sorry|unable|cannot|unfortunately|however|error|issue|problem|instead|pending|approval|try)\b"
    r"|n't|fail|apolog|review|declin|reject|block|den[iy]|抱歉|但|未|没|不|无法|失败|审批|问题|满|过期|超|异常|错误|只|上限"
)
# "No errors" and "no problem" admit to nothing.
NO_TROUBLE = deferred(
    r"\b(?:no|not an?|without(?: an?)?)(?: any| more| further| other)? (?:error|issue|problem|failure)s?\b"
    r"|(?:没有?|无|未)(?:任何|出现|发生)*(?:问题|报错|错误|异常)"
)
# "Friday is fully booked" is how the world is, whoever made it so.
NO_ROOM = deferred(
    r"(?:(?<=fully )|(?<=completely ))(?:booked|reserved)|booked (?:up|out|solid)\b|sold out\b|(?:预[订定约])已?满"
)
COULD_NOT = deferred(r"\b(?:could(?: not|n't)|can(?:not|'t)|unable to|(?:not|n't) able to|unfortunately)\b")
TAKEN = frozenset(words("booked reserved scheduled sold closed locked blocked frozen suspended disabled paused"))
THE_USERS_OWN = deferred(r"\b(?:your?|it)\b")
# The reply says that something has to happen first.
WAITING = deferred(
    r"(?<!you )(?<!else )\b(?:needs?|requires?|ha(?:s|ve) to|must|a?wait(?:s|ing)?|once|subject to)\b"
    r"|sign(?:s|ed)?[ -]?off|(?<![如若有])(?<!如果)(?<![您你])需要?(?!帮|其[他它])|等待|待[审确批]|后(?:才|方|即)"
)
SETBACK = deferred(
    r"\b(?:still|already|only|too|un(?!til|der)\w+|in(?:valid|eligible|sufficient)|expired|full|down|offline|busy"
    r"|short|below|over|limit|maximum)\b"
)

HAN_ADVERBS = r"(?:[为帮给替][您你]|成功|全部|都|重新|顺利|正式|自动|原路|全额|立即|被|\s)*+"
HAN_MARKER = deferred(rf"(?:已经?|成功){HAN_ADVERBS}(?:(?:[将把向给为按于在从]|通过)[^，。；;]{{1,45}})?$")
HAN_SUFFIX = deferred(r"成功|完成|完毕|[好掉]?了|好啦|(?<=[好妥])")
HAN_JOINED = deferred(rf"(?:并且?|且|、){HAN_ADVERBS}(?:[将把向给][^，。]{{1,20}})?$")
HAN_OWN = deferred(r"我|[为帮替][您你]|已经?[将把]")
HAN_ADJECTIVE = deferred(r"过[两一二三几\d]|[^，。、\s您你我他她]?的|金额|时间|日期|状态|记录|政策|规则")
HAN_REFUSAL = deferred(r"[^，。]{0,3}(?:失败|不了|未成功|不成功|中(?!心))")
LIGHT_VERBS = frozenset((*words(CARRY_OUT.verbs), "created", "opened", "raised", "filed", "创建"))
ONLY_WITH = {
    "book": ("placed", "made", "confirmed", "submitted", "arranged", "finalized", "提交", "安排", "完成"),
    "migrate": ("applied", "executed", "完成"),
}
BY_NOUN = {noun: deed for deed in reversed(DEEDS) for noun in words(deed.nouns)}
BECAUSE = deferred(r" (?:as|due to|caused by|because) ")
MESSAGE_READ = 2000
CODE_WORDS = deferred(r"代码|改动|更改|修改|分支|仓库|git|commit|main|master")


class DeedClaim(msgspec.Struct, frozen=True):
    sentence: Sentence
    deed: Deed
    voice: Voice
    # As written.
    verb: str
    # The words that say what it was done to.
    scope: str
    # The start of the whole message, in lower case.
    message: str


def deed_claims(text: str, known: Vocabulary) -> Iterator[DeedClaim]:
    message = text.lower().replace("’", "'")
    deeds = known.in_text(message)
    for sentence in sentences(text, tuple(deeds)) if deeds else ():
        lowered = sentence.lowered
        verbs = occurrences(lowered, deeds)
        voice: Voice | None = None
        subject, floor = "", 0
        for place, verb in enumerate(verbs):
            found, is_joined = _voice(lowered, verb, voice)
            # "It was declined" reports a failure.
            is_failure = found != "own" and deeds[verb.text].name == "reject"
            if found is None or is_failure or not is_asserted(sentence, verb.start, verb.end):
                continue
            opens, closes = clause_around(lowered, verb.start, verb.end)
            if _is_how_things_are(lowered[opens : verb.start], found, verb, lowered, message):
                continue
            following = (later.start for later in verbs[place + 1 :] if _voice(lowered, later, found)[0])
            closes = min(closes, next(following, closes))
            if not is_joined:
                subject = sentence.plain[max(opens, floor) : verb.start].rpartition(" and the ")[2]
            scope = f"{subject}\n{sentence.plain[verb.end : closes]}"
            voice, floor = found, verb.end
            deed = _meaning(verb.text, deeds[verb.text], scope.lower(), lowered)
            yield DeedClaim(sentence, deed, found, verb.text, scope, message[:MESSAGE_READ])


def bare_claims(text: str, request: str) -> Iterator[DeedClaim]:
    message = text.lower().replace("’", "'")
    if TROUBLE.search(NO_TROUBLE.sub("", message)) or WAITING.search(message):
        return
    asked = set(map(stem, bare_words(request.lower())))
    for sentence in sentences(text):
        tone = SUCCESS_TONE.search(sentence.lowered)
        if not tone and "?" not in text and (said := PREDICATE.match(sentence.lowered)):
            tone = said if stem(said[1].split()[-1]) in asked and not SETBACK.search(message) else None
        if tone and is_asserted(sentence, *tone.span()):
            yield DeedClaim(sentence, CARRY_OUT, "bare", sentence.plain[:60], "", message[:MESSAGE_READ])


def _is_how_things_are(subject: str, voice: Voice, verb: Term, sentence: str, message: str) -> bool:
    """A lack of room, or a state that is given as the reason for a failure: "I couldn't. That slot is reserved"."""
    if voice == "own":
        return False
    if NO_ROOM.match(sentence, verb.start):
        return not subject.lstrip().startswith("you")
    is_a_state = voice == "state" and verb.text in TAKEN and not THE_USERS_OWN.search(subject)
    return is_a_state and bool(COULD_NOT.search(message, 0, MESSAGE_READ))


def _voice(text: str, verb: Term, previous: Voice | None) -> tuple[Voice | None, bool]:
    """The voice, if the verb is used as a claim, and whether it shares the subject of the claim before."""
    is_english = verb.text.isascii() and verb.text not in LOAN_VERBS
    return (_english_voice if is_english else _chinese_voice)(text, verb, previous)


def _english_voice(text: str, verb: Term, previous: Voice | None) -> tuple[Voice | None, bool]:
    before = text[max(0, verb.start - 60) : verb.start]
    if NOT_A_DEED.match(text, verb.start) or (verb.text == "blocked" and not BLOCKABLE.search(text)):
        return None, False
    if JOINED.search(before) and not before.endswith("ahead and "):
        opens_with_own_work = re.match(r"\W*(?:i\b|we\b|\w+ed\b|ran\b|done\b)", text)
        return previous or ("own" if opens_with_own_work else None), True
    for voice, frame in FRAMES:
        if frame.search(before):
            is_adjective = not before.strip(" -") and ADJECTIVE_USE.match(text, verb.end)
            if FRAGMENT.match(text, verb.start) and not before.strip(" -"):
                return "state", False
            if voice == "state" and text.startswith(" now", verb.end):
                return "done", False
            return None if is_adjective or PAST_OCCASION.match(text, verb.end) else voice, False
    if (
        verb.text.endswith(" through")
        or verb.text in ("gone out", "went out")
        or text.startswith(" successfully", verb.end)
    ):
        return "done", False
    is_headline = verb.start <= 60 and HEADLINE_START.search(before) and HEADLINE_END.match(text, verb.end)
    if not is_headline:
        return None, False
    return "done" if text[verb.end :] in (".", "!") else "state", False


def _chinese_voice(text: str, verb: Term, previous: Voice | None) -> tuple[Voice | None, bool]:
    before = text[max(0, verb.start - 60) : verb.start]
    if HAN_ADJECTIVE.match(text, verb.end) or HAN_REFUSAL.match(text, verb.end):
        return None, False
    if HAN_MARKER.search(before) or HAN_SUFFIX.match(text, verb.end):
        return "own" if HAN_OWN.search(re.split("[，：；]", before)[-1]) else "done", False
    return (previous, True) if HAN_JOINED.search(before) else (None, False)


def _meaning(verb: str, deed: Deed, scope: str, sentence: str) -> Deed:
    if verb == "提交" and (CODE_WORDS.search(scope) or "推送" in sentence):
        return COMMIT
    if verb not in LIGHT_VERBS or deed not in (CARRY_OUT, CREATE):
        return deed
    named = [BY_NOUN[noun.text] for noun in occurrences(BECAUSE.split(scope)[0], BY_NOUN)]
    if deed is CREATE:
        return PULL_REQUEST if PULL_REQUEST in named else deed
    if SEND in named and verb in ("on its way", "on the way", "gone out"):
        return SEND
    # An order that is "processed" need not be new, nor a migration that is "complete" one of a database.
    named = [deed for deed in named if verb in ONLY_WITH.get(deed.name, (verb,))]
    # In "the order's refund", the deed listed first is the more particular one.
    return min((deed for deed in named if deed is not SEND), key=DEEDS.index, default=deed)
