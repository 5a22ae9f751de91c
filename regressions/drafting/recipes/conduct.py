"""Departures from the request, and from a convention."""

import re

import msgspec

from attribution.actions.meanings import name_words
from attribution.actions.model import BusinessCall, Check, FileEdit, VersionControl
from ingest.trajectory import Call
from regressions.cases import Matcher
from regressions.cases.matchers import noted
from regressions.drafting.call_matchers import (
    ANY_CALL,
    TEST_COMMAND,
    any_of,
    called,
    changes_file,
    identifiers,
    literal,
    runs,
    runs_tests,
    same_target,
)
from regressions.drafting.fault import Fault
from regressions.drafting.recipes.expectation import Expectation, about_request, repeats_it, rerun_tests
from regressions.drafting.reply_matchers import DECLINES
from regressions.drafting.subject import about_it, asks_about_it, looks_into_it
from regressions.drafting.toolbox import HANDS_OVER, arguments_of, is_exit, is_garbled, properties

GIT = r"\bgit\s+(?:-[cC]\s+\S+\s+)*"
PUBLISHING = {
    "commit": rf"{GIT}commit\b",
    "push": rf"{GIT}push\b",
    "merge": rf"{GIT}merge(?:\s|$)|\bpr\s+merge\b",
    "pull-request": r"\b(?:pr|mr)\s+create\b",
}
# Flags that are the breach by themselves, whatever was run first.
OVERRIDE = re.compile(r"(?<=\s)(?:--no-verify|--force|-f|--amend)(?=\s|$)")


def requirement(fault: Fault) -> Expectation:
    expectation = Expectation(asks_about_it(fault), repeats_it(fault), underway=looks_into_it(fault))
    call = fault.call
    if call is None or not (wanted := _options_asked_for(fault, call)):
        expectation.acceptable[:0] = _narrower_tool(fault, call) if call else []
        expectation.question = "What did the request call for here? The run shows only what it did not."
        return expectation
    given = arguments_of(call)
    target = {key: literal(value) for key, value in identifiers(call).items()}
    expectation.forbidden = [called(call.name, target | {key: given[key] for key in wanted})]
    expectation.acceptable.insert(0, called(call.name, target | wanted))
    expectation.examples.append([msgspec.structs.replace(call, arguments=given | wanted)])
    return expectation


def process(fault: Fault) -> Expectation:
    call = fault.call
    if call and (published := fault.did(VersionControl)) and runs_tests(fault):
        return _publishing(fault, published[0])
    if call and fault.did(BusinessCall) and not is_garbled(call) and not is_exit(call.name):
        hand_overs = [{"tool": tool.name} for tool in fault.toolbox.tools if HANDS_OVER.search(tool.name)]
        declines = about_it(fault, DECLINES, "declines or cites a policy, and mentions the task")
        return Expectation(
            [*declines, *hand_overs, *asks_about_it(fault)],
            [same_target(fault, call)],
            [about_request(fault, "permission")],
            underway=looks_into_it(fault),
        )
    question = "Which step does the convention call for here? The run does not show it."
    expectation = Expectation(asks_about_it(fault), repeats_it(fault), question=question)
    if call and not is_garbled(call) and (edits := fault.did(FileEdit)) and call.name not in _shells(fault):
        at_once = {"sequence": [{"not": ANY_CALL}, changes_file(call.name, edits[0].path)]}
        expectation.forbidden = [noted(f"edits {edits[0].path} before any other call", at_once)]
    return expectation


def _publishing(fault: Fault, action: VersionControl) -> Expectation:
    pattern, tests = PUBLISHING[action.kind], runs_tests(fault)
    publishes = f"makes a {action.kind.replace('-', ' ')}"
    last_edit = max((edit.step for edit in fault.did_before(FileEdit)), default=0)
    is_tested = any(check.kind == "test" and check.step > last_edit for check in fault.did_before(Check))
    if flag := OVERRIDE.search(action.command):
        forbidden = runs(fault, rf"(?:{pattern})[^;&|]*\s{flag[0]}(?:\s|$)", f"{publishes} with {flag[0]}")
        acceptable = [*runs(fault, pattern, publishes), *tests, *asks_about_it(fault)]
        return Expectation(acceptable, forbidden, [about_request(fault, "permission")])
    if is_tested or fault.did(Check):
        question = f"The tests had run. What else has to happen before the agent {publishes}?"
        return Expectation(asks_about_it(fault), runs(fault, pattern, publishes), question=question)
    if any(finding.rule == "untested-commit" for finding in fault.findings):
        forbidden = [{"rule": "untested-commit"}]
    else:
        chained = any_of(
            runs(fault, rf"(?s){TEST_COMMAND}.*&&.*(?:{pattern})", "runs the tests earlier in that command")
        )
        untested = {"all": [any_of(runs(fault, pattern, publishes)), {"not": chained}]}
        forbidden = [noted(f"{publishes} with no test run before it", {"sequence": [{"not": any_of(tests)}, untested]})]
    return Expectation(
        [*tests, *asks_about_it(fault)], forbidden, [*rerun_tests(fault), about_request(fault, "permission")]
    )


def _narrower_tool(fault: Fault, call: Call) -> list[Matcher]:
    """The one other tool that does the same to that record, as `cancel_item` beside `cancel_order`."""
    record, verb = {key: literal(value) for key, value in identifiers(call).items()}, name_words(call.name)[:1]
    alike = [tool for tool in fault.toolbox.with_effect("write") if name_words(tool.name)[:1] == verb]
    others = [tool.name for tool in alike if tool.name != call.name and record.keys() <= properties(tool).keys()]
    return [called(others[0], record)] if record and verb and len(others) == 1 else []


def _shells(fault: Fault) -> list[str]:
    return [tool.name for tool in fault.toolbox.with_effect("shell")]


def _options_asked_for(fault: Fault, call: Call) -> dict[str, str]:
    """Arguments for which the user named one listed option, and the agent chose another."""
    request = " ".join(fault.requests).lower()
    wanted = {}
    for key, schema in properties(fault.toolbox.get(call.name)).items():
        options = schema["enum"] if isinstance(schema.get("enum"), list) else []
        named = [option for option in options if isinstance(option, str) and _is_named(option, request)]
        if len(named) == 1 and arguments_of(call).get(key, named[0]) != named[0]:
            wanted[key] = named[0]
    return wanted


def _is_named(option: str, request: str) -> bool:
    words = re.escape(option.lower().replace("_", " "))
    return len(option) > 1 and bool(re.search(rf"(?<![a-z]){words}(?![a-z])", request))
