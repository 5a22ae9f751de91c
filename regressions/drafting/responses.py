"""The run's recorded reads, as answers for the agent under test."""

import json
import re
from collections import defaultdict
from typing import Any

from attribution.actions.meanings import meaning_of
from attribution.actions.model import Action, BusinessCall, Check, Command, FileDeletion, FileEdit, FileRead, Search
from ingest.trajectory import Call
from regressions.cases import Response
from regressions.drafting.call_matchers import identifiers, literal, significant_arguments
from regressions.drafting.fault import Fault, calls_of
from regressions.drafting.toolbox import is_garbled

MOST_RESPONSES = 30
# What a search or a test run depends on.
ANY_FILE = "*"
# These change nothing and tell nothing, so one recorded answer fits any arguments.
NOTE_TAKING = re.compile(r"think|todo_?write|write_?todos|update_?plan", re.IGNORECASE)
LOOKING_PROGRAMS = frozenset(
    {"ls", "cat", "head", "tail", "wc", "pwd", "cd", "find", "tree", "grep", "rg", "sort", "nl", "which", "echo"}
)
LOOKING_GIT = frozenset({"status", "diff", "log", "show", "blame", "grep"})


def recorded_reads(fault: Fault, *, edit_is_answered: bool) -> list[Response]:
    """Reads that would give the same result at the cut: no change between the two touched what they read."""
    actions: dict[int, list[Action]] = defaultdict(list)
    for action in fault.activity.actions:
        actions[action.step].append(action)
    earlier, later = calls_of(fault.before)[::-1], calls_of(fault.turn + fault.after)
    found: dict[str, Response] = {}
    # Where the agent may make the recorded edit and go on, what it would alter has no single answer.
    unsettled = {name for edit in fault.did(FileEdit) if edit_is_answered for name in (edit.path, ANY_FILE)}
    for outwards in (earlier, later):
        changed = set(unsettled)
        for number, call in outwards:
            if NOTE_TAKING.search(call.name) and call.result is not None:
                found.setdefault(call.name, Response(tool=call.name, result=call.result))
            elif not _only_looks(fault, call, actions[number]):
                changed |= _changes(call, actions[number], has_failed=fault.has_failed(number))
            elif _is_answer(fault, number, call, actions[number]) and not changed & _sources(call, actions[number]):
                response = answer(fault, call)
                found.setdefault(json.dumps([response.tool, response.args], sort_keys=True), response)
    # A response fits any call that has its arguments, so the more exact ones go first.
    return sorted(list(found.values())[:MOST_RESPONSES], key=lambda response: -len(response.args))


def answer(fault: Fault, call: Call, /, **options: Any) -> Response:
    arguments = {key: literal(value) for key, value in significant_arguments(fault, call).items()}
    return Response(tool=call.name, args=arguments, result=call.result or "", **options)


def _only_looks(fault: Fault, call: Call, actions: list[Action]) -> bool:
    if not actions:
        return meaning_of(call, fault.settings).effect in ("read-file", "search")
    return all(map(_is_look, actions))


def _is_look(action: Action) -> bool:
    if isinstance(action, Command):
        program, *rest = action.words or [""]
        return program in LOOKING_PROGRAMS or (program == "git" and not LOOKING_GIT.isdisjoint(rest[:1]))
    return (
        action.effect == "read" if isinstance(action, BusinessCall) else isinstance(action, FileRead | Search | Check)
    )


def _is_answer(fault: Fault, number: int, call: Call, actions: list[Action]) -> bool:
    """A failing test is an answer; a look-up that failed might work next time."""
    is_check = any(isinstance(action, Check) for action in actions)
    return call.result is not None and not is_garbled(call) and (is_check or not fault.has_failed(number))


def _changes(call: Call, actions: list[Action], *, has_failed: bool) -> set[str]:
    if actions and all(isinstance(action, BusinessCall) for action in actions):
        return set() if has_failed else set(map(str, identifiers(call).values()))
    edits = [action for action in actions if isinstance(action, FileEdit | FileDeletion)]
    if edits:
        paths = {edit.path for edit in edits if edit.state not in ("failed", "blocked")}
        return paths | {ANY_FILE} if paths else set()
    return {ANY_FILE}


def _sources(call: Call, actions: list[Action]) -> set[str]:
    """What a read depends on, in the terms of `_changes`."""
    if actions and all(isinstance(action, BusinessCall) for action in actions):
        return set(map(str, identifiers(call).values()))
    reads = [action.path for action in actions if isinstance(action, FileRead)]
    return set(reads) if reads and len(reads) == len(actions) else {ANY_FILE}
