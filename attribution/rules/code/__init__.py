"""Rules about what the agent did to code and tests."""

from attribution.rules.protocol import Rule

RULES: tuple[Rule, ...] = ()
