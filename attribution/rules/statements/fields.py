"""What the name of a field says about its number."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

from attribution.actions.meanings import name_words
from attribution.patterns import deferred
from attribution.rules.statements.facts import BARE_NUMBER, SECONDS
from attribution.rules.statements.naming import word_set, words

# A `total` is worked out from a list. A `plain` number may be anything.
Role = Literal["amount", "quantity", "rate", "id", "total", "plain"]

ROLE_WORDS: dict[Role, frozenset[str]] = {
    "id": frozenset(words("id ids sku no code zip phone order ticket version status page year four last4 ref")),
    "rate": frozenset(words("rate percent percentage pct ratio apr")),
    "quantity": frozenset(
        words(
            "qty quantity count num nights days hours minutes weeks months years seats guests passengers"
            " units people stock"
            " baggages bags"
        )
    ),
    "amount": frozenset(
        words(
            "amount price total subtotal cost fee fees balance refund charge fare tax discount salary credit"
            " payment premium"
            " deposit budget cents usd value prices"
        )
    ),
}
HAN_ROLES: dict[Role, re.Pattern[str]] = {
    "amount": deferred("金额|价|费|余额|款"),
    "quantity": deferred("数量|天数|人数|库存"),
    "id": deferred("号"),
}
MINOR_UNITS = ("cents", "fen", "minor")
SHORT_UNITS = {"ms": 0.001, "s": 1}


@lru_cache(maxsize=4096)
def field_role(key: str) -> Role:
    """The last word that says anything decides: `order_total` is an amount and `payment_id` is an id."""
    if key.endswith(("_number", "Number")):
        return "id"
    for word in reversed(name_words(key)):
        if role := next((role for role, listed in ROLE_WORDS.items() if word in listed), None):
            return "plain" if role == "id" and not key.lower().endswith(word) else role
    return next((role for role, pattern in HAN_ROLES.items() if pattern.search(key)), "plain")


@lru_cache(maxsize=1024)
def id_keys(keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if field_role(key) == "id"]


@lru_cache(maxsize=4096)
def time_unit(key: str) -> float | None:
    """In seconds, for a key such as `eta_days`."""
    named = word_set(key)
    return next(
        (
            seconds
            for unit, seconds in (SECONDS | SHORT_UNITS).items()
            if unit in named or (not unit.isascii() and unit in key)
        ),
        None,
    )


def in_major_units(key: str, value: float) -> float:
    return value / 100 if key.lower().endswith(MINOR_UNITS) else value


def column_totals(items: list[Any]) -> Iterator[tuple[Role, float]]:
    """The sum of each column of a list. Prices are weighted by a quantity column, where there is one."""
    sums: defaultdict[tuple[str, str], float] = defaultdict(float)
    for item in items:
        row = item if isinstance(item, dict) else {"": item}
        cells = {key: number for key, value in row.items() if (number := _number(value)) is not None}
        if not cells:
            continue
        counts = [key for key in cells if field_role(key) == "quantity"]
        for key, number in cells.items():
            is_per_unit = counts and key not in counts and not word_set(key) & {"total", "subtotal", "amount"}
            for count in counts if is_per_unit else ["", *(one for one in counts if one != key)]:
                sums[key, count] += in_major_units(key, number) * (cells[count] if count else 1)
    for (key, _), total in sums.items():
        if (role := field_role(key)) != "id":
            yield "quantity" if role == "quantity" else "total", round(abs(total), 4)


def _number(value: Any) -> float | None:
    if (
        isinstance(value, str)
        and len(value) < 18
        and not value.isidentifier()
        and BARE_NUMBER.fullmatch(digits := value.lstrip("$€£¥"))
    ):
        return float(digits.replace(",", ""))
    return float(value) if type(value) in (int, float) and abs(value) < 1e18 else None
