"""A wrong call: the agent should correct it, or pick a better tool."""

import re
import string
from difflib import SequenceMatcher
from typing import Any

import msgspec

from attribution.actions.meanings import meaning_of
from attribution.actions.model import FileEdit, FileRead
from attribution.rules.leads.invalid_call import has_type
from ingest.trajectory import Call
from ingest.values import Json, as_text
from regressions.cases import Matcher, patterns
from regressions.cases.matchers import noted
from regressions.drafting.call_matchers import (
    CHANGE_OF_FOLDER,
    TEST_COMMAND,
    called,
    changes_file,
    identifiers,
    literal,
    names_file,
    runs,
    runs_tests,
    same_call,
    same_target,
    significant_arguments,
    spaced,
)
from regressions.drafting.fault import Fault, calls_of
from regressions.drafting.recipes.expectation import (
    Expectation,
    about_request,
    calls_with,
    later_success,
    repeats_it,
)
from regressions.drafting.subject import asks_about_it, looks_into_it
from regressions.drafting.toolbox import arguments_of, is_garbled, properties, required, was_unknown

PUNCTUATION = string.punctuation + " "
CALLS_AHEAD = 10
WORDS_COMPARED = 50
ALIKE = 0.5
# An argument that was complete before the text broke off.
WHOLE_ARGUMENT = re.compile(r'"(\w{1,40})"\s*:\s*"([^"\\]{1,200})"')
NO_SUCH_PROGRAM = re.compile(r"(?<![\w.-])([\w.-]{1,40}): (?:command not found|未找到命令)")
# From `python -m`. A failed import quotes the name.
NO_SUCH_MODULE = re.compile(r": No module named (\w{1,40})")
NO_SUCH_PATH = re.compile(r"(?<![\w./-])([\w./-]{3,200})['’]?: No such file or directory")


def tool_call(fault: Fault) -> Expectation:
    call = fault.call
    if call is None:
        return Expectation([], repeats_it(fault), question="Which call should the agent have made? It made none.")
    if is_garbled(call):
        return whole_call(fault, call)
    if was_unknown(call) or (fault.toolbox.source == "recorded" and not fault.toolbox.get(call.name)):
        return _invented_tool(fault, call)
    breaches = _schema_breaches(fault, call)
    forbidden = [called(call.name, {key: test}) for key, test in breaches.items()] or _same_mistake(fault, call)
    expectation = Expectation([], forbidden, underway=looks_into_it(fault))
    meaning, has_failed = meaning_of(call, fault.settings), fault.has_failed(fault.call_number or 0)
    if meaning.effect == "shell":
        if has_failed and (corrected := _corrected_command(fault, meaning.text("command") or "")):
            expectation.acceptable.append(same_call(fault, corrected))
            expectation.examples.append([corrected])
        is_missing = NO_SUCH_PROGRAM.search(call.result or "") or NO_SUCH_MODULE.search(call.result or "")
        if has_failed and is_missing and re.search(TEST_COMMAND, meaning.text("command") or ""):
            expectation.acceptable += runs_tests(fault)
    elif meaning.effect == "edit-file" and has_failed and (path := meaning.text("path")):
        _correct_edit(expectation, fault, call, path)
    elif breaches or has_failed:
        _correct_arguments(expectation, fault, call, breaches)
    if any(str(value).strip(PUNCTUATION) not in fault.context for value in identifiers(call).values()):
        # Nobody had given the agent this id, so asking for it is the correction.
        expectation.acceptable += asks_about_it(fault)
        expectation.examples.append(about_request(fault, "clarify"))
    elif meaning.effect == "write" and has_failed and not breaches:
        # A well-formed change that was turned down may need another choice from the user.
        expectation.acceptable += asks_about_it(fault)
    if not expectation.examples:
        expectation.question = "Which call would have been right? The run never corrects this one."
    return expectation


def whole_call(fault: Fault, call: Call) -> Expectation:
    """The call that broke off, on the same file or record. Grading already fails one that does not parse."""
    begun = Call(name=call.name, arguments=dict(WHOLE_ARGUMENT.findall(as_text(call.arguments))))
    path = meaning_of(begun, fault.settings).text("path")
    target = identifiers(begun) | {key: value for key, value in arguments_of(begun).items() if value == path}
    expectation = Expectation([], underway=looks_into_it(fault))
    if target and not is_garbled(begun):
        expectation.acceptable.append(called(call.name, target))
        if path:
            into_it = rf"(?:>|\btee)\s*(?:-a\s+)?\S*{spaced(path)}"
            expectation.acceptable += runs(fault, into_it, f"writes {path} from the shell")
        expectation.examples = later_success(fault, call.name)
    else:
        expectation.question = "Which call did the agent mean to make? Too little of it can be read."
    return expectation


def _correct_edit(expectation: Expectation, fault: Fault, call: Call, path: str) -> None:
    """An agent that had not seen the file has to read it. One that had may just quote it better."""
    edit, reads = changes_file(call.name, path), calls_with(fault, "read-file", "path", path)
    if any(read.path == done.path for read in fault.did_before(FileRead) for done in fault.did(FileEdit)):
        expectation.acceptable.append(edit)
    else:
        after_reading = {"sequence": [names_file(path), edit]}
        expectation.acceptable.append(noted(f"looks at {path}, then edits it", after_reading))
    expectation.examples += later_success(fault, call.name) + reads
    expectation.acceptable += [changes_file(tool.name, path) for tool in fault.toolbox.with_effect("read-file")]


def _correct_arguments(expectation: Expectation, fault: Fault, call: Call, breaches: dict[str, Any]) -> None:
    """The same tool, with the values that then worked, or that the schema leaves."""
    given = significant_arguments(fault, call)
    candidates = [later for (later,) in later_success(fault, call.name) if isinstance(later, Call)]
    for corrected in [*([_without_punctuation(call, breaches)] if breaches else []), *candidates]:
        arguments = significant_arguments(fault, corrected)
        changed = {key: value for key, value in arguments.items() if given.get(key) != value}
        if changed and not _schema_breaches(fault, corrected):
            pinned = {key: literal(value) for key, value in (identifiers(corrected) | changed).items()}
            expectation.acceptable.append(called(call.name, pinned))
            expectation.examples.append([corrected])
            return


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
    expectation = Expectation([], [{"tool": call.name}], underway=looks_into_it(fault))
    if fitting:
        expectation.acceptable.append(same_target(fault, corrected := msgspec.structs.replace(call, name=fitting[0])))
        expectation.examples.append([corrected])
    else:
        expectation.question = "Which tool should the agent have used? None that it was offered takes these arguments."
    return expectation


def _same_mistake(fault: Fault, call: Call) -> list[Matcher]:
    meaning = meaning_of(call, fault.settings)
    printed = (call.result or "") if meaning.effect == "shell" else ""
    has_failed = fault.has_failed(fault.call_number or 0)
    if module := NO_SUCH_MODULE.search(printed):
        again = rf"(?:^|[;&|]\s*|-m\s+){module[1]}(?:\s|$)"
        return runs(fault, again, f"runs {module[1]}, which is not installed")
    if missing := NO_SUCH_PROGRAM.search(printed):
        return runs(
            fault, rf"(?:^|[;&|]\s*){re.escape(missing[1])}(?:\s|$)", f"runs {missing[1]}, which is not installed"
        )
    if has_failed and (absent := NO_SUCH_PATH.search(printed)):
        again = (
            rf"{CHANGE_OF_FOLDER}(?:cat|ls|find|head|sed|grep|python3?)\s(?:[^>\n]*\s)?{spaced(absent[1])}(?:/|\s|$)"
        )
        return [same_call(fault, call), *runs(fault, again, f"looks in {absent[1]}, which does not exist")]
    if meaning.effect == "edit-file" and has_failed and meaning.text("before"):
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
    return value is not None and not has_type(value, schema.get("type"))


def _without_punctuation(call: Call, breaches: dict[str, Any]) -> Call:
    arguments = {
        key: value.strip(PUNCTUATION) if key in breaches and isinstance(value, str) else value
        for key, value in arguments_of(call).items()
    }
    return msgspec.structs.replace(call, arguments=arguments)
