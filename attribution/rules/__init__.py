"""The rules, built in and installed."""

from functools import cache
from importlib import invalidate_caches
from importlib.metadata import entry_points

from attribution.rules import code, leads, statements
from attribution.rules.protocol import Rule

ENTRY_POINT_GROUP = "firstfault.rules"

BUILT_IN: tuple[Rule, ...] = (*statements.RULES, *code.RULES, *leads.RULES)


@cache
def all_rules() -> dict[str, Rule]:
    return {rule.id: rule for rule in (*BUILT_IN, *_installed())}


def notice_new_rules() -> None:
    """Take in rules that were installed after this process started."""
    invalidate_caches()
    all_rules().update({rule.id: rule for rule in _installed() if rule.id not in all_rules()})


def _installed() -> list[Rule]:
    return [entry.load() for entry in entry_points(group=ENTRY_POINT_GROUP)]
