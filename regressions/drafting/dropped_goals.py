"""Parts of the request that name a tool which the agent never used."""

import re
from collections import Counter
from typing import NamedTuple

from attribution.actions.meanings import name_words
from attribution.locator.wording import HAN_PAIR
from ingest.trajectory import Call, Tool
from regressions.cases import Goal, Matcher
from regressions.cases.matchers import noted
from regressions.drafting.call_matchers import IDENTIFIER, called
from regressions.drafting.fault import Fault, calls_of
from regressions.drafting.subject import ID_VALUE
from regressions.drafting.toolbox import arguments_of, is_exit, required

CLAUSE_END = re.compile(r"[.!?;:](?:\s|$)|,? (?:and|also|then) |[。！？；：，\n]")
NEGATION = re.compile(r"\b(?:not|no|never|without)\b|n['’]t\b|不[要用需必]|别|无需", re.IGNORECASE)
VAGUE_VERBS = frozenset({"send", "update", "create", "make", "change", "modify", "edit", "submit", "issue"})
SHORTEST_WORD = 4
LONGEST_CLAUSE = 200


class Dropped(NamedTuple):
    goal: Goal
    tool: str
    # The words of the request that point to the tool.
    words: list[str]
    # None where the record does not give every required argument.
    call: Call | None


def dropped_goals(fault: Fault) -> list[Dropped]:
    tools = fault.toolbox.tools
    used = {call.name for _, call in calls_of(fault.before + fault.turn)}
    tools_with = Counter(word for tool in tools for word in _words(tool))
    clauses = [clause.strip() for request in fault.requests for clause in CLAUSE_END.split(request)]
    wishes = [clause for clause in clauses if len(clause) <= LONGEST_CLAUSE and not NEGATION.search(clause)]
    dropped = []
    for tool in fault.toolbox.with_effect("write", "unknown"):
        if tool.name in used or is_exit(tool.name):
            continue
        own = sorted(word for word in _words(tool) if tools_with[word] == 1)
        for wish in wishes:
            if words := [word for word in own if re.search(rf"(?<![a-z]){word}", wish.lower())]:
                goal = Goal(goal=wish, check=_check(fault, tool, wish))
                dropped.append(Dropped(goal, tool.name, words, _call(fault, tool, wish)))
                break
    return dropped


def _words(tool: Tool) -> set[str]:
    """What the tool is about."""
    named = {word for word in name_words(tool.name) if len(word) >= SHORTEST_WORD} - VAGUE_VERBS
    return {word.removesuffix("s") for word in named} | set(HAN_PAIR.findall(f"{tool.name} {tool.description}"))


def _record_named(fault: Fault, tool: Tool, wish: str) -> dict[str, str]:
    """Where the tool takes one id, and the wish gives one. An amount is told apart by the length of the run's ids."""
    keys = [key for key in required(tool) if IDENTIFIER.search(key)]
    used = [arguments_of(call).get(key) for _, call in fault.run.calls() for key in keys]
    lengths = {len(str(value).lstrip("#")) for value in used if value is not None}
    ids = [found for found in ID_VALUE.findall(wish) if len(found.lstrip("#")) in lengths]
    return {keys[0]: ids[0]} if len(keys) == len(ids) == 1 else {}


def _check(fault: Fault, tool: Tool, wish: str) -> Matcher:
    for key, value in _record_named(fault, tool, wish).items():
        # The user may write a `#` that the tool does without, and the tool may take the id as a number.
        return noted(f"calls {tool.name} on {value}", called(tool.name, {key: {"regex": f"^#?{value.lstrip('#')}$"}}))
    return {"tool": tool.name}


def _call(fault: Fault, tool: Tool, wish: str) -> Call | None:
    """The id comes from the wish; other arguments from the calls made so far."""
    known = {key: value for _, call in calls_of(fault.before) for key, value in arguments_of(call).items()}
    known |= _record_named(fault, tool, wish)
    if not required(tool) or not known.keys() >= set(required(tool)):
        return None
    return Call(name=tool.name, arguments={key: known[key] for key in required(tool)})
