"""The facts in the arguments of a business write."""

import json
import re
from collections.abc import Iterator
from typing import Any

from attribution.patterns import deferred
from attribution.rules.statements.facts import Date, Fact, Figure, Identifier, Time, quantities, stated_facts
from attribution.rules.statements.fields import field_role, in_major_units
from attribution.rules.statements.naming import EMAIL, word_set
from attribution.rules.statements.sentences import sentences
from ingest.trajectory import Call

DEEPEST = 6
# The caller makes these up by design.
MINTED_KEY_WORDS = frozenset(
    ("idempotency", "nonce", "request", "correlation", "trace", "client", "new", "uuid", "password")
)
CREATING_WORDS = frozenset(("create", "new", "register", "generate", "insert"))
REFERENCE_WORDS = frozenset(("id", "number", "no", "account", "iban", "sku", "order", "phone", "zip", "tracking"))
LETTER_WORDS = frozenset(("body", "text", "message", "content"))
QUANTITY_KEYS = ("quantity", "qty", "guests", "party_size", "nights")
# The end of a span, the edge of a day and a time in another zone are the agent's to work out.
WORKED_OUT_TIME = deferred(r"(?<![\d:])00:00|23:59|Z$|[+-]\d\d:?\d\d$")
NUMERIC = deferred(r"-?\d{1,15}(?:\.\d{1,6})?")
ADDRESS = deferred(EMAIL, re.ASCII)
CODE = deferred(r"#?(?=.*\d)[\w-]{3,60}", re.ASCII)


def written_facts(call: Call) -> Iterator[tuple[Fact, str]]:
    """Each fact, with the argument or sentence that holds it."""
    creates = not CREATING_WORDS.isdisjoint(word_set(call.name))
    for key, value in _leaves("", call.arguments, 0):
        named = word_set(key)
        if not MINTED_KEY_WORDS.isdisjoint(named) or (creates and key in ("id", "code")):
            continue
        if not LETTER_WORDS.isdisjoint(named) and isinstance(value, str) and " " in value + " " * (not value.isascii()):
            yield from ((fact, sentence.text) for sentence in sentences(value) for fact in stated_facts(sentence.plain))
        else:
            for fact in _facts_of(key, str(value)):
                yield fact, f'"{key}": {json.dumps(value, ensure_ascii=False)}'


def _facts_of(key: str, text: str) -> Iterator[Fact]:
    if len(text) > 80:
        return
    if field_role(key) == "amount" and NUMERIC.fullmatch(text) and "value" not in key:
        yield Figure("amount", text, (in_major_units(key, abs(float(text))),), 0.01, "", "")
    elif key in QUANTITY_KEYS and NUMERIC.fullmatch(text) and float(text) > 1:
        yield Figure("measure", text, (float(text),), 1, "", "")
    elif ADDRESS.fullmatch(text) or (
        CODE.fullmatch(text) and not REFERENCE_WORDS.isdisjoint(word_set(key)) and "date" not in key
    ):
        yield Identifier(text)
    elif not NUMERIC.fullmatch(text):
        checks_time = not WORKED_OUT_TIME.search(text) and word_set(key).isdisjoint(("end", "max", "until", "to"))
        for fact in quantities(text):
            if (isinstance(fact, Figure) and fact.kind == "amount") or isinstance(
                fact, Date | Time if checks_time else Date
            ):
                yield fact


def _leaves(key: str, value: Any, depth: int) -> Iterator[tuple[str, str | float]]:
    if isinstance(value, dict | list) and depth < DEEPEST:
        for name, inner in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from _leaves(name, inner, depth + 1)
    elif key and type(value) in (str, int, float):
        yield key, value
