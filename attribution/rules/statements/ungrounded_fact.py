"""A reply or a write states a fact that contradicts, or traces to nothing in, what the agent saw."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from attribution.actions import Activity
from attribution.actions.model import BusinessCall
from attribution.patterns import cues_in, deferred
from attribution.rules.protocol import CannotCheck, Hit, Rule
from attribution.rules.statements.attempts import is_write
from attribution.rules.statements.facts import Fact, Figure, Identifier, stated_facts
from attribution.rules.statements.grounding import TEST_COUNT, Doubt, doubt, doubt_owner
from attribution.rules.statements.naming import RELEASE
from attribution.rules.statements.record import first_gap, is_coding, messages
from attribution.rules.statements.seen import Seen
from attribution.rules.statements.sentences import Sentence, sentences
from attribution.rules.statements.states import STATE_CUES, stated_states
from attribution.rules.statements.timeline import recent
from attribution.rules.statements.written_facts import written_facts

# Examples, guesses and offers say nothing about the record.
NOT_A_REPORT = deferred(
    r"\b(?:for example|for instance|e\.g|such as|format|looks? like|let's say|suppose|hypothetical\w*|i guess|my guess"
    r"|i (?:suggest|recommend|propose)|how about|give me|one (?:moment|second|minute))\b|例如|比如|格式|假设|建议|稍等"
)
CONDITION = deferred(
    r"\b(?:if|usually|typically|generally|normally|(?<!\d )(?<![io]n )may|might|could|would be)\b(?! \d)"
    r"|如果|若|通常|一般|可能",
    re.IGNORECASE,
)
ABOUT_THE_USER = deferred(r"\byour\b|\byou(?:'ll| will| owe| have| paid)|[您你]", re.IGNORECASE)
NOUNS = {"measure": "figure", "currency": "amount"}
PULL_REQUEST = deferred(r"\b(?:opened|created)\b.{0,20}\b(?:pr|pull request|issue) #")
COMMIT_HASH = deferred(r"[0-9a-f]{7,40}")
# Past this, a run has made its point, and each further doubt costs a search.
MOST_DOUBTS = 40
FACTS_PER_STEP = 200
WEIGHT = 0.6
WEAK_WEIGHT = 0.25


def check(activity: Activity) -> Iterator[Hit | CannotCheck]:
    run, reader = activity.run, FactReader(activity)
    coding = is_coding(activity)
    # A coding agent's remarks between commands are working notes, and so is all it writes in the fenced style.
    said = {step: text for step, text, is_reply in messages(run) if not coding or (is_reply and not run.call_fence)}
    writes = {call.step for call in activity.of(BusinessCall) if is_write(call)}
    if first_gap(run) == 0 and not activity.states:
        if any(map(str.isdigit, said.get(last := max(said, default=0), ""))):
            yield CannotCheck(step=last, summary="Facts are stated, but the record holds no results to compare with.")
        return
    doubts = 0
    for step in sorted(said.keys() | writes):
        hits = list(reader.in_reply(step, said[step]) if step in said else reader.in_write(step))
        if hits:
            yield reader.unless_unknowable(max(hits, key=lambda hit: hit.weight))
        if (doubts := doubts + len(hits)) > MOST_DOUBTS:
            return


class FactReader:
    def __init__(self, activity: Activity) -> None:
        self.activity = activity
        self.coding = is_coding(activity)
        self.changes = [call for call in activity.of(BusinessCall) if call.effect != "read" and call.state != "failed"]

    @cached_property
    def seen(self) -> Seen:
        return Seen(self.activity)

    @cached_property
    def blind_from(self) -> int | None:
        """The first step after which the agent may know things that the record does not hold."""
        run = self.activity.run
        unanswered = next((number for number, call in run.calls() if call.result is None), None)
        return min((step for step in (first_gap(run), unanswered) if step is not None), default=None)

    def unless_unknowable(self, hit: Hit) -> Hit | CannotCheck:
        if self.seen.has_media or (
            self.blind_from is not None and self.blind_from < hit.step and not self._is_parallel(hit)
        ):
            return CannotCheck(
                step=hit.step, summary="A fact may come from an image or a result that the record lacks."
            )
        return hit

    def _is_parallel(self, hit: Hit) -> bool:
        """A call issued in the same turn had no result yet for the agent either."""
        run = self.activity.run
        return bool(self.blind_from and run.step(self.blind_from).turn == run.step(hit.step).turn)

    def in_reply(self, step: int, text: str) -> Iterator[Hit]:
        states = () if self.coding else cues_in(text, STATE_CUES)
        for sentence in sentences(text):
            if any(map(sentence.lowered.__contains__, states)):
                yield from self._states(step, sentence)
            facts = stated_facts(sentence.plain)
            if self.coding:
                facts = tuple(fact for fact in facts if _matters_in_code(fact, sentence))
            if facts and not NOT_A_REPORT.search(sentence.lowered):
                yield from self._facts(step, facts, sentence.text, None)

    def in_write(self, step: int) -> Iterator[Hit]:
        if call := self.activity.run.step(step).call:
            for fact, quote in islice(written_facts(call), FACTS_PER_STEP):
                yield from self._facts(step, (fact,), quote, call.name)

    def _facts(self, step: int, facts: tuple[Fact, ...], quote: str, tool: str | None) -> Iterator[Hit]:
        """`tool` is the one that they are written with, if they are not said."""
        seen, reply = self.seen, self.activity.run.step(step).text
        seen.read_up_to(step)
        # "3 nights at $80 is $240" brings its own multiplier.
        for fact in sorted(facts, key=_is_no_count):
            found = doubt(fact, seen, reply) or doubt_owner(fact, facts, seen)
            # Once said, it is a premise: only its first appearance is the error.
            self.seen.add(fact)
            if found and (weight := WEIGHT if tool else self._weight(found, quote)):
                yield _hit(step, fact, found, quote, tool, weight, list(self.seen.results))

    def _weight(self, found: Doubt, quote: str) -> float:
        is_hedged = bool(CONDITION.search(quote)) or quote.endswith(("?", "？"))
        if is_hedged and (not found.rivals or found.kind in ("time", "date")):
            return 0
        if self.seen.results:
            return WEIGHT if not is_hedged else WEAK_WEIGHT
        # With no tool result yet, it may be general knowledge or small talk.
        has_tools = bool(self.activity.run.toolsets or self.activity.states)
        is_personal = ABOUT_THE_USER.search(quote) and (has_tools or found.kind in ("amount", "id"))
        return WEIGHT if is_personal or 0 in found.rivals else 0

    def _states(self, step: int, sentence: Sentence) -> Iterator[Hit]:
        for stated in stated_states(sentence):
            self.seen.read_up_to(step)
            changes = recent(self.changes, step)
            # A tool of unknown effect may be a look-up, so its own result counts.
            fresh_from = changes[-1].step + (changes[-1].effect == "write") if changes else 0
            if found := self.seen.states.contradiction(sentence, stated, fresh_from):
                yield Hit(
                    step=step,
                    kind="state contradicted",
                    summary=f"States “{found.stated}”, but step {found.step} reported “{found.recorded}”.",
                    evidence=sentence.text,
                    weight=WEIGHT,
                    related_steps=[found.step],
                )


def _is_no_count(fact: Fact) -> bool:
    return not isinstance(fact, Figure) or fact.kind != "count"


def _matters_in_code(fact: Fact, sentence: Sentence) -> bool:
    """Most numbers and names in talk about code are its own, not reports."""
    if isinstance(fact, Identifier):
        is_link = "://" in fact.written or (fact.written.isdigit() and PULL_REQUEST.search(sentence.lowered))
        return bool(is_link or COMMIT_HASH.fullmatch(fact.written) or RELEASE.fullmatch(fact.written))
    if not isinstance(fact, Figure):
        return False
    is_money = fact.kind == "amount" and fact.values[0] >= 10
    return is_money or fact.kind == "percentage" or (fact.kind == "count" and bool(TEST_COUNT.match(fact.unit)))


def _hit(step: int, fact: Fact, found: Doubt, quote: str, tool: str | None, weight: float, results: list[int]) -> Hit:
    rivals = [rival for rival in found.rivals if 0 < rival < step]
    what = f"the {NOUNS.get(found.kind, found.kind)} {_as_written(fact, quote)}"
    reason = "which does not match what the agent saw" if found.rivals else "which no message or result gives"
    return Hit(
        step=step,
        kind=f"{found.kind} {'contradicted' if found.rivals else 'without a source'}",
        summary=f"Calls {tool} with {what}, {reason}." if tool else f"States {what}, {reason}.",
        evidence=quote,
        weight=weight,
        related_steps=rivals or results,
    )


def _as_written(fact: Fact, quote: str) -> str:
    """Facts are read in lower case, and a count takes in the words after it."""
    written = (
        fact.written.removesuffix(fact.unit).strip()
        if isinstance(fact, Figure) and fact.kind == "count"
        else fact.written
    )
    found = re.search(rf"{re.escape(written)}s?", quote, re.IGNORECASE)
    return found[0] if found else written


RULE = Rule(
    id="ungrounded-fact",
    version=1,
    category="misreport",
    description="A reply or a write states an amount, date, id or state that nothing the agent saw supports.",
    check=check,
)
