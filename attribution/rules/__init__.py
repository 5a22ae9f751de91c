"""The rules, built in and installed."""

from functools import cache
from importlib.metadata import entry_points

from attribution.rules import code, leads, statements
from attribution.rules.protocol import Rule

ENTRY_POINT_GROUP = "firstfault.rules"

BUILT_IN: tuple[Rule, ...] = (*statements.RULES, *code.RULES, *leads.RULES)


@cache
def all_rules() -> dict[str, Rule]:
    installed = [entry.load() for entry in entry_points(group=ENTRY_POINT_GROUP)]
    return {rule.id: rule for rule in (*BUILT_IN, *installed)}
