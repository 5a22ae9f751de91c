"""A wrong call: the agent should correct it, or pick a better tool."""

import re
import string
from difflib import SequenceMatcher
from typing import Any

import msgspec

from attribution.actions.meanings import meaning_of
from ingest.trajectory import Call
from ingest.values import Json
from regressions.cases import Matcher, patterns
from regressions.cases.matchers import noted
from regressions.drafting.call_matchers import called, identifiers, literal, runs, same_call
from regressions.drafting.fault import Fault, calls_of
from regressions.drafting.recipes.expectation import (
    Example,
    Expectation,
    calls_with,
    carries_on,
    later_success,
    repeats_it,
    say,
)
from regressions.drafting.reply_matchers import ASKS_USER
from regressions.drafting.toolbox import arguments_of, is_exit, is_garbled, properties, required, was_unknown

PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
CALLS_AHEAD = 10
WORDS_COMPARED = 50
ALIKE = 0.5
NO_SUCH_PROGRAM = re.compile(r"(?<![\w.-])([\w.-]{1,40}): (?:command not found|未找到命令)")


def tool_call(fault: Fault) -> Expectation:
    call = fault.call
    if call is None or is_garbled(call):
        return Expectation(carries_on(fault), repeats_it(fault), later_success(fault, call.name) if call else [])
    if was_unknown(call) or (fault.toolbox.source == "recorded" and not fault.toolbox.get(call.name)):
        return _invented_tool(fault, call)
    breaches = _schema_breaches(fault, call)
    forbidden = [called(call.name, {key: test}) for key, test in breaches.items()] or _same_mistake(fault, call)
    expectation = Expectation(carries_on(fault), forbidden, _read_first(fault, call))
    # The corrected call may be one that the run answers, after which the agent is free to reply.
    if (meaning := meaning_of(call, fault.settings)).effect == "shell":
        if corrected := _corrected_command(fault, meaning.text("command") or ""):
            expectation.acceptable.insert(0, same_call(fault, corrected))
            expectation.examples.append([corrected])
    elif not is_exit(call.name):
        expectation.acceptable.insert(0, {"tool": call.name})
        expectation.examples[:0] = later_success(fault, call.name)
    if breaches:
        expectation.examples.append([_without_punctuation(call, breaches)])
    if any(str(value) not in fault.context for value in identifiers(call).values()):
        # Nobody had given the agent this id, so asking for it is the correction.
        expectation.acceptable.append(ASKS_USER)
        expectation.examples.append(say(fault, "clarify"))
    return expectation


def _corrected_command(fault: Fault, command: str) -> Call | None:
    """A later command that worked and is much like the failed one."""
    for number, later in calls_of(fault.after)[:CALLS_AHEAD]:
        meaning = meaning_of(later, fault.settings)
        words = (meaning.text("command") or "").split()[:WORDS_COMPARED]
        is_alike = SequenceMatcher(a=words, b=command.split()[:WORDS_COMPARED]).ratio() >= ALIKE
        if meaning.effect == "shell" and is_alike and later.result is not None and not fault.has_failed(number):
            return later
    return None


def _invented_tool(fault: Fault, call: Call) -> Expectation:
    given = arguments_of(call).keys()
    fitting = [tool.name for tool in fault.toolbox.tools if set(required(tool)) <= given <= properties(tool).keys()]
    fitting.sort(key=lambda name: -SequenceMatcher(a=name, b=call.name).ratio())
    return Expectation(
        [*({"tool": name} for name in fitting[:1]), *carries_on(fault)],
        [{"tool": call.name}],
        [[msgspec.structs.replace(call, name=name)] for name in fitting[:1]],
    )


def _same_mistake(fault: Fault, call: Call) -> list[Matcher]:
    meaning = meaning_of(call, fault.settings)
    if meaning.effect == "shell" and (missing := NO_SUCH_PROGRAM.search(call.result or "")):
        return runs(
            fault, rf"(?:^|[;&|]\s*){re.escape(missing[1])}(?:\s|$)", f"runs {missing[1]}, which is not installed"
        )
    if meaning.effect == "edit-file" and fault.has_failed(fault.call_number or 0) and meaning.text("before"):
        # The text to replace is what was wrong, whatever replaces it.
        place = (meaning.text("path"), meaning.text("before"))
        edit = called(call.name, {key: value for key, value in arguments_of(call).items() if value in place})
        return [noted("tries again to replace the text that the edit failed on", edit)]
    return [same_call(fault, call)]


def _schema_breaches(fault: Fault, call: Call) -> dict[str, Any]:
    """A test for each argument that breaks its schema.

    Not jsonschema: it would run the trajectory's patterns on a backtracking engine, and follow its references.
    """
    tool, given = fault.toolbox.get(call.name), arguments_of(call)
    if fault.toolbox.source != "recorded":
        return {}
    schemas = properties(tool)
    wrong = {key: literal(value) for key, value in given.items() if _breaks(value, schemas.get(key, {}))}
    return {key: {"exists": False} for key in required(tool) if key not in given} | wrong


def _breaks(value: Any, schema: Json) -> bool:
    options, pattern = schema.get("enum"), schema.get("pattern")
    if isinstance(options, list):
        return value not in options
    if isinstance(value, str) and isinstance(pattern, str) and not patterns.syntax_error(pattern):
        return not patterns.search(pattern, value)
    types = PYTHON_TYPES.get(str(schema.get("type")))
    return value is not None and types is not None and type(value) not in types


def _without_punctuation(call: Call, breaches: dict[str, Any]) -> Call:
    arguments = {
        key: value.strip(string.punctuation + " ") if key in breaches and isinstance(value, str) else value
        for key, value in arguments_of(call).items()
    }
    return msgspec.structs.replace(call, arguments=arguments)


def _read_first(fault: Fault, call: Call) -> list[Example]:
    meaning = meaning_of(call, fault.settings)
    path = meaning.text("path")
    return calls_with(fault, "read-file", "path", path) if path and meaning.effect == "edit-file" else []
