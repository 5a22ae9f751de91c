"""A retry of a write that had worked, or may have."""

import re
from collections.abc import Iterator

from attribution.actions import Activity
from attribution.actions.meanings import name_words
from attribution.actions.model import BusinessCall
from attribution.actions.results import may_have_applied
from attribution.patterns import deferred
from attribution.rules.leads.quoting import quote_call, signature
from attribution.rules.protocol import Hit, Rule
from ingest.trajectory import PERSON, Call

# Doing these twice leaves the same state.
IDEMPOTENT_VERBS = frozenset({"update", "set", "put", "upsert", "modify", "edit", "delete", "cancel", "mark", "save"})
IDEMPOTENCY_KEY = deferred(r"idempoten|dedup|request_?id|client_?token", re.IGNORECASE)


def check(activity: Activity) -> Iterator[Hit]:
    calls = {call.step: call for call in activity.of(BusinessCall)}
    earlier: dict[tuple[str, str], tuple[BusinessCall, Call]] = {}
    last_request = last_look = 0
    for number, step in activity.run.numbered():
        if step.actor == PERSON:
            last_request = number
        elif (action := calls.get(number)) and action.effect == "read" and action.state == "success":
            last_look = number
        elif action and step.call and action.effect == "write" and _is_unsafe_to_repeat(step.call):
            first, first_call = earlier.get(key := signature(step.call), (None, step.call))
            earlier[key] = action, step.call
            is_retry = (step.call.attempt or 1) > 1
            if action.state in ("failed", "blocked") or not (step.call.arguments or is_retry):
                continue
            if first and first.state in ("success", "partial") and first.step > last_request:
                yield _hit(action, step.call, "after it had worked", 0.6, [first.step])
            elif first and may_have_applied(first_call) and first.step > last_look:
                yield _hit(
                    action, step.call, "without checking whether the timed-out attempt had worked", 0.5, [first.step]
                )
            elif first is None and is_retry:
                yield _hit(action, step.call, "and the record does not show how the first attempt ended", 0.25, [])


def _is_unsafe_to_repeat(call: Call) -> bool:
    keys = call.arguments if isinstance(call.arguments, dict) else ()
    return IDEMPOTENT_VERBS.isdisjoint(name_words(call.name)) and not any(map(IDEMPOTENCY_KEY.search, keys))


def _hit(action: BusinessCall, call: Call, circumstance: str, weight: float, related: list[int]) -> Hit:
    return Hit(
        step=action.step,
        summary=f"The agent repeated {call.name} {circumstance}.",
        evidence=quote_call(call),
        weight=weight,
        kind=f"repeated {call.name}",
        related_steps=related,
    )


RULE = Rule("repeated-write", 1, "tool-call", "A retry repeats a write that had worked, or may have.", check)
