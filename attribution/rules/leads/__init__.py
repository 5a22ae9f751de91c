"""Leads for the categories that no pre-screen covers."""

from attribution.rules.leads import (
    abnormal_end,
    failed_calls,
    ignored_result,
    invalid_call,
    loop,
    missed_call_sites,
    missing_data,
    repeated_write,
    unconfirmed_write,
    undone_goal,
    untested_commit,
    user_correction,
)
from attribution.rules.protocol import Rule

RULES: tuple[Rule, ...] = (
    missing_data.RULE,
    ignored_result.RULE,
    repeated_write.RULE,
    failed_calls.RULE,
    loop.RULE,
    invalid_call.RULE,
    untested_commit.RULE,
    unconfirmed_write.RULE,
    missed_call_sites.RULE,
    abnormal_end.RULE,
    undone_goal.RULE,
    user_correction.RULE,
)
