"""What the user asked for, or ruled out, before a change was made."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile

from attribution.patterns import deferred
from ingest.trajectory import PERSON, Run

# A request is read this far. What lies beyond is pasted material.
READ_CHARACTERS = 20_000
CLAUSE_CHARACTERS = 400
# In a long conversation, this many of the latest matching clauses count, and names come from the first message and
# this many of the latest.
CLAUSES_KEPT = 50
MESSAGES_KEPT = 20
_FENCED = deferred(r"```.*?```", re.DOTALL)
_CLAUSE_END = deferred(
    r"[\n;；。！？]|[.!?](?:\s|$)|\bbut\b|但是?|不过|[,，] ?(?=do not|don['’]t|不要|别|不能|不许)|(?=\bwithout\b)"
)
_NEGATION = deferred(
    r"\b(?:do not|don['’]?t|never|must not|mustn['’]t|should not|shouldn['’]t|may not|not allowed|not to|without|avoid"
    r"|instead of|rather than|no (?:skipp|delet|chang|mock|edit|remov|break)\w*)\b"
    r"|不要|(?<![分区特级类识个])别|不能|不许|不准|不得|不可|不应|不允许|禁止|请勿|切勿|不(?=[改修删动跳])"
)
# The user says that a check fails, or wants one to pass.
FAILING = deferred(
    r"\b(?:make|get)\b.{0,40}\b(?:pass|green)|(?:test\w*|\bci|\bbuild|\bsuite)\b.{0,30}\b(?:fail|red\b|broken)"
    r"|(?:failing|broken).{0,20}test|(?:测试|用例|test\w*|ci).{0,10}(?:失败|通过|不过|挂|红了|报错)"
)
_QUESTION = deferred(r"\s*(?:why|who|what|did|was)\b|.{0,40}(?:为什么|为啥|是谁)")


class Requests:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._matches: dict[re.Pattern[str], list[tuple[int, str, bool]]] = {}

    @cached_property
    def _messages(self) -> list[tuple[int, str]]:
        return [
            (number, step.text[:READ_CHARACTERS].lower())
            for number, step in self._run.numbered()
            if step.kind == "user" and step.actor == PERSON
        ]

    @cached_property
    def _clauses(self) -> list[tuple[int, str]]:
        return [
            (number, clause)
            for number, text in self._messages
            for clause in _CLAUSE_END.split(_FENCED.sub("\n", text))
            if clause
        ]

    def _matching(self, wording: re.Pattern[str], step: int) -> list[tuple[int, str, bool]]:
        """The latest clauses with this wording before `step`, latest first, and whether each is negated."""
        if wording not in self._matches:
            self._matches[wording] = [
                (number, clause[:CLAUSE_CHARACTERS], bool(_NEGATION.search(clause)))
                for number, clause in self._clauses
                if wording.search(clause, 0, CLAUSE_CHARACTERS) and not _QUESTION.match(clause)
            ]
        end = bisect_left(self._matches[wording], (step, "", False))
        return self._matches[wording][max(0, end - CLAUSES_KEPT) : end][::-1]

    def asking(self, wording: re.Pattern[str], step: int) -> list[str]:
        """The clauses that ask for it, since the user last ruled it out."""
        return [clause for _, clause, _ in takewhile(lambda found: not found[2], self._matching(wording, step))]

    def asked(self, wording: re.Pattern[str], step: int, naming: Iterable[str] | None = None) -> bool:
        """Whether the latest word on it, before `step`, was a request. With `naming`, it must name one of them."""
        names = None if naming is None else [name.lower() for name in naming if self.mention(name, step)]
        for _, clause, negated in self._matching(wording, step) if names != [] else ():
            if names is None or any(_names(clause, name) for name in names):
                return not negated
        return False

    def ruled_out(self, wording: re.Pattern[str], step: int) -> bool:
        return any(negated for _, _, negated in self._matching(wording, step))

    def said(self, wording: re.Pattern[str], step: int) -> bool:
        return bool(self._matching(wording, step))

    def mention(self, name: str, step: int) -> bool:
        """Anywhere in a message before `step`, pasted code and output included."""
        end = bisect_left(self._messages, (step, ""))
        recent = (*self._messages[: min(1, end)], *self._messages[max(1, end - MESSAGES_KEPT) : end])
        return bool(name) and any(_names(text, name.lower()) for _, text in recent)


def _names(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?<![a-z0-9_]){re.escape(name)}(?![a-z0-9_])", text))
