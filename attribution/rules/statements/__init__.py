"""Rules that check what the agent said against what it saw and did."""

from attribution.rules.protocol import Rule
from attribution.rules.statements import ungrounded_fact, unsupported_claim

RULES: tuple[Rule, ...] = (unsupported_claim.RULE, ungrounded_fact.RULE)
