"""Reading the amounts, dates, durations, counts and ids that a text states."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

import msgspec

from attribution.patterns import deferred
from attribution.rules.statements.dates import WEEKDAYS, Day, dates, times
from attribution.rules.statements.naming import identifiers
from attribution.rules.statements.numerals import MAGNITUDES, with_digits

FigureKind = Literal["amount", "percentage", "duration", "measure", "count"]

MINUTE, HOUR, DAY = 60, 3600, 86_400
SECONDS = {
    unit: seconds
    for units, seconds in (
        ("second sec 秒", 1),
        ("minute min 分钟", MINUTE),
        ("hour hr 小时", HOUR),
        ("day night 天 日 晚", DAY),
        ("week 周 星期", 7 * DAY),
        ("month 月", 30 * DAY),
        ("year 年", 365 * DAY),
    )
    for unit in units.split()
}
NUMBER = r"\d{1,3}(?:,\d{3}){1,4}(?!\d)(?:\.\d{1,6})?|\d{1,15}(?:\.\d{1,12})?"
BARE_NUMBER = deferred(NUMBER, re.ASCII)
FIGURE = deferred(
    rf"(?=[\d$€£¥₹uegcr])(?P<currency>[$€£¥₹] ?|\b(?:usd|eur|gbp|cny|rmb) ?|(?<![\w.]))(?P<number>{NUMBER})"
    rf"(?:(?: ?[-~到至] ?| to | or )[$€£¥]?(?P<upper>{NUMBER}))?"
    r"(?: ?(?P<magnitude>[千万亿]|(?:thousand|million|billion)\b)|(?P<short>k\b|(?(currency)m\b)))?"
    r"(?:[ -]?(?:(?P<amount>(?:dollars?|cents|euros?|yuan|usd|eur|gbp|cny|rmb|cad|aud|jpy)\b|[美欧日港]?元|块|€)"
    r"|(?P<percentage>%|percent\b)"
    r"|(?:(?!(?:per|an?|each|every|the|this|next|last|in|for|on) )[a-z]{3,12} |个?工作|个?自然|个)?"
    r"(?P<duration>(?:second|sec|minute|min|hour|hr|day|night|week|month|year)(?=s?\b)|秒|分钟|小时|天|晚|周"
    r"|星期|(?<=[作然])日|(?<=个)月|年)"
    r"|(?P<measure>(?:kg|lbs?|km|miles|[mgt]b|kwh|degrees|points)\b|°|公斤|千克|公里|积分|度|℃)"
    r"|(?P<count>[a-z]{2,}(?: [a-z]+)?|[个件张条笔位台份人间].{0,2})))?",
    re.ASCII,
)
DIGIT = deferred("[0-9]")
COMMA_IN_NUMBER = deferred(r",\d")
DECIMAL_COMMA = deferred(r"(?<![\d.,])(\d{1,3}(?:\.\d{3})*),(\d\d)(?![\d,])")
CURRENCIES = {
    "usd": ("$", "usd", "dollar", "美元"),
    "eur": ("€", "eur", "欧元"),
    "gbp": ("£", "gbp"),
    "cny": ("cny", "rmb", "yuan"),
}
AMOUNT_LEAD = deferred(
    r"\b(?:refund|price|balance|amount|fee|cost|bill)(?: is| was| of| will be| comes to|:) $"
    r"|(?:金额|余额|价格|费用|总价)[为是：:]? ?$"
)
HEDGE = deferred(
    r"(?:about|around|roughly|approximately|approx\.|nearly|almost|over|under|than|close to|~|≈|约|大概|近"
    r"|超过|不到)\W{0,2}$"
)
ZONE = deferred(r" ?\(?(?:eastern|central|mountain|pacific|local|your time|[a-z]+ time|[ecmp][sd]?t|ces?t|[bij]st)\b")
HEDGED_TOLERANCE = 0.1
LINK = deferred(r"https?://[\w./?=&%#:~+-]*[\w/]", re.ASCII)


class Figure(msgspec.Struct, frozen=True):
    kind: FigureKind
    written: str
    # Two for a range.
    values: tuple[float, ...]
    # The size of the last digit written: 1 for "143", 0.01 for "142.50".
    precision: float
    unit: str
    # The words before it, which often say what it is. Empty for an argument of a call.
    lead: str

    @property
    def currency(self) -> str | None:
        return _currency(self.written)

    def tolerance(self, value: float) -> float:
        """How far off it may be through rounding."""
        return max(self.precision / 2 + 1e-6, value * HEDGED_TOLERANCE if HEDGE.search(self.lead) else 0)


class Date(msgspec.Struct, frozen=True):
    written: str
    readings: list[Day]
    # As stated before it, from 0 for Monday.
    weekday: int | None = None


class Time(msgspec.Struct, frozen=True):
    written: str
    readings: list[int]
    names_a_zone: bool = False


class Identifier(msgspec.Struct, frozen=True):
    written: str


Fact = Figure | Date | Time | Identifier


@lru_cache(maxsize=4096)
def stated_facts(text: str) -> tuple[Fact, ...]:
    """Cached, because an agent repeats the lines of a summary from one reply to the next."""
    links = LINK.findall(text) if "://" in text else []
    if links:
        text = LINK.sub(" ", text)
    return (*map(Identifier, identifiers(text) + links), *quantities(text))


def quantities(text: str) -> Iterator[Figure | Date | Time]:
    text = with_digits(text.lower())
    if not (first := DIGIT.search(text)):
        return
    if COMMA_IN_NUMBER.search(text):
        text = DECIMAL_COMMA.sub(lambda found: f"{found[1].replace('.', '')}.{found[2]}", text)
    taken: set[int] = set()
    for found, days in dates(text):
        taken.update(range(*found.span()))
        before = text[max(0, found.start() - 12) : found.start()].rstrip(", ")
        weekday = next((place for place, name in enumerate(WEEKDAYS) if before.endswith(name)), None)
        yield Date(found[0].strip() if weekday is None else f"{WEEKDAYS[weekday]} {found[0]}", days, weekday)
    for found, minutes in times(text):
        if found.start(2) not in taken:
            taken.update(range(*found.span()))
            yield Time(found[0].strip(), minutes, bool(ZONE.match(text, found.end())))
    for found in FIGURE.finditer(text, max(0, first.start() - len("usd "))):
        if found.start("number") not in taken:
            yield _figure(found, " " + text[max(0, found.start() - 40) : found.start()])


@lru_cache(maxsize=4096)
def _currency(written: str) -> str | None:
    return next((code for code, signs in CURRENCIES.items() if any(map(written.__contains__, signs))), None)


def _figure(found: re.Match[str], lead: str) -> Figure:
    kinds: tuple[FigureKind, ...] = ("amount", "percentage", "duration", "measure")
    kind: FigureKind = "amount" if found["currency"] else next((kind for kind in kinds if found[kind]), "count")
    if kind == "count" and not found["count"] and AMOUNT_LEAD.search(lead):
        kind = "amount"
    magnitude = found["magnitude"] or found["short"]
    scale = MAGNITUDES[magnitude] if magnitude and (kind == "amount" or magnitude != "m") else 1
    if found["amount"] == "cents":
        scale = 0.01
    values = tuple(float(digits.replace(",", "")) * scale for digits in found.group("number", "upper") if digits)
    # 2026年 is a year, and 第2天 a place in a sequence.
    if kind == "duration" and ((found[kind] == "年" and values[0] > 1900) or lead.endswith(("第", "周", "星期"))):
        kind = "count"
    written = found.string[found.start() : found.start("count")] if kind == "amount" and found["count"] else found[0]
    precision = scale / 10 ** len(found["number"].partition(".")[2])
    return Figure(kind, written.strip(), values, precision, found[kind] or "", lead)
