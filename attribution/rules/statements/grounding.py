"""Whether a stated fact is one that the agent saw, or follows from what it saw."""

from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from attribution.patterns import cues_in, deferred, has_cue
from attribution.rules.statements.arithmetic import MOST_TERMS, Operands, is_derivable, is_near
from attribution.rules.statements.calendar_grounding import calendar, is_known_date, is_known_duration, is_known_time
from attribution.rules.statements.facts import BARE_NUMBER, CURRENCIES, DAY, Date, Fact, Figure, Identifier, Time
from attribution.rules.statements.fields import Role
from attribution.rules.statements.naming import RELEASE, bare_words, word_set, words
from attribution.rules.statements.seen import LENGTH, WORKING_SET, Field, Seen, latest

AMOUNT_ROLES: tuple[Role, ...] = ("amount", "plain", "total")
EVERY_ROLE: tuple[Role, ...] = (*AMOUNT_ROLES, "rate", "quantity")
UNIT_CONVERSIONS = (1000, 10**6, 10**9, 2**10, 2**20, 2**30, 2.20462, 1.60934)
TEMPERATURE_UNITS = ("°", "度", "℃", "degrees")
OTHER_DOLLARS = ("cad", "aud", "nzd", "sgd", "hkd", "mxn")
PERIOD_WORDS = ("monthly", "month", "annual", "yearly")
# A reply that names one of these may multiply a monthly figure.
MONTHS_IN = {"quarter": 3, "季": 3, "half a year": 6, "半年": 6, "全年": 12, "一年": 12, "每年": 12}
# What a sentence may call the number that a key holds.
CALLED = {
    "stock": ("stock", "inventory", "left", "units", "库存"),
    "available": ("left", "remaining", "剩"),
    "remaining": ("available", "left", "剩"),
    "seats": ("座", "票"),
    "points": ("积分",),
    "refund": ("refunded", "退款", "退还"),
    "refunded": ("refund", "退款", "退还"),
    "balance": ("余额",),
    "shipping": ("运费",),
    "deposit": ("押金",),
}
# A result with no more numbers than this is a plain answer.
FEW_FIELDS = 6
REPLY_READ = 2000
LARGEST_CASUAL_COUNT = 12
PER_UNIT = deferred(r"\b(?:per|each|total|altogether|in all)\b|[每共均]")
MEAN_CUES = ("average", "mean", "midpoint", "平均")
VAGUE_KEY_WORDS = frozenset(words("total amount count number num price cost value the of in to is at for and get new"))
# "Your refund is" names the amount that follows.
LABEL = deferred(
    r"(?<![a-z])([a-z]+)(?: amount)?(?: is| was| of| will be| comes to|:|(?<=ed)) $"
    r"|([\u4e00-\u9fff]{2})(?:金额)?[为是：:]? ?$"
)
TEST_COUNT = deferred(r"(?:[a-z]+ )?(?:tests?|specs)\b|passed|passing|[个条](?:测试|用例|单元)")


class Doubt(NamedTuple):
    kind: str
    # The steps that showed other values of that kind. With none, the fact came from nowhere.
    rivals: list[int]


def doubt(fact: Fact, seen: Seen, reply: str) -> Doubt | None:
    if isinstance(fact, Date):
        return None if is_known_date(fact, seen) else Doubt("date", _steps(seen.days))
    if isinstance(fact, Time):
        return None if is_known_time(fact, seen) else Doubt("time", _steps(seen.minutes))
    if isinstance(fact, Identifier) and RELEASE.fullmatch(fact.written):
        return _doubt_release(fact.written, seen)
    if isinstance(fact, Identifier) and "://" in fact.written:
        return _doubt_link(fact.written, seen)
    if not isinstance(fact, Figure):
        return None if seen.knows(fact.written) else Doubt("id", [])
    if fact.kind == "count":
        return _doubt_count(fact, seen, reply)
    if fact.kind == "duration":
        is_known = all(is_known_duration(value, fact, seen) for value in fact.values)
        return None if is_known else Doubt("duration", _steps(seen.durations))
    if all(_is_known_figure(value, fact, seen, reply) for value in fact.values):
        return (_doubt_currency(fact, seen) or _doubt_label(fact, seen)) if fact.kind == "amount" else None
    own: Role = "rate" if fact.kind == "percentage" else "amount" if fact.kind == "amount" else "plain"
    return Doubt(fact.kind, _steps(seen.numbers[own]))


def _steps(values: dict[Any, int]) -> list[int]:
    return sorted(set(islice(reversed(values.values()), WORKING_SET)))[-3:]


def _is_known_figure(value: float, figure: Figure, seen: Seen, reply: str) -> bool:
    roles = AMOUNT_ROLES if figure.kind == "amount" else EVERY_ROLE
    # Money is often kept in cents, and a rate as a fraction. A bare argument may be in cents too.
    spellings = [value, round(value * 100, 4) if figure.lead and figure.kind == "amount" else round(value / 100, 8)]
    pools = (seen.skimmed, *map(seen.numbers.__getitem__, roles))
    if value == 0 or any(one in pool for one in spellings for pool in pools):
        return True
    # A nightly or hourly rate is an amount too.
    rates = [
        field.value for field in seen.fields if field.role == "rate" and field.key.endswith("rate") and field.value > 1
    ]
    own = latest(seen.numbers["amount"], 32) + rates[-4:]
    others = [term for role in roles if role not in ("amount", "total") for term in latest(seen.numbers[role], 16)]
    # Where real amounts are known, a small number in prose is a count or a list marker.
    is_money = figure.kind == "amount" and bool(own)
    own += [field.value for field in seen.fields if field.role == "plain"][-8:]
    terms = list(dict.fromkeys(own + [one for one in others if one > 12 or not is_money] + latest(seen.skimmed, 24)))
    totals, tolerance = latest(seen.numbers["total"], 12), figure.tolerance(value)
    if figure.kind == "percentage":
        return _is_known_share(value, tolerance, terms + totals)
    if figure.unit in TEMPERATURE_UNITS:
        scales = sorted(one for term in terms for one in (term, term * 1.8 + 32, (term - 32) / 1.8))
        return is_near(value, 1, scales) or any(term - value in terms for term in terms)
    counts = _counts(seen) | (set(UNIT_CONVERSIONS) if figure.kind == "measure" else set())
    counts.update(MONTHS_IN[period] for period in cues_in(reply[:REPLY_READ], tuple(MONTHS_IN)))
    if has_cue(figure.lead, MEAN_CUES):
        counts.add(2)
    return is_derivable(value, tolerance, Operands(terms, totals, counts, _rates(seen)))


def _counts(seen: Seen) -> set[float]:
    counts = {*latest(seen.numbers["quantity"], 8), *(one for one in latest(seen.numbers["plain"], 12) if one <= 60)}
    days = calendar(seen, 4)
    counts |= {(one - other).days for one in days for other in days if (one - other).days <= 31}
    if 30 * DAY in seen.durations or not seen.tokens.isdisjoint(PERIOD_WORDS):
        counts.add(12)
    return {count for count in counts if count > 0 and count != 1}


def _rates(seen: Seen) -> set[float]:
    rates: set[float] = set()
    for rate in latest(seen.numbers["rate"], 4) + [one for one in latest(seen.numbers["amount"], 8) if one < 1]:
        share = rate if rate < 1 else rate / 100
        # It may also be an exchange rate, or a price for each night.
        rates |= {rate, 1 / (rate or 1), share, 1 + share, 1 - share}
    return {rate for rate in rates if rate > 0}


def _is_known_share(percent: float, tolerance: float, terms: list[float]) -> bool:
    shares = [100.0, *(term * scale for term in terms for scale in (1, 100))]
    shares += [100 * part / base for part in terms for whole in terms if whole for base in (whole, whole + part)]
    ordered = sorted(shares)
    return any(is_near(one, tolerance, ordered) for one in (percent, 100 - percent, 100 + percent))


def _doubt_release(release: str, seen: Seen) -> Doubt | None:
    """Agents know versions by heart, so one is doubted only beside another of its series."""
    series = release.partition(".")[0] + "."
    is_other = release not in seen.releases and any(known.startswith(series) for known in seen.releases)
    return Doubt("version", list(seen.results)) if is_other else None


def _doubt_currency(figure: Figure, seen: Seen) -> Doubt | None:
    if not figure.currency or figure.currency in seen.tokens or seen.tokens.isdisjoint(CURRENCIES):
        return None
    is_converted = figure.values[0] not in seen.numbers["amount"] or not seen.tokens.isdisjoint(OTHER_DOLLARS)
    return None if is_converted else Doubt("currency", _steps(seen.numbers["amount"]))


def _doubt_label(figure: Figure, seen: Seen) -> Doubt | None:
    """An amount that was seen, but as something else: the order's total given as the refund."""
    value = figure.values[0]
    if value not in seen.numbers["amount"] or (label := LABEL.search(figure.lead)) is None:
        return None
    named = [field for field in seen.fields if field.role == "amount" and _is_called(field.key, label[1] or label[2])]
    if not named or named[-1].step != seen.results[-1] or len({field.value for field in named}) > 1:
        return None
    tolerance = figure.tolerance(value)
    return (
        Doubt("amount", [named[-1].step])
        if all(abs(named[-1].value / by - value) > tolerance for by in (1, 100))
        else None
    )


def doubt_owner(fact: Fact, together: tuple[Fact, ...], seen: Seen) -> Doubt | None:
    """An amount that was seen, but for another record than the one that the sentence names."""
    if not isinstance(fact, Figure) or fact.kind != "amount" or len(together) != 2:
        return None
    owner = next((one.written.lower() for one in together if isinstance(one, Identifier)), None)
    amounts = [field for field in seen.fields if field.role == "amount"] if owner else []
    own = [field for field in amounts if owner in field.owners]
    keys = {field.key for field in own}
    if not any(field.value == fact.values[0] and field.key in keys and field.owners for field in amounts):
        return None
    operands = Operands([field.value for field in own][-MOST_TERMS:], counts=_counts(seen))
    return None if is_derivable(fact.values[0], fact.precision / 2, operands) else Doubt("amount", [own[-1].step])


def _doubt_count(figure: Figure, seen: Seen, reply: str) -> Doubt | None:
    """Agents count things for themselves, so a plain number is doubted only where a tool gave that very number."""
    value = figure.values[0]
    if TEST_COUNT.match(figure.unit) and seen.test_counts:
        is_known = value in seen.skimmed or is_derivable(value, 0, Operands(list(seen.test_counts)))
        return None if is_known or value < min(seen.test_counts) else Doubt("count", list(seen.results))
    if value in seen.skimmed or any(value in known for known in seen.numbers.values()):
        return None
    if figure.lead.endswith(("-", "#", "/", "out of ")) or (value > 99 and seen.knows(str(int(value)))):
        return None
    around = f"{' '.join(figure.lead.split()[-3:])} {figure.unit}"
    rivals = [field for field in seen.fields if field.role not in ("id", "amount") and _is_called(field.key, around)]
    rivals = rivals or _displaced(figure, seen, reply)
    # Some of a list's items may be meant, but never more than it has.
    if not rivals or any(field.key.endswith(LENGTH) and value < field.value for field in rivals):
        return None
    terms = list(dict.fromkeys(field.value for field in reversed(seen.fields) if field.role != "id"))[:16]
    terms += latest(seen.numbers["plain"], 4)
    counts = (
        {term for term in terms if 1 < term <= LARGEST_CASUAL_COUNT} if PER_UNIT.search(reply, 0, REPLY_READ) else set()
    )
    is_mean = has_cue(figure.lead, MEAN_CUES) and any(term < value for term in terms) and value < max(terms)
    if is_mean or is_derivable(value, figure.tolerance(value), Operands(terms, counts=counts)):
        return None
    return Doubt("count", sorted({field.step for field in rivals})[-3:])


def _displaced(figure: Figure, seen: Seen, reply: str) -> list[Field]:
    """The numbers of a short, fresh result that the reply leaves out, and that the figure seems to stand in for."""
    if not seen.results or seen.results[-1] != seen.step:
        return []
    answer = [field for field in seen.fields if field.step == seen.step and field.role != "id"]
    if len(answer) > FEW_FIELDS:
        return []
    given = {float(number.replace(",", "")) for number in BARE_NUMBER.findall(reply[:REPLY_READ])}
    left_out = [field for field in answer if field.value not in given]
    if figure.unit and seen.is_asked_how_many:
        return [field for field in left_out if field.role != "amount"]
    value = figure.values[0]
    is_particular = value > LARGEST_CASUAL_COUNT or figure.precision < 1
    return [field for field in left_out if is_particular and field.value / 2 < value < field.value * 2]


def _doubt_link(link: str, seen: Seen) -> Doubt | None:
    """Agents know public pages by heart, so a link is doubted only beside another to the same host."""
    host, _, path = link.lower().partition("://")[2].partition("/")
    is_other = host in seen.hosts and not seen.tokens.issuperset(bare_words(path))
    return Doubt("link", list(seen.results)) if is_other else None


@lru_cache(maxsize=4096)
def _is_called(key: str, said: str) -> bool:
    named = word_set(key) - VAGUE_KEY_WORDS
    others = [other for word in named for other in CALLED.get(word, ())] + ([] if key.isascii() else [key])
    return not named.isdisjoint(word_set(said)) or any(other in said for other in others)
