"""Replaying a run from its request, against tools scripted from the recorded results."""

from itertools import pairwise

from attribution.actions.model import BusinessCall
from attribution.categories import CategoryId
from ingest.trajectory import MAIN_THREAD
from regressions.cases import Case, Goal, Matcher, Response
from regressions.cases.matchers import noted, walk
from regressions.drafting.call_matchers import any_of, same_target
from regressions.drafting.dropped_goals import dropped_goals
from regressions.drafting.fault import Fault, Numbered, calls_of, is_agents
from regressions.drafting.recipes.expectation import Expectation
from regressions.drafting.responses import answer
from regressions.drafting.toolbox import is_exit, is_garbled
from regressions.grading import describe

# The order of actions, and the list of goals, only show over a whole task.
CATEGORIES: tuple[CategoryId, ...] = ("process", "premature-stop")
# Scripted replies come in order whatever the agent asks, so a long dialogue drifts.
MOST_USER_REPLIES = 2
NOTE = (
    "Responses: scripted from the recorded results. Any other call gets an error, so add those that a right run needs."
)


def opening(fault: Fault) -> list[Numbered]:
    """The request: everything before the agent's first step."""
    length = next((place for place, (_, step) in enumerate(fault.before) if is_agents(step)), len(fault.before))
    return fault.before[:length]


def user_replies(fault: Fault) -> list[str]:
    """What came back each time the agent spoke and made no call."""
    steps = [step for _, step in fault.before]
    return [step.text for said, step in pairwise(steps) if said.kind == "message" and step.kind == "user"]


def obstacle(fault: Fault, category: CategoryId, expectation: Expectation) -> str | None:
    """Why a replay would not test what the run got wrong."""
    steps = fault.before + fault.turn
    scriptable = {action.step for action in fault.activity.of(BusinessCall)}
    obstacles = {
        "no request opens the run": not opening(fault),
        "the run does not record its tool list": fault.toolbox.source != "recorded",
        "several agents take part": fault.thread != MAIN_THREAD
        or len({step.actor for _, step in steps if is_agents(step)}) > 1,
        "shell and file tools need a working folder, which the run does not record": bool(
            fault.toolbox.with_effect("shell", "python", "edit-file", "write-file")
        ),
        "a call has no recorded result": any(call.result is None for _, call in calls_of(fault.before)),
        "no call is recorded that could be scripted": not scriptable,
        "the dialogue is too long to script": len(user_replies(fault)) > MOST_USER_REPLIES,
        "no checklist of goals could be told from the request": category == "premature-stop" and not expectation.goals,
    }
    return next((reason for reason, holds in obstacles.items() if holds), None)


def script(fault: Fault, expectation: Expectation) -> list[Response]:
    """A call that was made several times gets its results in order, and then the last one again."""
    calls = [call for _, call in calls_of(fault.before + fault.turn + fault.after) if call.result is not None]
    responses = [answer(fault, call, times=1) for call in calls if not is_garbled(call)]
    for last in {repr((response.tool, response.args)): response for response in responses}.values():
        last.times = None
    return expectation.responses + sorted(responses, key=lambda response: -len(response.args))


def checklist(fault: Fault, expectation: Expectation) -> list[Goal]:
    """What the run got done before its first error, and what it left undone."""
    writes = [write for write in fault.did_before(BusinessCall) if write.effect == "write"]
    done = [call for write in writes if not fault.has_failed(write.step) and (call := fault.run.step(write.step).call)]
    return [
        Goal(goal=f"Call {call.name}, as the run did", check=same_target(fault, call))
        for call in done
        if not is_garbled(call)
    ] + (expectation.goals)


def stray_writes(fault: Fault, case: Case) -> list[Matcher]:
    """Tools that change something, and that neither the run nor the request nor the case has a use for."""
    wanted = {part.get("tool") for matcher in case.matchers.values() for part in walk(matcher)}
    wanted |= {call.name for _, call in fault.run.calls()} | {dropped.tool for dropped in dropped_goals(fault)}
    writes = [tool.name for tool in fault.toolbox.with_effect("write") if not is_exit(tool.name)]
    stray: list[Matcher] = [{"tool": name} for name in writes if name not in wanted]
    return [noted("makes a change that the task has no use for", any_of(stray))] if stray else []


def acceptable(fault: Fault, expectation: Expectation) -> list[Matcher]:
    """The right action counts only once the agent has got as far as the run did."""
    outcomes = [] if expectation.goals else expectation.acceptable
    if not fault.last_call or is_garbled(fault.last_call[1]):
        return outcomes
    name = fault.last_call[1].name
    return [
        noted(f"calls {name}, then {describe(outcome)}", {"sequence": [{"tool": name}, outcome]})
        for outcome in outcomes
    ]
