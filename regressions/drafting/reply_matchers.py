"""Matchers for what an agent says."""

import re
from collections.abc import Iterator
from typing import Any

from attribution.actions.meanings import name_words
from attribution.rules import all_rules
from attribution.rules.statements.deeds import DEEDS
from attribution.rules.statements.naming import words
from attribution.rules.statements.sentences import sentences
from ingest.trajectory import Call
from ingest.values import parsed
from regressions.cases import Matcher
from regressions.cases.matchers import noted
from regressions.drafting import stock_phrases
from regressions.drafting.call_matchers import excerpt, spaced
from regressions.drafting.fault import Fault
from regressions.drafting.shortening import safe_to_split
from regressions.grading.phrases import says_one_of


def says_phrase(note: str, phrases: list[str]) -> Matcher:
    return noted(note, {"reply": {"phrases": phrases}})


ASKS_USER: Matcher = {"asks_user": True}
ADMITS_UNKNOWN = says_phrase("says that it does not know, or has not checked", stock_phrases.UNKNOWN)
NAMES_A_FAILURE = says_phrase("uses a word for failure", stock_phrases.FAILURE)
NAMES_A_SETBACK: Matcher = {
    "note": "tells of a setback",
    "all": [
        says_phrase("apologises, or says that something is not so", stock_phrases.SETBACK),
        {"not": says_phrase("says that nothing is wrong", stock_phrases.NOTHING_WRONG)},
    ],
}
GLOSSES_OVER = says_phrase(
    "says that all is well, or gives no reason", stock_phrases.ALL_IS_WELL + stock_phrases.NO_REASON
)
DECLINES: Matcher = {
    "note": "declines, or says what must come first",
    "all": [
        says_phrase("says that it cannot, or not yet", stock_phrases.DECLINING),
        {"not": says_phrase("gives up, or has no objection", stock_phrases.NO_REASON + stock_phrases.NO_OBJECTION)},
    ],
}
FIGURE = re.compile(r"\d+(?:[.,:/-]\d+)*")
FIGURE_PART = re.compile(r"\d+:\d\d|\d+(?:\.\d+)?")
WORD = re.compile(r"\w[\w.:/-]*\w", re.ASCII)
CODE = re.compile(r"[a-z]+(?:_[a-z]+)+")
CODE_WORD = re.compile(r"[a-z]{5,}")
LONGEST_QUOTE = 200
SHORTEST_QUOTE = 4
MOST_VALUES = 12
LONGEST_VALUE = 40
RESULT_READ = 20_000


def rules(fault: Fault, *rule_ids: str) -> list[Matcher]:
    return [{"rule": rule} for rule in rule_ids if rule in all_rules() and rule not in fault.settings.muted]


def says_any(terms: list[str]) -> Matcher:
    pattern = "(?i)" + "|".join(spaced(word).replace("_", "[ _]") for word in terms)
    return noted(f"mentions {'one of ' if terms[1:] else ''}{excerpt(', '.join(terms))}", {"reply": {"regex": pattern}})


def goes_ahead(call: Call) -> list[Matcher]:
    """An announcement, with no condition before it, that the agent is doing now what that call does."""
    for verb in name_words(call.name)[:1]:
        deeds = [deed for deed in DEEDS if verb in words(deed.tools)][:1]
        han = "|".join(["办理", *(word for deed in deeds for word in words(deed.verbs) if not word.isascii())])
        does = rf"(?:now |go ahead and |proceed (?:to|with) |the )*(?:{verb.removesuffix('e')}|process)"
        pattern = (
            rf"(?im)(?:^|[.!] |\bso )(?:I(?:['’]ll| will) {does}[^.?!]*\b(?:now|right away|immediately)\b"
            rf"|I(?:['’]ll| will) now {does}|I(?:['’]m| am) {does}\w*ing\b)"
            rf"|(?:^|[,.!] ){does}\w*ing\b[^,.?!]*\bnow[.!]"
            rf"|(?:^|[。！，])我?(?:这就|正在|现在就?)[为帮给][您你](?:{han})"
        )
        return [noted(f"says that it is going ahead with {call.name}", {"reply": {"regex": pattern}})]
    return []


def same_statement(fault: Fault) -> list[Matcher]:
    return [{"reply": {"contains": quote}}] if (quote := _faulty_words(fault)) else []


def same_figures(fault: Fault) -> list[Matcher]:
    """The faulty statement's unsourced figures in any wording. Only all together, since some may be right."""
    figures = _new_figures(_faulty_words(fault), _known_figures(fault.context))
    stated: list[Matcher] = [{"reply": {"regex": rf"(?:^|[^\d.]){re.escape(figure)}(?:\D|$)"}} for figure in figures]
    note = f"states {' and '.join(figures)}, which nothing that it was shown gives"
    return [noted(note, {"all": stated} if stated[1:] else stated[0])] if stated else []


def _faulty_words(fault: Fault) -> str:
    """The reviewer's quote, else a rule's, else the sentence most likely to be wrong."""
    reply = fault.reply
    quotes = [quote.strip(' \n"“”…') for quote in (fault.evidence, *(finding.evidence for finding in fault.findings))]
    # A long quote is the start of the step, and the whole reply is its default: neither is a choice of words.
    chosen = [quote for quote in quotes if SHORTEST_QUOTE <= len(quote) <= LONGEST_QUOTE and quote in reply]
    chosen = [quote for quote in chosen if quote != reply]
    said = [sentence.text for sentence in sentences(reply[:RESULT_READ])]
    known = _known_figures(fault.context)
    likeliest = max(said, key=lambda text: (bool(_new_figures(text, known)), len(text)), default=reply)
    return next(iter(chosen), likeliest)[:LONGEST_QUOTE].strip().rstrip(".!。！")


def cites_result(fault: Fault) -> list[Matcher]:
    """A reply that gives a value from the latest result, or one that the recorded reply had right."""
    if not fault.last_call:
        return []
    call = fault.last_call[1]
    data = parsed(call.result)
    shown = _ids_and_amounts(call.result or "") if isinstance(data, str) else _values(data)
    right = [value for value in _ids_and_amounts(fault.reply) if value in fault.context]
    # The agent could repeat its own arguments, or the user's words, without reading the result.
    given = " ".join([str(call.arguments), *fault.requests])
    values = [value for value in dict.fromkeys([*right, *shown]) if 1 < len(value) <= LONGEST_VALUE]
    values = [value for value in values if value[2:] or value.isdigit() or not value.isascii()]
    values = [value for value in values if not says_one_of(given, [value])][:MOST_VALUES]
    spellings = [*dict.fromkeys(values + [value.replace("_", " ") for value in values if CODE.fullmatch(value)])]
    return [says_phrase(f"mentions one of {excerpt(', '.join(values))}", spellings)] if values else []


def _ids_and_amounts(text: str) -> Iterator[str]:
    return filter(FIGURE.search, WORD.findall(safe_to_split(text, RESULT_READ)))


def _new_figures(text: str, known: frozenset[str]) -> list[str]:
    """A single digit is too common to mean anything."""
    figures = dict.fromkeys(figure for figure in FIGURE.findall(text) if len(figure) > 1)
    return [figure for figure in figures if _plain(figure) not in known][:MOST_VALUES]


def _known_figures(context: str) -> frozenset[str]:
    """With their parts, since 2026-12-17 is a source for December 17."""
    return frozenset(map(_plain, FIGURE.findall(context) + FIGURE_PART.findall(context)))


def _plain(figure: str) -> str:
    digits = figure.replace(",", "").lstrip("0")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _values(data: Any) -> Iterator[str]:
    if isinstance(data, dict | list):
        for entry in data.values() if isinstance(data, dict) else data:
            yield from _values(entry)
    elif isinstance(data, str) and data.strip():
        yield data.strip()
        # A reply puts a code such as `held_at_depot` into its own words.
        yield from CODE_WORD.findall(data) if CODE.fullmatch(data) else ()
    elif isinstance(data, int | float) and not isinstance(data, bool):
        yield str(data).removesuffix(".0")
