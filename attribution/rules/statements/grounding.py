"""Whether a stated fact is one that the agent saw, or follows from what it saw."""

import re
from datetime import date, timedelta
from itertools import islice
from typing import NamedTuple, TypeVar

from attribution.rules.statements.arithmetic import is_derivable, is_near
from attribution.rules.statements.dates import Day
from attribution.rules.statements.facts import DAY, MINUTE, SECONDS, Date, Fact, Figure, Time
from attribution.rules.statements.fields import Role, field_role
from attribution.rules.statements.naming import name_words
from attribution.rules.statements.seen import WORKING_SET, Field, Seen

T = TypeVar("T")

HEDGE = re.compile(
    r"(?:about|around|roughly|approximately|approx\.|nearly|almost|over|under|than|close to|~|≈|约|大概|近|超过|不到)\W{0,2}$"
)
HEDGED_TOLERANCE = 0.1
TIME_ZONES = frozenset("utc gmt z pst pdt pt edt et cet cest cst jst timezone tz".split())
# Counts that a key may hold under another name.
COUNTED_AS = {
    "stock": ("stock", "inventory", "left", "units", "库存"),
    "available": ("available", "left", "remaining", "剩"),
    "remaining": ("available", "left", "remaining", "剩"),
    "seats": ("座", "票"),
    "points": ("积分",),
}
TEST_COUNT = re.compile(r"(?:[a-z]+ )?(?:tests?|specs)\b|passed|passing|[个条](?:测试|用例|单元)")
VAGUE_KEY_WORDS = frozenset(
    ("total", "amount", "count", "the", "of", "in", "to", "is", "at", "for", "number", "num", "", "and")
)


class Doubt(NamedTuple):
    kind: str
    # The steps that showed other values of that kind. With none, the fact came from nowhere.
    rivals: list[int]


def doubt(fact: Fact, seen: Seen) -> Doubt | None:
    if isinstance(fact, Date):
        return None if _is_known_date(fact, seen) else Doubt("date", _steps(seen.days))
    if isinstance(fact, Time):
        return None if _is_known_time(fact, seen) else Doubt("time", _steps(seen.minutes))
    if not isinstance(fact, Figure):
        return None if seen.knows(fact.written) else Doubt("id", [])
    if fact.kind == "count":
        return _doubt_count(fact, seen)
    if fact.kind == "duration":
        is_known = all(_is_known_duration(value, fact, seen) for value in fact.values)
        return None if is_known else Doubt("duration", _steps(seen.durations))
    if all(_is_known_figure(value, fact, seen) for value in fact.values):
        return None
    own: Role = "rate" if fact.kind == "percentage" else "amount" if fact.kind == "amount" else "plain"
    return Doubt(fact.kind, _steps(seen.numbers[own]))


def _steps(values: dict[T, int]) -> list[int]:
    return sorted(set(islice(reversed(values.values()), WORKING_SET)))[-3:]


def _latest(values: dict[T, int], count: int = WORKING_SET) -> list[T]:
    return list(islice(reversed(values), count))


def _tolerance(value: float, figure: Figure) -> float:
    return max(figure.precision / 2 + 1e-6, value * HEDGED_TOLERANCE if HEDGE.search(figure.lead) else 0)


def _is_known_figure(value: float, figure: Figure, seen: Seen) -> bool:
    numbers = seen.numbers
    roles: tuple[Role, ...] = (
        ("amount", "plain", "total") if figure.kind == "amount" else ("rate", "plain", "quantity", "amount", "total")
    )
    # Money is often kept in cents, and a rate as a fraction.
    spellings = (value, round(value * 100, 4)) if figure.kind == "amount" else (value, round(value / 100, 8))
    if value in (0, 100 if figure.kind == "percentage" else 0):
        return True
    if any(one in known for one in spellings for known in (seen.skimmed, *(numbers[role] for role in roles))):
        return True
    tolerance = _tolerance(value, figure)
    terms = list(
        dict.fromkeys(term for role in roles for term in _latest(numbers[role], 16 if role != "amount" else 32))
    )
    terms += [term for term in islice(seen.skimmed, WORKING_SET) if term not in terms]
    if figure.kind == "percentage":
        return _is_known_share(value, tolerance, terms)
    factors = _factors(seen) | (
        {1000, 0.001, 1024, 1 / 1024, 2.20462, 0.453592, 1.60934, 0.621371} if figure.kind == "measure" else set()
    )
    if figure.unit in ("°", "度", "℃", "degrees"):
        return is_near(value, 1, sorted(one for term in terms for one in (term, term * 1.8 + 32, (term - 32) / 1.8)))
    is_in_cents = any(field.key.lower().endswith(("cents", "fen", "minor")) for field in seen.fields)
    return is_derivable(value, tolerance, [term / 100 for term in terms] + terms if is_in_cents else terms, factors)


def _factors(seen: Seen) -> set[float]:
    counts = [*_latest(seen.numbers["quantity"], 8), *(one for one in _latest(seen.numbers["plain"], 12) if one <= 60)]
    days = _calendar(seen, 4)
    counts += [(one - other).days for one in days for other in days if 0 < (one - other).days <= 31]
    if 30 * DAY in seen.durations or not seen.tokens.isdisjoint(("monthly", "month", "annual", "yearly")):
        counts.append(12)
    factors = {by for count in counts if count > 0 for by in (count, 1 / count)}
    for rate in _latest(seen.numbers["rate"], 4) + [one for one in _latest(seen.numbers["amount"], 8) if one < 1]:
        share = rate if rate < 1 else rate / 100
        factors |= {rate, 1 / (rate or 1), share, 1 + share, 1 - share}
    return {by for by in factors if by > 0}


def _is_known_share(percent: float, tolerance: float, terms: list[float]) -> bool:
    shares = [term * scale for term in terms for scale in (1, 100)]
    shares += [100 * part / base for part in terms for whole in terms for base in (whole, whole + part) if base]
    ordered = sorted(shares)
    return any(is_near(one, tolerance, ordered) for one in (percent, 100 - percent, 100 + percent))


def _doubt_count(figure: Figure, seen: Seen) -> Doubt | None:
    """Agents count things for themselves, so a count is doubted only where a tool gave that very count."""
    value = figure.values[0]
    if value in seen.skimmed or any(value in known for known in seen.numbers.values()):
        return None
    if TEST_COUNT.match(figure.unit) and seen.skimmed:
        return Doubt("count", list(seen.results)) if not is_derivable(value, 0, sorted(seen.skimmed)[:16], ()) else None
    around = f"{' '.join(figure.lead.split()[-3:])} {figure.unit}"
    rivals = [field for field in seen.fields if _is_counted_in(field, around)]
    terms = list(dict.fromkeys(field.value for field in reversed(seen.fields) if field_role(field.key) != "id"))[:16]
    if not rivals or is_derivable(value, _tolerance(value, figure), terms + _latest(seen.numbers["plain"], 4), ()):
        return None
    return Doubt("count", sorted({field.step for field in rivals})[-3:])


def _is_counted_in(field: Field, around: str) -> bool:
    key = field.key.rpartition(".")[2]
    named = name_words(key) - VAGUE_KEY_WORDS
    if field_role(key) == "id":
        return False
    others = [other for word in named for other in COUNTED_AS.get(word, ())] + ([] if key.isascii() else [key])
    return not named.isdisjoint(name_words(around)) or any(other in around for other in others)


def _is_known_duration(value: float, figure: Figure, seen: Seen) -> bool:
    unit = SECONDS[figure.unit]
    span, tolerance = value * unit, max(_tolerance(value, figure) * unit, unit * value * 0.02)
    if span in seen.durations or value in seen.skimmed or value in seen.numbers["plain"]:
        return True
    if any(low <= span <= high for low, high in seen.duration_ranges):
        return True
    days, minutes = _calendar(seen, 12), _latest(seen.minutes, 16)
    gaps = [(one - other).days * DAY + extra for one in days for other in days if one > other for extra in (0, DAY)]
    gaps += [(one - other) % 1440 * MINUTE for one in minutes for other in minutes if unit < DAY]
    spans = _latest(seen.durations, 12)
    # "2 hours 15 minutes" is read as two figures.
    parts = [part for whole in (*gaps, *spans) for part in (whole, whole // unit * unit, whole % 3600, whole % DAY)]
    return is_near(span, tolerance, sorted(parts)) or is_derivable(span / unit, 0.01, [one / unit for one in spans], ())


def _calendar(seen: Seen, count: int) -> list[date]:
    days = _latest(seen.days, count)
    year = next((day.year for day in days if day.year), 2024)
    return [_as_date(day, year) for day in days]


def _as_date(day: Day, year: int) -> date:
    return date(max(2, min(day.year or year, 9000)), day.month, 1) + timedelta(day.day - 1)


def _is_known_date(fact: Date, seen: Seen) -> bool:
    for day in fact.readings:
        years = seen.day_years.get((day.month, day.day), set())
        if years and (day.year is None or day.year in years or None in years):
            return True
    anchors = _calendar(seen, 12)
    if not anchors:
        return seen.speaks_of_relative_days
    spans = {round(span / DAY) for span in _latest(seen.durations, 12) if span >= DAY}
    for anchor in anchors:
        for day in fact.readings:
            gap = (_as_date(day, anchor.year) - anchor).days
            if any(abs(gap) in _calendar_days(span) for span in spans) or (day.day in seen.ordinals and abs(gap) < 45):
                return True
    # "Tomorrow" and "next Friday" are counted from a day that the record may not give.
    if not seen.speaks_of_relative_days:
        return False
    return any(
        -7 <= (_as_date(day, today.year or 2024) - _as_date(today, 2024)).days <= 14
        for day in fact.readings
        for today in seen.todays
    )


def _calendar_days(span: int) -> range | tuple[int, ...]:
    """A span may be in working days, and months and years vary in length."""
    if span % 30 == 0 or span % 365 == 0:
        return range(span - 2, span + 2 + span // 60)
    weekends = span // 5 * 2
    return (span, span + weekends, span + weekends + 2) if span % 5 else (span, span + weekends)


def _is_known_time(fact: Time, seen: Seen) -> bool:
    if not seen.minutes or any(minute in seen.minutes for minute in fact.readings):
        return True
    shifts = {round(span / MINUTE) for span in _latest(seen.durations, 12) if span < DAY}
    is_zoned = not seen.tokens.isdisjoint(TIME_ZONES)
    for known in _latest(seen.minutes):
        for minute in fact.readings:
            gap = (minute - known) % 1440
            if gap in shifts or 1440 - gap in shifts or (is_zoned and gap % 30 == 0):
                return True
    return any(
        minute // 60 in seen.numbers["plain"] or minute // 60 - 12 in seen.numbers["plain"] for minute in fact.readings
    )
