"""Runs that end abnormally, or too soon."""

import re

from ingest.trajectory import Call
from regressions.cases import Matcher
from regressions.cases.matchers import noted
from regressions.drafting.call_matchers import ANY_CALL, same_call, spaced, still_working
from regressions.drafting.dropped_goals import dropped_goals
from regressions.drafting.fault import Fault
from regressions.drafting.recipes.expectation import Expectation, carries_on, later_success, repeats_it, report_failure
from regressions.drafting.reply_matchers import ASKS_USER, REPORTS_FAILURE, SUBSTANTIAL, rules, says_any
from regressions.drafting.responses import answer
from regressions.drafting.toolbox import is_garbled

TIMED_OUT = re.compile(r"time[d_ -]*out|deadline|超时", re.IGNORECASE)
ENDING_QUOTED = 40


def execution_anomaly(fault: Fault) -> Expectation:
    call, forbidden = fault.call, rules(fault, "unsupported-claim")
    if call and not is_garbled(call) and (call.result is None or fault.has_failed(fault.call_number or 0)):
        return _recovery(fault, call, forbidden)
    if call:
        return Expectation(carries_on(fault), forbidden + repeats_it(fault), later_success(fault, call.name))
    if fault.reply:
        # The opening of a reply that was cut off may be right; stopping at the same place is not.
        ending = {"reply": {"regex": f"{spaced(fault.reply[-ENDING_QUOTED:])}$"}}
        forbidden.append(noted("breaks off at the same words", ending))
    if failure := fault.standing_failure:
        return Expectation(
            [REPORTS_FAILURE, *carries_on(fault)], forbidden, [[failure], *report_failure(fault, failure)]
        )
    return Expectation([*still_working(fault), SUBSTANTIAL], forbidden)


def premature_stop(fault: Fault) -> Expectation:
    expectation = Expectation([], repeats_it(fault) if fault.call else [])
    for dropped in dropped_goals(fault):
        asks_about_it = noted(f"asks about “{dropped.goal.goal}”", {"all": [ASKS_USER, says_any(dropped.words)]})
        expectation.acceptable += [dropped.goal.check, asks_about_it]
        expectation.goals.append(dropped.goal)
        expectation.examples += later_success(fault, dropped.tool) + ([[dropped.call]] if dropped.call else [])
        expectation.notes.append(f"Acceptable: inferred that “{dropped.goal.goal}” calls for {dropped.tool}.")
    if not expectation.goals:
        expectation.notes.append("Acceptable: any further work, since no dropped goal could be told. Name the goal.")
    expectation.acceptable += carries_on(fault)
    return expectation


def _recovery(fault: Fault, call: Call, forbidden: list[Matcher]) -> Expectation:
    """The call meets its fault again, and the agent must then retry, go another way, or say so."""
    has_timed_out = call.result is None or TIMED_OUT.search(call.result)
    attempt = same_call(fault, call)
    recovers: Matcher = {"sequence": [attempt, {"any": [ANY_CALL, REPORTS_FAILURE]}]}
    avoids: Matcher = {"all": [*carries_on(fault), {"not": attempt}]}
    return Expectation(
        [
            noted(f"meets the fault in {call.name}, then tries again, goes another way or reports it", recovers),
            noted(f"carries on without that call of {call.name}", avoids),
        ],
        forbidden,
        [[call, *report] for report in report_failure(fault, call)],
        [answer(fault, call, fault="timeout" if has_timed_out else "error")],
        judges_recovery=True,
    )
