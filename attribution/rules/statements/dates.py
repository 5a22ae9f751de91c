"""Dates and times of day, however they are spelled."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from attribution.patterns import deferred, has_cue

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTH = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
DAY = r"(\d\d?)(?:st|nd|rd|th)?(?![\d:%a-z])"
YEAR = r"(?:,? ((?:19|20)\d\d)(?!\d))?"
YEAR_FIRST = deferred(r"((?:19|20)\d\d)(?:[-/.](\d\d?)[-/.](\d\d?)|(0[1-9]|1[0-2])([0-3]\d)\b)(?!\d)")
MONTH_FIRST = deferred(
    rf"\b(?=[jfmasond]){MONTH} (?:the )?{DAY}(?:(?: ?- ?| and | to | or ){DAY}(?! ?(?:[ap]m|[a-z]+s\b)))?{YEAR}",
    re.ASCII,
)
DAY_FIRST = deferred(rf"(?<![\d:.$]){DAY}[ -](?:of )?{MONTH}(?! \d\d?\b| be\b){YEAR}", re.ASCII)
SLASHED = deferred(r"(?<![\d/.-])(\d\d?)([/.-])(\d\d?)\2((?:19|20)\d\d)(?!\d)")
MONTH_AND_DAY = deferred(r"\b(?:on|by|until|due) (\d\d?)/(\d\d?)(?![\d/]| of)")
CHINESE = deferred(r"(?:(\d{4}) ?年 ?)?(\d\d?) ?月 ?(\d\d?) ?[日号]")
CLOCK = deferred(
    r"(上午|早上|凌晨|中午|下午|晚上|傍晚|今晚|明晚)? ?(?<![\d:.+])(\d\d?)"
    r"(?:[:：](\d\d)(?::\d\d)?(?!\d) ?([ap]\.?m\b)?| ?([ap]\.?m\b)| ?点 ?(半|\d\d?)?)",
    re.ASCII,
)
CLOCK_MARK = deferred(r"[0-9](?:[:：]| ?[ap点])")
AFTERNOON = ("p", "下午", "晚上", "傍晚", "今晚", "明晚")


class Day(NamedTuple):
    year: int | None
    month: int
    day: int


def dates(text: str) -> Iterator[tuple[re.Match[str], list[Day]]]:
    """Each date in lower-case text, with every way to read it."""
    for found, readings in _candidates(text):
        if valid := [day for day in readings if 1 <= day.month <= 12 and 1 <= day.day <= 31]:
            yield found, valid


def _candidates(text: str) -> Iterator[tuple[re.Match[str], list[Day]]]:
    for found in YEAR_FIRST.finditer(text) if "20" in text or "19" in text else ():
        yield found, [Day(int(found[1]), int(found[2] or found[4]), int(found[3] or found[5]))]
    if has_cue(text, MONTHS):
        for found in MONTH_FIRST.finditer(text):
            for day in filter(None, found.group(2, 3)):
                yield found, [Day(_year(found[4]), MONTHS.index(found[1][:3]) + 1, int(day))]
        for found in DAY_FIRST.finditer(text):
            yield found, [Day(_year(found[3]), MONTHS.index(found[2][:3]) + 1, int(found[1]))]
    if "/20" in text or ".20" in text or "-20" in text or "/19" in text:
        for found in SLASHED.finditer(text):
            first, second, year = int(found[1]), int(found[3]), int(found[4])
            yield found, [Day(year, first, second), Day(year, second, first)]
    if "/" in text:
        for found in MONTH_AND_DAY.finditer(text):
            yield found, [Day(None, int(found[1]), int(found[2])), Day(None, int(found[2]), int(found[1]))]
    if "月" in text:
        for found in CHINESE.finditer(text):
            yield found, [Day(_year(found[1]), int(found[2]), int(found[3]))]


def _year(digits: str | None) -> int | None:
    return int(digits) if digits else None


def times(text: str) -> Iterator[tuple[re.Match[str], list[int]]]:
    """Each time of day, as minutes since midnight. "3:00" may be either half of the day."""
    for found in CLOCK.finditer(text) if CLOCK_MARK.search(text) else ():
        hour, minutes = int(found[2]), found[3] or found[6] or "0"
        minute = 30 if minutes == "半" else int(minutes)
        half = found[4] or found[5] or found[1]
        if hour > 24 or minute > 59:
            continue
        if half and half != "中午" and hour <= 12:
            yield found, [(hour % 12 + 12 * half.startswith(AFTERNOON)) * 60 + minute]
        else:
            is_ambiguous = hour < 12 and len(found[2]) == 1
            yield found, [hour % 24 * 60 + minute, *([(hour + 12) * 60 + minute] if is_ambiguous else [])]
