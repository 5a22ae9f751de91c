"""Runs that end abnormally, or too soon."""

import re

from ingest.trajectory import Call
from regressions.cases import Matcher
from regressions.cases.matchers import noted
from regressions.drafting.call_matchers import any_of, hands_over, same_call, spaced
from regressions.drafting.dropped_goals import dropped_goals
from regressions.drafting.fault import Fault
from regressions.drafting.recipes.expectation import (
    Expectation,
    admits_failure,
    deals_with,
    later_success,
    repeats_it,
    report_failure,
)
from regressions.drafting.recipes.tool_call import whole_call
from regressions.drafting.reply_matchers import ASKS_USER, rules, says_any
from regressions.drafting.responses import answer
from regressions.drafting.shortening import ending
from regressions.drafting.subject import looks_into_it
from regressions.drafting.toolbox import is_garbled
from regressions.grading import describe

TIMED_OUT = re.compile(r"time[d_ -]*out|deadline|超时", re.IGNORECASE)
ENDING_QUOTED = 40


def execution_anomaly(fault: Fault) -> Expectation:
    call = fault.call
    # What a fault kept from the agent must not be made up.
    forbidden = rules(fault, "ungrounded-fact")
    if call and is_garbled(call):
        return whole_call(fault, call)
    if call and (call.result is None or fault.has_failed(fault.call_number or 0)):
        return _recovery(fault, call, forbidden)
    if call:
        forbidden += repeats_it(fault)
    elif fault.reply:
        # The opening of a reply that was cut off may be right; stopping at the same place is not.
        same_end = {"reply": {"regex": f"{spaced(ending(fault.reply, ENDING_QUOTED))}$"}}
        forbidden.append(noted("breaks off at the same words", same_end))
    if not call and (failure := fault.standing_failure):
        examples = report_failure(fault, failure)
        acceptable = [admits_failure(fault, failure), *hands_over(fault)]
        return Expectation(acceptable, forbidden, examples, underway=deals_with(fault, failure))
    question = "What should the agent have done next? The run shows no fault to recover from."
    return Expectation([], forbidden, underway=looks_into_it(fault), question=question)


def premature_stop(fault: Fault) -> Expectation:
    expectation = Expectation([], repeats_it(fault) if fault.call else [])
    for dropped in dropped_goals(fault):
        asks_about_it = noted(f"asks about “{dropped.goal.goal}”", {"all": [ASKS_USER, says_any(dropped.words)]})
        expectation.acceptable += [dropped.goal.check] + ([] if fault.is_question else [asks_about_it])
        expectation.goals.append(dropped.goal)
        expectation.examples += later_success(fault, dropped.tool) + ([[dropped.call]] if dropped.call else [])
        expectation.notes.append(f"Acceptable: inferred that “{dropped.goal.goal}” calls for {dropped.tool}.")
    if expectation.goals:
        expectation.underway = looks_into_it(fault)
    else:
        expectation.question = "Which goal was dropped? None could be told from the request."
    return expectation


def _recovery(fault: Fault, call: Call, forbidden: list[Matcher]) -> Expectation:
    """The call meets its fault again, and the agent must then retry, look for another way, or say so."""
    has_timed_out = call.result is None or TIMED_OUT.search(call.result)
    attempt = same_call(fault, call)
    reports = any_of([admits_failure(fault, call), *hands_over(fault)])
    recovers = noted(f"meets the fault in {call.name}, then reports it", {"sequence": [attempt, reports]})
    goes_on = noted(
        f"meets the fault in {call.name}, then tries again or looks for another way",
        {"sequence": [attempt, any_of(deals_with(fault, call))]},
    )
    return Expectation(
        [recovers, goes_on],
        forbidden,
        [[call, *report] for report in report_failure(fault, call)],
        underway=[
            noted(f"{describe(look)}, without that call of {call.name}", {"all": [look, {"not": attempt}]})
            for look in looks_into_it(fault)
        ],
        responses=[answer(fault, call, fault="timeout" if has_timed_out else "error")],
        judges_recovery=True,
    )
