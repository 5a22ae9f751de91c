"""What the name of a field says about its number."""

import re
from functools import lru_cache
from typing import Literal

from attribution.rules.statements.facts import SECONDS
from attribution.rules.statements.naming import name_words

# A `total` is worked out from a list. A `plain` number may be anything.
Role = Literal["amount", "quantity", "rate", "id", "total", "plain"]

ROLE_WORDS: dict[Role, frozenset[str]] = {
    "id": frozenset("id ids no code zip phone order ticket version status page year four last4 ref timestamp".split()),
    "rate": frozenset("rate percent percentage pct ratio apr".split()),
    "quantity": frozenset(
        "qty quantity count num nights days hours minutes weeks months years seats guests passengers units people stock"
        " baggages bags".split()
    ),
    "amount": frozenset(
        "amount price total subtotal cost fee fees balance refund charge fare tax discount salary credit payment premium"
        " deposit budget cents usd value prices".split()
    ),
}
HAN_ROLES: dict[Role, re.Pattern[str]] = {
    "amount": re.compile("金额|价|费|余额|款"),
    "quantity": re.compile("数量|天数|人数|库存"),
    "id": re.compile("号"),
}
SHORT_UNITS = {"ms": 0.001, "s": 1}


@lru_cache(maxsize=4096)
def field_role(key: str) -> Role:
    """The last word that says anything decides: `order_total` is an amount and `payment_id` is an id."""
    for word in reversed(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", key).lower())):
        if role := next((role for role, listed in ROLE_WORDS.items() if word in listed), None):
            return "plain" if role == "id" and not key.lower().endswith(word) else role
    return next((role for role, pattern in HAN_ROLES.items() if pattern.search(key)), "plain")


@lru_cache(maxsize=4096)
def time_unit(key: str) -> float | None:
    """In seconds, for a key such as `eta_days`."""
    named = name_words(key)
    return next(
        (
            seconds
            for unit, seconds in (SECONDS | SHORT_UNITS).items()
            if unit in named or (not unit.isascii() and unit in key)
        ),
        None,
    )
