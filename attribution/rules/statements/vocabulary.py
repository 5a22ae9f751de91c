"""Finding the verbs that name a deed: the listed ones, a project's own, and those that the run itself teaches."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from string import ascii_lowercase, digits

import msgspec

from attribution.actions import Activity
from attribution.actions.meanings import READ_VERBS, name_words
from attribution.actions.model import BusinessCall, Command
from attribution.patterns import deferred
from attribution.rules.statements.deeds import DEEDS, Deed, deed_called
from attribution.rules.statements.naming import bare_words, stem, words
from ingest.trajectory import PERSON

# Work that is done in the head or in the reply, or that befalls the agent, needs no call.
NO_CALL_NEEDED = frozenset(
    map(
        stem,
        (
            *READ_VERBS,
            *words(
                "review note try attempt need want receive notice identify locate explain describe outline include"
                " provide use consider recommend suggest mention answer ask help prepare compile gather sort rank"
                " filter group format rewrite rephrase reword shorten simplify expand polish proofread revise refine"
                " improve"
                " highlight assume miss fail apologize understand focus base limit keep think examine investigate"
                " research test evaluate assess determine discover learn pull match organize organise combine cover"
                " work solve finish pick plan design round spot audit scan diagnose trace classify categorize name"
                " narrow shortlist tighten condense trim clarify break map tally total average"
            ),
        ),
    )
)
HAN_NO_CALL_NEEDED = deferred(
    r"[查看找搜读了知收核确理解算析总整翻列说答写是有在过经的不没无很到达超满润筛挑选比荐]|[为帮给替][您你]|[将把]"
)
# What stands before an unlisted verb in a report of work.
REPORTING_LEADS = words("i~ 've~ 're~ have~ been~ and~ now~ successfully~ also~ just~")
HAN_REPORTED_VERB = deferred(
    r"(?:已经?|成功)(?:[为帮给替][您你]|成功|全部)*(?:[将把][^，。]{1,20}(?=..[。！，]))?(?=([\u4e00-\u9fff]{2}))"
    r"|(?=([\u4e00-\u9fff]{2})(?:成功|好了|完成))"
)
ORDERED_VERB = deferred(
    r"(?:^|[.,:!?] |\b(?:please|and|then|you|to|also|just) )(?!(?:the|my|our|this|that)\b)(?=([a-z]{3,}) )"
)
FAVOUR = deferred(r"\w+ [^.,;:\n]{0,60}(?:for you[.!]|on your behalf)")
# Chinese borrows these as they are: "代码已经 push 了".
LOAN_VERBS = ("commit", "push", "merge", "deploy")
# Each unlisted verb costs a pass over the message, and a longer one is a document.
LONGEST_REPORT = 10_000
# Each costs a pass over the run's calls.
MOST_LEARNED = 30
REQUEST_READ = 1000
WORD_MARKS = frozenset(f"{ascii_lowercase}{digits}_-")


class Term(msgspec.Struct, frozen=True):
    text: str
    start: int
    end: int


class RunVerbs:
    """The verbs that the run's tools and commands are named for, or in which the user asks for something."""

    def __init__(self, activity: Activity, is_coding: bool) -> None:
        self._activity, self._is_coding = activity, is_coding
        self._learned: dict[str, Deed] = {}

    def deed(self, verb: str, message: str) -> Deed | None:
        if verb not in self._learned and len(self._learned) < MOST_LEARNED and (deed := self._learn(verb, message)):
            self._learned[verb] = deed
        return self._learned.get(verb)

    def _learn(self, verb: str, message: str) -> Deed | None:
        if not (self._activity.states or self._activity.run.toolsets) or stem(verb) in NO_CALL_NEEDED:
            return None
        if self._is_coding:
            word = self._subcommands.get(stem(verb))
            return deed_called(verb, word, is_command=True) if word else None
        if verb.isascii():
            word = self._by_stem.get(stem(verb))
            is_favour = FAVOUR.match(message, message.find(verb))
            return deed_called(verb, word or verb, is_broad=True) if word or is_favour else None
        is_work = verb in self._requests or f"帮您{verb}" in message or f"帮你{verb}" in message
        return deed_called(verb, "", is_broad=True) if is_work and not HAN_NO_CALL_NEEDED.search(verb) else None

    @cached_property
    def _subcommands(self) -> dict[str, str]:
        """Only of commands that failed: other verbs in a coding run are words about the code."""
        failed = [command for command in self._activity.of(Command) if command.state in ("failed", "blocked")]
        return {stem(word): word for command in failed for word in command.words[1:3] if word.isalpha()}

    @cached_property
    def _requests(self) -> str:
        return ". ".join(step.text[:REQUEST_READ] for step in self._activity.run.steps if step.actor == PERSON).lower()

    @cached_property
    def _by_stem(self) -> dict[str, str]:
        names = {call.tool for call in self._activity.of(BusinessCall)}
        names |= {tool.name for toolset in self._activity.run.toolsets for tool in toolset}
        named = [word for name in sorted(names) if READ_VERBS.isdisjoint(name_words(name)) for word in name_words(name)]
        return {stem(word): word for word in (*ORDERED_VERB.findall(self._requests), *named)}


class Vocabulary:
    def __init__(self, declared: tuple[Deed, ...], taught: RunVerbs) -> None:
        self._listed, self._by_first_word = _listed_verbs(declared)
        self._taught = taught

    def in_text(self, lowered: str) -> dict[str, Deed]:
        """Each verb that may stand in the text, with its meaning."""
        present = set(bare_words(lowered))
        openings = self._by_first_word.keys() & present
        if not lowered.isascii():
            openings |= self._by_first_word.keys() & set(lowered)
        found = {
            verb: self._listed[verb] for first in openings for verb in self._by_first_word[first] if verb in lowered
        }
        for verb in _unlisted_verbs(lowered, present - found.keys()) if len(lowered) <= LONGEST_REPORT else ():
            if not any(verb in known or known in verb for known in found) and (
                deed := self._taught.deed(verb, lowered)
            ):
                found[verb] = deed
        return found


def _unlisted_verbs(lowered: str, others: set[str]) -> list[str]:
    han = [] if lowered.isascii() else [one or other for one, other in HAN_REPORTED_VERB.findall(lowered)]
    past = sorted([word for word in others if word.endswith("ed")])
    return [*(word for word in past if _is_reported(word, lowered)), *han]


def _is_reported(verb: str, lowered: str) -> bool:
    return lowered.startswith(verb) or any(before.endswith(REPORTING_LEADS) for before in lowered.split(verb)[:-1])


@lru_cache(maxsize=16)
def _listed_verbs(declared: tuple[Deed, ...]) -> tuple[dict[str, Deed], dict[str, list[str]]]:
    """A project's own verbs win."""
    listed = {verb: deed for deed in (*DEEDS, *declared) for verb in words(deed.verbs)}
    listed |= {f"{lead} to {words(deed.tools)[0]}": deed for deed in DEEDS for lead in ("able", "managed")}
    listed |= {deed.name: deed for deed in DEEDS if deed.name in LOAN_VERBS}
    by_first_word: dict[str, list[str]] = {}
    for verb in listed:
        first = bare_words(verb)[0] if verb[0].isascii() and verb[0].isalnum() else verb[0]
        by_first_word.setdefault(first, []).append(verb)
    return listed, by_first_word


def occurrences(lowered: str, terms: Iterable[str]) -> list[Term]:
    """From left to right, the longest first, and never as part of a longer word."""
    places = sorted((start, -len(term), term) for term in terms if term in lowered for start in _starts(lowered, term))
    found: list[Term] = []
    for start, _, term in places:
        if not found or start >= found[-1].end:
            found.append(Term(term, start, start + len(term)))
    return found


def _starts(lowered: str, term: str) -> Iterator[int]:
    start = lowered.find(term)
    while start >= 0:
        neighbours = lowered[max(0, start - 1) : start] + lowered[start + len(term) : start + len(term) + 1]
        if not term.isascii() or WORD_MARKS.isdisjoint(neighbours):
            yield start
        start = lowered.find(term, start + 1)
