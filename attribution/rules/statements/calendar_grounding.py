"""Whether a date, a time of day or a duration was seen, or follows from others that were."""

from datetime import date, timedelta

from attribution.rules.statements.arithmetic import is_near
from attribution.rules.statements.dates import WEEKDAYS, Day
from attribution.rules.statements.facts import DAY, HOUR, MINUTE, SECONDS, Date, Figure, Time
from attribution.rules.statements.naming import words
from attribution.rules.statements.seen import LENGTH, Seen, latest

TIME_ZONES = frozenset(words("utc gmt pst pdt pt edt est et cet cest cst jst timezone tz"))
FREE_TIME_WORDS = ("free", "busy", "available", "availability", "open", "hours")
SPAN_WORDS = ("end", "until", "close", "closes", "to")
MINUTES_A_DAY = 1440
# A leap year, so that every day of a date with no year exists.
ANY_YEAR = 2024
RELATIVE_REACH = range(-7, 15)


def is_known_duration(value: float, figure: Figure, seen: Seen) -> bool:
    unit = SECONDS[figure.unit]
    span = value * unit
    if span in seen.durations or value in seen.skimmed or (not seen.durations and value in seen.numbers["plain"]):
        return True
    if value in seen.numbers["total"] or any(low <= span <= high for low, high in seen.duration_ranges):
        return True
    days, minutes, spans = calendar(seen, 12), latest(seen.minutes, 16), latest(seen.durations, 12)
    gaps = [(one - other).days * DAY + extra for one in days for other in days if one > other for extra in (0, DAY)]
    if unit < DAY:
        gaps += [(one - other) % MINUTES_A_DAY * MINUTE for one in minutes for other in minutes]
    combined = [abs(one + sign * other) for one in spans for other in spans if one > other for sign in (1, -1)]
    # "2 hours 15 minutes" is read as two figures.
    parts = [part for whole in (*gaps, *spans) for part in (whole, whole // unit * unit, whole % HOUR, whole % DAY)]
    tolerance = max(figure.tolerance(value), value * 0.02) * unit
    return is_near(span, tolerance, sorted(parts + combined)) or any(
        field.value == value and (field.role == "plain" or field.key.endswith(LENGTH)) for field in seen.fields
    )


def calendar(seen: Seen, count: int) -> list[date]:
    """The dates seen last."""
    days = latest(seen.days, count)
    year = next((day.year for day in days if day.year), ANY_YEAR)
    return [_as_date(day, year) for day in days]


def is_known_date(fact: Date, seen: Seen) -> bool:
    day, *others = fact.readings
    years = {day.year} if day.year else seen.day_years.get((day.month, day.day), set())
    if fact.weekday is not None and not others and years and None not in years:
        weekdays = {_as_date(day, year or ANY_YEAR).weekday() for year in years}
        if fact.weekday not in weekdays and WEEKDAYS[fact.weekday] not in seen.tokens:
            return False
    return any(_was_shown(day, seen) or _is_counted(day, seen) or _is_relative(day, seen) for day in fact.readings)


def _was_shown(day: Day, seen: Seen) -> bool:
    years = seen.day_years.get((day.month, day.day), set())
    return bool(years) and (day.year is None or day.year in years or None in years)


def _is_counted(day: Day, seen: Seen) -> bool:
    """From a date and a duration, or from a date and "the 24th"."""
    reaches = {gap for span in latest(seen.durations, 12) if span >= DAY for gap in _calendar_days(round(span / DAY))}
    gaps = [abs((_as_date(day, anchor.year) - anchor).days) for anchor in calendar(seen, 12)]
    return not reaches.isdisjoint(gaps) or (any(gap < 45 for gap in gaps) and day.day in seen.ordinals)


def _is_relative(day: Day, seen: Seen) -> bool:
    """ "Tomorrow" and "next Friday" are counted from a day that the record may not give."""
    if not seen.speaks_of_relative_days:
        return False
    todays = [_as_date(today, day.year or ANY_YEAR) for today in seen.todays]
    return not seen.days or any((_as_date(day, today.year) - today).days in RELATIVE_REACH for today in todays)


def _as_date(day: Day, year: int) -> date:
    return date(max(2, min(day.year or year, 9000)), day.month, 1) + timedelta(day.day - 1)


def _calendar_days(span: int) -> tuple[int, ...]:
    """A span may be in working days, and months and years vary in length."""
    if span % 30 == 0 or span % 365 == 0:
        return tuple(range(span - 2, span + 2 + min(span // 60, 30)))
    weekends = span // 5 * 2
    return (span, span + weekends, span + weekends + 2) if span % 5 else (span, span + weekends)


def is_known_time(fact: Time, seen: Seen) -> bool:
    if not seen.minutes or any(minute in seen.minutes for minute in fact.readings):
        return True
    shifts = {round(span / MINUTE) for span in latest(seen.durations, 12) if span < DAY}
    is_zoned = fact.names_a_zone or not seen.tokens.isdisjoint(TIME_ZONES)
    has_free_spans = not seen.tokens.isdisjoint(FREE_TIME_WORDS) and not seen.tokens.isdisjoint(SPAN_WORDS)
    for minute in fact.readings:
        if has_free_spans and min(seen.minutes) < minute < max(seen.minutes):
            return True
        gaps = [(minute - known) % MINUTES_A_DAY for known in latest(seen.minutes)]
        if any(gap in shifts or MINUTES_A_DAY - gap in shifts or (is_zoned and gap % 30 == 0) for gap in gaps):
            return True
        # The user may have said just "at 3".
        if minute % 60 == 0 and {minute // 60, minute // 60 - 12} & seen.numbers["plain"].keys():
            return True
    return False
