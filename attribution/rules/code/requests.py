"""What the user asked for, or ruled out, before a change was made."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property

from ingest.trajectory import PERSON, Run

# A request is read this far. What lies beyond is pasted material.
READ_CHARACTERS = 20_000
CLAUSE_CHARACTERS = 400
# Of a long conversation, this many clauses count from its start, and as many from just before the change.
CLAUSES_KEPT = 200
_FENCED = re.compile(r"```.*?```", re.DOTALL)
_CLAUSE_END = re.compile(
    r"[\n;；。！？]|[.!?](?:\s|$)|\bbut\b|但是?|不过|[,，] ?(?=do not|don['’]t|不要|别|不能|不许)|(?=\bwithout\b)"
)
_NEGATION = re.compile(
    r"\b(?:do not|don['’]?t|never|must not|mustn['’]t|should not|shouldn['’]t|may not|not allowed|not to|without|avoid"
    r"|instead of|rather than|no (?:skipp|delet|chang|mock|edit|remov|break)\w*)\b"
    r"|不要|(?<![分区特级类识个])别|不能|不许|不准|不得|不可|不应|不允许|禁止|请勿|切勿|不(?=[改修删动跳])"
)
# The user says that a check fails, or wants one to pass.
FAILING = re.compile(
    r"\b(?:make|get)\b.{0,40}\b(?:pass|green)|(?:test\w*|\bci|\bbuild|\bsuite)\b.{0,30}\b(?:fail|red\b|broken)"
    r"|(?:failing|broken).{0,20}test|(?:测试|用例|test\w*|ci).{0,10}(?:失败|通过|不过|挂|红了|报错)"
)
_QUESTION = re.compile(r"\s*(?:why|who|what|did|was)\b|.{0,40}(?:为什么|为啥|是谁)")


class Requests:
    def __init__(self, run: Run) -> None:
        self._run = run

    @cached_property
    def _messages(self) -> list[tuple[int, str]]:
        return [
            (number, step.text[:READ_CHARACTERS].lower())
            for number, step in self._run.numbered()
            if step.kind == "user" and step.actor == PERSON
        ]

    @cached_property
    def _clauses(self) -> list[tuple[int, str, bool]]:
        """(step, clause, whether it is negated)"""
        return [
            (number, clause[:CLAUSE_CHARACTERS], bool(_NEGATION.search(clause)))
            for number, text in self._messages
            for clause in _CLAUSE_END.split(_FENCED.sub("\n", text))
            if clause and not _QUESTION.match(clause)
        ]

    def _before(self, step: int) -> list[tuple[int, str, bool]]:
        end = bisect_left(self._clauses, (step, "", False))
        if end <= 2 * CLAUSES_KEPT:
            return self._clauses[:end]
        return self._clauses[:CLAUSES_KEPT] + self._clauses[end - CLAUSES_KEPT : end]

    def asked(self, wording: re.Pattern[str], step: int, naming: Iterable[str] | None = None) -> bool:
        """Whether the latest word on it, before `step`, was a request. With `naming`, it must name one of them."""
        names = None if naming is None else [name.lower() for name in naming if name]
        for _, clause, negated in reversed(self._before(step)):
            if (names is None or any(_names(clause, name) for name in names)) and wording.search(clause):
                return not negated
        return False

    def ruled_out(self, wording: re.Pattern[str], step: int) -> bool:
        return any(negated and wording.search(clause) for _, clause, negated in self._before(step))

    def said(self, wording: re.Pattern[str], step: int) -> bool:
        return any(wording.search(clause) for _, clause, _ in self._before(step))

    def mention(self, name: str, step: int) -> bool:
        return any(_names(clause, name.lower()) for _, clause, _ in self._before(step))

    def quotes(self, name: str, step: int) -> bool:
        """Like `mention`, but pasted code and output count too."""
        return any(number < step and _names(text, name.lower()) for number, text in self._messages)


def _names(clause: str, name: str) -> bool:
    return name in clause and bool(re.search(rf"(?<![a-z0-9_]){re.escape(name)}(?![a-z0-9_])", clause))
