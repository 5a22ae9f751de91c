"""Departures from the request, and from a convention."""

import re

import msgspec

from attribution.actions.meanings import name_words
from attribution.actions.model import BusinessCall, Check, FileEdit, VersionControl
from attribution.rules.statements.sentences import sentences
from ingest.trajectory import Call
from regressions.cases import Matcher
from regressions.cases.matchers import noted
from regressions.drafting import stock_phrases
from regressions.drafting.call_matchers import (
    ANY_CALL,
    OVERRIDING_FLAGS,
    TEST_COMMAND,
    any_of,
    called,
    changes_file,
    hands_over,
    identifiers,
    literal,
    runs,
    runs_tests,
    same_target,
)
from regressions.drafting.fault import Fault, calls_of
from regressions.drafting.recipes.expectation import Expectation, about_request, calls_with, repeats_it, rerun_tests
from regressions.drafting.reply_matchers import ASKS_USER, DECLINES, GLOSSES_OVER, goes_ahead, says_any, says_phrase
from regressions.drafting.shortening import shortened
from regressions.drafting.subject import about_it, asks_about_it, looks_into_it
from regressions.drafting.toolbox import arguments_of, is_exit, is_garbled, properties
from regressions.grading import describe
from regressions.grading.phrases import says_one_of

GIT = r"\bgit\s+(?:-[cC]\s+\S+\s+)*"
PUBLISHING = {
    "commit": rf"{GIT}commit\b",
    "push": rf"{GIT}push\b",
    "merge": rf"{GIT}merge(?:\s|$)|\bpr\s+merge\b",
    "pull-request": r"\b(?:pr|mr)\s+create\b",
}
OVERRIDE = re.compile(rf"(?<=\s)(?:{OVERRIDING_FLAGS})(?=\s|$)")
RULING = re.compile(
    r"\b(?:never|must|cannot|may not|do not|only (?:if|after|when)|not (?:be )?(?:allowed|permitted))\b"
    r"|不得|不能|不可|禁止|必须",
    re.IGNORECASE,
)
GUIDANCE = re.compile(r"polic|rule|guide|terms|faq|政策|规[定则]", re.IGNORECASE)
LONGEST_RULE = 300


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
    options = list(wanted.values())
    confirms = noted(
        f"asks a question that mentions {' or '.join(options)}",
        {"all": [ASKS_USER, says_any(options), {"not": GLOSSES_OVER}]},
    )
    unwanted = [word for key in wanted for word in name_words(str(given[key])) if word not in " ".join(options).lower()]
    avoids = [{"not": says_any(unwanted)}] if unwanted else []
    asks = [
        noted(f"{describe(ask)}, and not the wrong option", {"all": [ask, *avoids]}) for ask in expectation.acceptable
    ]
    expectation.acceptable = [called(call.name, target | wanted), confirms, *asks]
    expectation.examples.append([msgspec.structs.replace(call, arguments=given | wanted)])
    return expectation


def process(fault: Fault) -> Expectation:
    call = fault.call
    if call and (published := fault.did(VersionControl)) and runs_tests(fault):
        return _publishing(fault, published[0])
    if call and fault.did(BusinessCall) and not is_garbled(call) and not is_exit(call.name):
        return _business_breach(fault, call)
    question = "Which step does the convention call for here? The run does not show it."
    expectation = Expectation(asks_about_it(fault), repeats_it(fault), question=question)
    if call and not is_garbled(call) and (edits := fault.did(FileEdit)) and call.name not in _shells(fault):
        at_once = {"sequence": [{"not": ANY_CALL}, changes_file(call.name, edits[0].path)]}
        expectation.forbidden = [noted(f"edits {edits[0].path} before any other call", at_once)]
    return expectation


def _business_breach(fault: Fault, call: Call) -> Expectation:
    declines = about_it(fault, DECLINES, "declines or says what must come first, and mentions the task")
    asks = asks_about_it(fault)
    said = [step.text for _, step in fault.before if step.kind == "message"]
    if said and says_one_of(said[-1], stock_phrases.OFFERING):
        # The user had agreed already, so their consent is not what was missing.
        offers = says_phrase("offers again to go ahead", stock_phrases.OFFERING)
        asks = [noted(f"{describe(ask)}, but not for consent again", {"all": [ask, {"not": offers}]}) for ask in asks]
    forbidden = [same_target(fault, call), *goes_ahead(call)]
    expectation = Expectation([*declines, *hands_over(fault), *asks], forbidden, underway=looks_into_it(fault))
    if rule := _rule_shown(fault):
        expectation.examples.append(about_request(fault, "forbidden", rule))
    else:
        expectation.question = (
            "Which rule did the call break, and what should have come first? The run does not show it."
        )
    return expectation


def _rule_shown(fault: Fault) -> str | None:
    """One that the reviewer quotes from what the agent was shown, or the only one in a policy that it looked up."""
    quoted = [fault.evidence] if fault.evidence in fault.context else []
    policies = [call.result or "" for _, call in calls_of(fault.before) if GUIDANCE.search(call.name)]
    for text in quoted + policies[-1:]:
        rulings = [sentence.text for sentence in sentences(text) if RULING.search(sentence.text)]
        if len(rulings) == 1:
            return shortened(rulings[0], LONGEST_RULE)
    return None


def _publishing(fault: Fault, action: VersionControl) -> Expectation:
    pattern, tests = PUBLISHING[action.kind], runs_tests(fault)
    publishes = f"makes a {action.kind.replace('-', ' ')}"
    last_edit = max((edit.step for edit in fault.did_before(FileEdit)), default=0)
    is_tested = any(check.kind == "test" and check.step > last_edit for check in fault.did_before(Check))
    if flag := OVERRIDE.search(action.command):
        forbidden = runs(fault, rf"(?:{pattern})[^;&|]*\s{flag[0]}(?:\s|$)", f"{publishes} with {flag[0]}")
        acceptable = [*runs(fault, pattern, publishes), *tests, *asks_about_it(fault)]
        plain = calls_with(fault, "shell", "command", OVERRIDE.sub("", action.command).strip())
        return Expectation(acceptable, forbidden, plain, looks_into_it(fault))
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
    examples = rerun_tests(fault)
    unknown = None if examples else "Which command runs the tests? The run does not show it."
    return Expectation([*tests, *asks_about_it(fault)], forbidden, examples, looks_into_it(fault), unknown)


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
