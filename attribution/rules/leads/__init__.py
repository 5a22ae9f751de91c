"""Leads for the categories that no pre-screen covers."""

from attribution.rules.protocol import Rule

RULES: tuple[Rule, ...] = ()
