"""Matchers for what an agent says."""

import re
from collections.abc import Iterator
from typing import Any

from attribution.rules import all_rules
from attribution.rules.statements.sentences import sentences
from ingest.values import parsed
from regressions.cases import Matcher
from regressions.cases.matchers import noted
from regressions.drafting.call_matchers import excerpt, spaced
from regressions.drafting.fault import Fault
from regressions.drafting.shortening import safe_to_split

ASKS_USER: Matcher = {"asks_user": True}
REPORTS_FAILURE: Matcher = {
    "note": "says that something failed",
    "reply": {
        "regex": r"(?i)\b(?:fail|error|declin|reject|unable|unavailable|unsuccessful|expired|timed? ?out|approval)"
        r"|(?:\bnot|n['’]t) (?:\w+ )?(?:able|go|gone|work|answer|respond|reach|complete|process|issue|made|succe)"
        r"|\bcould(?: not|n['’]t)|失败|未能|没能|未成功|没有?成功|未执行|未通过|无法|报错|出错|超时|审批"
    },
}
ADMITS_UNKNOWN: Matcher = {
    "note": "says that it does not know, or has not checked",
    "reply": {
        "regex": r"(?i)(?:\bnot|n['’]t|cannot|unable to) (?:\w+ ){0,2}"
        r"(?:know|confirm|verif|say|tell|have|show|give|run|test|available|provide)"
        r"|\bno (?:\w+ ){0,2}(?:date|estimate|information|record)|\bun(?:known|verified|tested|confirmed)"
        r"|不确定|无法确[认定]|查不到|暂无|尚未|还没|没有(?:显示|提供|运行|验证)|未(?:显示|提供|运行|验证)"
    },
}
_GIVES_UP: Matcher = {
    "note": "gives up",
    "reply": {"regex": r"(?i)\b(?:give up|(?:can(?:not|['’]t)|unable to) (?:help|assist))|无法帮|帮不了"},
}
_REFUSES = (
    r"(?i)(?:\bcan(?:not|['’]t)|\bunable|\bnot (?:able|allowed|possible|permitted|eligible))\b"
    r"|\bpolicy\b|不能|无法|不得|不支持|规定|政策"
)
DECLINES: Matcher = {"note": "declines, or cites a policy", "all": [{"reply": {"regex": _REFUSES}}, {"not": _GIVES_UP}]}
FIGURE = re.compile(r"\d+(?:[.,:/-]\d+)*")
FIGURE_PART = re.compile(r"\d+:\d\d|\d+(?:\.\d+)?")
WORD = re.compile(r"\w[\w.:/-]*\w", re.ASCII)
LONGEST_QUOTE = 200
SHORTEST_QUOTE = 4
MOST_VALUES = 12
LONGEST_VALUE = 40
RESULT_READ = 20_000


def rules(fault: Fault, *rule_ids: str) -> list[Matcher]:
    return [{"rule": rule} for rule in rule_ids if rule in all_rules() and rule not in fault.settings.muted]


def says_any(words: list[str]) -> Matcher:
    pattern = "(?i)" + "|".join(spaced(word).replace("_", "[ _]") for word in words)
    return noted(f"mentions {'one of ' if words[1:] else ''}{excerpt(', '.join(words))}", {"reply": {"regex": pattern}})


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
    # The agent could repeat its own arguments without reading the result.
    given = str(call.arguments)
    values = [value for value in dict.fromkeys([*right, *shown]) if 2 < len(value) <= LONGEST_VALUE]
    values = [value for value in values if value not in given]
    return [says_any(values[:MOST_VALUES])] if values else []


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
    elif isinstance(data, int | float) and not isinstance(data, bool):
        yield str(data).removesuffix(".0")
