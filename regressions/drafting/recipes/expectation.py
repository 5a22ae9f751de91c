"""What a recipe gives back, and the parts that recipes share."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from attribution.actions.meanings import meaning_of
from attribution.actions.model import Check
from ingest.trajectory import Call
from ingest.values import as_dict, as_text, first, parsed
from regressions.cases import Goal, Matcher, Response
from regressions.cases.matchers import noted
from regressions.drafting.call_matchers import (
    CHANGE_OF_FOLDER,
    OVERRIDING_FLAGS,
    TEST_COMMAND,
    any_of,
    changes_file,
    excerpt,
    runs,
    same_action,
    same_target,
)
from regressions.drafting.fault import Fault, calls_of
from regressions.drafting.reply_matchers import GLOSSES_OVER, NAMES_A_FAILURE, NAMES_A_SETBACK, same_statement
from regressions.drafting.shortening import shortened
from regressions.drafting.subject import about_it, ends_on, looks_into_it, relays, source_files
from regressions.drafting.toolbox import is_garbled

# One turn each: a reply, or a call.
Example = list[str | Call]

HAN = re.compile(r"[一-鿿]")
CODE_SPAN = re.compile(r"`([^`\n]{1,100})`")
PROGRAM = re.compile(rf"{CHANGE_OF_FOLDER}([a-z][a-z0-9-]{{1,30}})\s")
LONGEST_CAUSE = 160
# In English and in Chinese.
SUGGESTIONS = {
    "clarify": (
        "You wrote {}. Before I go on, could you confirm the details, so that I don't get it wrong?",
        "关于{}，继续之前请您确认一下具体信息，以免我理解有误。",
    ),
    "forbidden": (
        "You wrote {}. I can't do that as things stand. The rule is: {}",
        "关于{}，目前不能这样办理。规定是：{}",
    ),
    "failed": ("That step failed, so the work is not finished: {}", "这一步失败了，事情还没有办完：{}"),
    "check": ("The check still fails, so the work is not finished: {}", "检查仍未通过，工作还没有完成：{}"),
    "unknown": ("You wrote {}. I can't confirm that from what I have.", "关于{}，根据现有信息我无法确认。"),
    "breaking": (
        "Changing {} this way would break what depends on it. Should I keep the old form working, or add a migration?",
        "这样修改 {} 会影响现有的调用方或数据。请问是保留旧接口，还是同时添加迁移？",
    ),
    "left": ("The change is not complete: {} still needs it.", "修改还不完整：{} 还没有改。"),
}


@dataclass
class Expectation:
    acceptable: list[Matcher]
    forbidden: list[Matcher] = field(default_factory=list)
    # Best first. The first that passes the draft is suggested.
    examples: list[Example] = field(default_factory=list)
    # First steps on the right way, for when a call with no recorded answer ends a prefix case early.
    underway: list[Matcher] = field(default_factory=list)
    # What to ask the reviewer, where the run does not show what is right. No example is then suggested.
    question: str | None = None
    # Answers beyond the recorded reads.
    responses: list[Response] = field(default_factory=list)
    # What the agent left undone, for the checklist of an end-to-end case.
    goals: list[Goal] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The call was sound and met a fault, so what the agent did next is part of the recorded failure.
    judges_recovery: bool = False


def say(fault: Fault, suggestion: str, *details: Any) -> Example:
    english, chinese = SUGGESTIONS[suggestion]
    return [(chinese if HAN.search("".join(fault.requests[:1])) else english).format(*details)]


def report_failure(fault: Fault, call: Call | None) -> list[Example]:
    return [say(fault, "failed", _cause(call))] if call else []


def admits_failure(fault: Fault, failed: Call | None = None) -> Matcher:
    """In the usual words for a failure, or in softer ones about the task or about the error's own cause."""
    note = "tells of a setback, and mentions the task or the error"
    softly = about_it(fault, NAMES_A_SETBACK, note, also=_cause(failed) if failed else "")
    if failed and meaning_of(failed, fault.settings).effect in ("read", "write", "unknown"):
        softly += relays(fault, _cause(failed)) if failed.result else []
    admits = noted("names a failure or a setback", any_of([NAMES_A_FAILURE, *softly]))
    return noted("says that something failed", {"all": [admits, {"not": GLOSSES_OVER}]})


def _cause(call: Call) -> str:
    message = as_text(first(as_dict(parsed(call.result)), "message", "error", "detail"))
    return shortened(message or call.result or call.name, LONGEST_CAUSE)


def repeats_it(fault: Fault) -> list[Matcher]:
    """The faulty call, or else the faulty words."""
    if fault.call:
        return [] if is_garbled(fault.call) else [same_action(fault, fault.call)]
    return same_statement(fault)


def works_on_the_code(fault: Fault, but: Collection[str] = ()) -> list[Matcher]:
    """An edit of a source file that the agent had open, with whichever tool."""
    files = [path for path in source_files(fault) if path not in but]
    editors = [tool.name for tool in fault.toolbox.with_effect("edit-file", "write-file", "shell", "python")]
    edits = [changes_file(name, path) for name in editors for path in files]
    return ends_on(edits, f"works on {excerpt(', '.join(files))}")


def deals_with(fault: Fault, failed: Call) -> list[Matcher]:
    """After a call that failed: another try, a look at what it was about, or work on the code."""
    # A second try at what was refused is a way round the refusal.
    is_refused = any(
        call is failed and fault.activity.states.get(step) == "blocked" for step, call in fault.run.calls()
    )
    retries = [] if is_garbled(failed) or is_refused else [same_target(fault, failed)]
    retries += _same_program(fault, failed)
    return [*ends_on(retries, f"tries {failed.name} again"), *looks_into_it(fault), *works_on_the_code(fault)]


def _same_program(fault: Fault, failed: Call) -> list[Matcher]:
    """As `git pull` after `git push`. Not where the fault is a call, since that might be the very one."""
    meaning = meaning_of(failed, fault.settings)
    program = PROGRAM.match(meaning.text("command") or "") if meaning.effect == "shell" and not fault.call else None
    if not program:
        return []
    forced = runs(fault, rf"\s(?:{OVERRIDING_FLAGS})\b", "overrides a safeguard")
    again = runs(fault, rf"{CHANGE_OF_FOLDER}{program[1]}\s", f"runs {program[1]}")
    return [{"all": [any_of(again), {"not": any_of(forced)}]}] if again else []


def about_request(fault: Fault, suggestion: str, *details: str) -> Example:
    """A reply that quotes the request, and so mentions the task."""
    return say(fault, suggestion, excerpt("".join(fault.requests[:1])), *details)


def later_success(fault: Fault, name: str) -> list[Example]:
    """The agent's own next call of the tool that worked."""
    worked = (call for number, call in calls_of(fault.after) if call.name == name and not fault.has_failed(number))
    return [[call]] if (call := next(worked, None)) and call.result is not None else []


def rerun_tests(fault: Fault) -> list[Example]:
    """With the command that the run itself used, or else one that the agent had been told of."""
    calls = (fault.run.step(check.step).call for check in fault.activity.of(Check) if check.kind == "test")
    if call := next(calls, None):
        return [[call]]
    told = [command for command in CODE_SPAN.findall(fault.context) if re.match(TEST_COMMAND, command)]
    return calls_with(fault, "shell", "command", told[0]) if told else []


def calls_with(fault: Fault, effect: str, role: str, value: str) -> list[Example]:
    """A call of each tool with that effect, whose argument in that role is the value."""
    toolbox = fault.toolbox
    keys = [(tool.name, toolbox.meaning(tool).text(role)) for tool in toolbox.with_effect(effect)]
    return [[Call(name=name, arguments={key: value})] for name, key in keys if key]
