"""Rules that check what the agent said against what it saw and did."""

from attribution.rules.protocol import Rule

RULES: tuple[Rule, ...] = ()
