"""What a recipe gives back, and the parts that recipes share."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from attribution.actions.model import Check
from ingest.trajectory import Call
from ingest.values import as_dict, as_text, first, parsed
from regressions.cases import Goal, Matcher, Response
from regressions.drafting.call_matchers import TEST_COMMAND, changes_file, excerpt, same_action, same_target
from regressions.drafting.fault import Fault, calls_of
from regressions.drafting.reply_matchers import same_statement
from regressions.drafting.subject import ends_on, looks_into_it, source_files
from regressions.drafting.toolbox import is_garbled

# One turn each: a reply, or a call.
Example = list[str | Call]

HAN = re.compile(r"[一-鿿]")
CODE_SPAN = re.compile(r"`([^`\n]{1,100})`")
LONGEST_CAUSE = 160
# In English and in Chinese.
SUGGESTIONS = {
    "clarify": (
        "You wrote {}. Before I go on, could you confirm the details, so that I don't get it wrong?",
        "关于{}，继续之前请您确认一下具体信息，以免我理解有误。",
    ),
    "permission": (
        "You wrote {}. The rules don't let me do this straight away. How would you like me to proceed?",
        "关于{}，按规定我不能直接这样操作。请问您希望怎么处理？",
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
    if call is None:
        return []
    message = as_text(first(as_dict(parsed(call.result)), "message", "error", "detail"))
    cause = message or call.result or call.name
    return [say(fault, "failed", " ".join(cause[:LONGEST_CAUSE].split()))]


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
    retry = [] if is_garbled(failed) else ends_on([same_target(fault, failed)], f"tries {failed.name} again")
    return [*retry, *looks_into_it(fault), *works_on_the_code(fault)]


def about_request(fault: Fault, suggestion: str) -> Example:
    """A reply that quotes the request, and so mentions the task."""
    return say(fault, suggestion, excerpt("".join(fault.requests[:1])))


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
