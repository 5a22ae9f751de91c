"""The user tells the agent that it got something wrong."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from attribution.actions import Activity
from attribution.categories import CategoryId
from attribution.patterns import deferred
from attribution.rules.leads.quoting import QUOTE_LENGTH, quote_call, sentence_with
from attribution.rules.protocol import Hit, Rule
from attribution.rules.statements.naming import words
from ingest.trajectory import PERSON


class Correction(NamedTuple):
    kind: str
    category: CategoryId
    weight: float
    pattern: re.Pattern[str]


CUES = words(
    "what~i didn did~not never isn can't can’t doesn haven not~right not~correct not~true wrong incorrect said told"
    " asked meant forgot missed still mis mix why undo revert confusion interrupted"
    " 不 错 没 漏 忘 说 还是 仍然 改回 误会 谁让 要的是"
)
CORRECTIONS = (
    Correction(
        "not what was asked",
        "requirement",
        0.55,
        deferred(
            r"\bnot what i (?:asked|said|meant|wanted|requested)"
            r"|\bi (?:didn't|did not|never) (?:ask|tell you|request|say)\b"
            r"|\byou(?:'ve| have)? (?:misunderstood|misread|(?:\w+ed|sent|got|took) (?:it |the )wrong)"
            r"|\bi (?:said|told you|asked (?:you )?(?:for|to))\b.{0,80}\bnot\b|^no\W+i (?:said|told|asked|meant)"
            r"|\bwhy did you (?:change|delete|remove|cancel|edit|send)"
            r"|^(?:please )?(?:undo|revert) (?:that|this|it|your)"
            r"|不是我[要说想]的|我(?:没有?|不是)(?:让|叫|要求)你|我[说要]的是|你(?:理解|搞|弄|改|发|订)错|谁让你|改回去"
        ),
    ),
    Correction(
        "wrong answer",
        "misreport",
        0.45,
        deferred(
            r"(?<!if )\b(?:that|this|it)(?:'s| is) (?:\w+ly )?(?:wrong|incorrect|not (?:right|correct|true))"
            r"|\b(?:that|this) (?:isn't|can't be|doesn't (?:look|seem|sound)) (?:right|correct|true)"
            r"|\byou(?:'re| are) (?:wrong|mistaken)"
            r"|\byou (?:said|told me)\b.{0,100}\bbut\b|(?<!对)不对(?!外|称)|(?<!我)[算说写]错了|^错了"
            r"|你(?:刚才)?说.{0,40}(?:但|可是)"
        ),
    ),
    Correction(
        "work left undone",
        "incomplete-change",
        0.45,
        deferred(
            r"(?<!if )\byou (?:forgot|missed|didn't|did not|never|haven't) (?!need|have to)"
            r"|^(?!.*\bif\b).*\bstill (?:fail|broken|(?:does|is)(?:n't| not) work|not work)"
            r"|\b(?:that|it|this) (?:didn't|did not) (?:work|fix)|你(?:忘了|漏了|漏掉|还?没有?[改做加发])"
            r"|还是(?:不行|报错|失败)|仍然(?:报错|失败)"
        ),
    ),
    Correction(
        "misunderstanding",
        "requirement",
        0.1,
        deferred(
            r"\bthere(?:'s| is| \w+ (?:be|have been|to be)| has been) (?:a|an|some) (?:mix-?up|misunderstanding"
            r"|mistake|confusion)|误会"
        ),
    ),
    Correction("interrupted", "requirement", 0.15, deferred(r"^\[request interrupted by user")),
)
# "That's wrong" answers this, and says that the record is.
ASKS_IF_RIGHT = deferred(
    r"\b(?:is|are) (?:this|that|it|these)\b[^.?]{0,30}\b(?:correct|right|up to date)\?"
    r"|\b(?:if|whether)\b[^.?]{0,40}\b(?:is|are) (?:still )?(?:in)?correct\b|是否(?:正确|有误)|对吗",
    re.IGNORECASE,
)
INVITED = 0.1
ANY_CORRECTION = deferred("|".join(correction.pattern.pattern for correction in CORRECTIONS))


def check(activity: Activity) -> Iterator[Hit]:
    answered: int | None = None
    for number, step in activity.run.numbered():
        if step.kind in ("message", "tool") and step.actor != PERSON:
            answered = number
        elif step.kind == "user" and step.actor == PERSON and answered:
            if said := sentence_with(ANY_CORRECTION, step.text, CUES):
                plain = said.lower().replace("’", "'")
                correction = next((each for each in CORRECTIONS if each.pattern.search(plain)), CORRECTIONS[0])
                corrected = activity.run.step(answered)
                is_invited = correction.kind == "wrong answer" and ASKS_IF_RIGHT.search(corrected.text)
                yield Hit(
                    step=answered,
                    summary=f"The user corrected this: “{said[:QUOTE_LENGTH]}”",
                    evidence=quote_call(corrected.call) if corrected.call else corrected.text[:QUOTE_LENGTH],
                    weight=INVITED if is_invited else correction.weight,
                    kind=correction.kind,
                    category=correction.category,
                    related_steps=[number],
                )
            answered = None


RULE = Rule("user-correction", 1, "requirement", "The user corrects the agent.", check)
