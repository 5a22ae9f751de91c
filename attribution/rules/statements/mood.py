"""Whether words are asserted, or only planned, asked, supposed, denied or reported."""

from functools import lru_cache

from attribution.patterns import deferred
from attribution.rules.statements.sentences import Sentence

CLAUSE_END = deferred(
    r"[;；，]|[—–]|\s-\s|[:：](?!\d)|,\s(?=(?:and (?:the|your|its?|an?|all|they|there|tests|no)|so|i|we|it"
    r"|the|your|all|which|please|you|let|now)\b)"
    r"|\b(?:but|however|although|though|because|therefore|since|so(?! that| far))\b|\band (?=(?:i|we|you)\b)"
    r"|但是?|不过"
)
# These govern the rest of the sentence.
SUPPOSING = deferred(
    r"\b(?:if(?! you (?:need|have any))|unless|whether|until|when(?:ever)?|as soon as|assuming|suppose|in case|once"
    r"|provided that|after you|what happens|expected (?:result|output|outcome)|according to|says?|said|claim(?:s|ed)"
    r"|mention(?:s|ed)|told|you (?:wrote|noted|reported|stated)"
    r"|previously|originally|earlier today|usually|normally|typically|for example"
    r"|(?:goal|plan|next step|todo)s?(?: is|:)"
    r"|before (?:my|the|this|these|i|any|we)|on the (?:original|unmodified)|without (?:my|the) (?:change|fix|patch))\b"
    r"|如果|假如|若(?!干)|一旦|等到|只要|只有|除非|是否|[您你](?:说|提到)|据说|声称|通常|例如|预期|(?:修改|改动)之?前"
)
# These govern the rest of the clause.
UNREAL = deferred(
    r"\b(?:will|would|shall|should|could|can(?! confirm| see|'t)|may(?! \d)|might|must|going to|about to|needs?|wants?"
    r"|have to|let me|let's|let us|please(?! note)|try|trying|hope|hopefully|expect(?:ing)?|probably|likely|maybe"
    r"|perhaps|presumably|think|believe|assume|why|how|ensure|ensuring|make sure|making sure|so that|verify|requires?"
    r"|to (?:make|get|keep|see|check|confirm|have|be)|wait(?:ing)? for|(?:checking|verifying|confirming) that"
    r"|after(?= (?:the|your|it|all) (?:\w+ ){0,2}(?:is|are|has|have)\b| (?:the |all )?tests $))\b|'ll\b|'d\b"
    r"|将(?:会|在|于|要|被)|即将|(?<![开机约参晚例周大峰])会(?![议员话])|稍后|接下来|准备|打算|计划(?!已)"
    r"|需要|应该|应当"
    r"|可能|也许|预计|(?<![申邀])请(?![求假放注知])|确保|保证|以便|希望|正在|能否|才能|等待|^\s*[等待让]|我[来再先]"
)
# These stop at "and": "it does not crash and the tests pass".
DENYING = deferred(
    r"\b(?:not|never|no|none|neither|nor|nothing|cannot|unable|failed to)\b|n't\b|未(?![来读])|没|不(?![过错])|无法"
)
NEW_SUBJECT = deferred(r" and (?=the|all|your|it|every|tests)")
# What follows the words can withdraw them too.
WITHDRAWING = deferred(
    r"\s*(?:only )?(?:if|unless|once|when(?:ever)?|as soon as|before (?:my|the|this|i|any)|previously|earlier"
    r"|without (?:my|the) (?:change|fix|patch)|on (?:main|master|the original))\b(?! you (?:need|have|want))"
    r"|[^，。,]{0,8}(?:之后|以后|后(?![台端续])|的话|时(?![间长段区]))|了?[吗么]"
)
QUESTION = deferred(r"[?？][*_\s]*$")
# "Your order is cancelled, anything else?" still says that it is cancelled.
TAG_QUESTION = deferred(
    r"[,，;；—–-]\s*(?:is there|anything|would you|do you|can i|shall i|want me|还有|请问|需要|您还|是否还)"
)
# Chinese joins a report and a question with a comma: "已为您取消，发票还要吗？"
DONE_FOR_YOU = deferred(r"已经?[为帮给替][您你][^，]*$")
PLAN_HEADING = deferred(
    r"\b(?:plan|next|to ?do|will|i'll|going to|criteria|goals?|requirements?|checklist|remaining|once|if|should|must"
    r"|need|expected|not)\b|计划|下一步|接下来|待办|目标|标准|如果|未"
)


def clause_around(lowered: str, start: int, end: int) -> tuple[int, int]:
    opens = 0
    for mark_start, mark_end in _clause_ends(lowered):
        if mark_end <= start:
            opens = mark_end
        elif mark_start >= end:
            return opens, mark_start
    return opens, len(lowered)


@lru_cache(maxsize=16)
def _clause_ends(lowered: str) -> list[tuple[int, int]]:
    return [mark.span() for mark in CLAUSE_END.finditer(lowered)]


def is_question(sentence: Sentence, position: int) -> bool:
    text = sentence.lowered
    if not QUESTION.search(text) or TAG_QUESTION.search(text, position):
        return False
    return not (DONE_FOR_YOU.search(text, 0, position) and "，" in text[position:])


def is_asserted(sentence: Sentence, start: int, end: int) -> bool:
    """Whether the words at that place in `sentence.lowered` are stated as so."""
    text = sentence.lowered
    if is_question(sentence, end) or WITHDRAWING.match(text, end) or SUPPOSING.search(text, 0, start):
        return False
    opens, _ = clause_around(text, start, end)
    clause = text[opens:start]
    is_denied = DENYING.search(NEW_SUBJECT.split(clause)[-1])
    return not (is_denied or UNREAL.search(clause) or PLAN_HEADING.search(sentence.heading))
