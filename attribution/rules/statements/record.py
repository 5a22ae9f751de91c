"""What the record of a run can and cannot show."""

import json
from collections.abc import Iterator

from attribution.actions import Activity
from attribution.actions.model import BusinessCall
from attribution.patterns import deferred, has_cue
from attribution.rules.statements.naming import word_set, words
from ingest.trajectory import AGENT, ENVIRONMENT, PERSON, SYSTEM, Call, Run

OMISSION = deferred(
    r"(?:messages?|history|turns|steps|calls|context|transcript|conversation)[^.\n]{0,30}"
    r"(?:omitted|truncated|compacted|elided|not (?:recorded|logged|captured|shown))"
    r"|continued from a previous conversation|summary of (?:the )?(?:earlier|previous|prior) (?:conversation|work)"
    r"|(?:消息|历史|对话|调用|记录)[^。\n]{0,10}(?:省略|截断|压缩|未记录)"
)
OMISSION_CUES = words(
    "omitted truncated compacted elided recorded logged captured shown conversation summary 省略 截断 压缩 未记录"
)
OMISSION_NOTE_LENGTH = 200
DELEGATION_WORDS = frozenset(("agent", "subagent", "delegate", "spawn", "worker", "coworker", "subtask"))
CALLING_STOP_REASONS = frozenset(("tool_calls", "tool_call", "tool_use", "function_call"))


def first_gap(run: Run) -> int | None:
    """The first step from which work may have been done that the record does not show."""
    if _notes_an_omission(run.system_prompt):
        return 0
    turns_with_calls = {step.turn for step in run.steps if step.call}
    if not turns_with_calls and _hides_its_calls(run):
        return 0
    for number, step in run.numbered():
        if step.kind == "model" or (step.kind == "user" and _notes_an_omission(step.text)):
            return number
        is_lost_call = step.turn is not None and run.turns[step.turn].stop_reason in CALLING_STOP_REASONS
        if is_lost_call and step.turn not in turns_with_calls:
            return number
    return None


def _notes_an_omission(text: str) -> bool:
    opening = text[:OMISSION_NOTE_LENGTH]
    return has_cue(opening, OMISSION_CUES) and bool(OMISSION.search(opening.lower()))


def _hides_its_calls(run: Run) -> bool:
    """Results with no calls, agents that report to one another, or no request at all."""
    speakers = {step.actor for step in run.steps if step.kind == "message"} - {AGENT, SYSTEM}
    return len(speakers) > 1 or any(step.actor == ENVIRONMENT for step in run.steps) or not run.goal


def messages(run: Run) -> Iterator[tuple[int, str, bool]]:
    """Each agent message, and whether it is a reply and not a remark on the way to a call."""
    last = max((number for number, step in run.numbered() if step.kind == "message"), default=0)
    for number, step in run.numbered():
        if step.kind == "message":
            # In the fenced style every message is meant to carry a call.
            is_remark = bool(run.call_fence) or end_of_turn(run, number, 1) > number
            yield number, step.text, number == last or not is_remark


def end_of_turn(run: Run, number: int, reach: int = 50) -> int:
    """The last of the calls issued together with this message, or the message itself."""
    turn, end = run.step(number).turn, number
    for step in run.steps[number : number + reach]:
        if not step.call or step.turn != turn:
            break
        end += 1
    return end


def last_request(run: Run, number: int, reach: int = 50) -> str:
    earlier = run.steps[max(0, number - reach) : number]
    return next((step.text for step in reversed(earlier) if step.actor == PERSON), "")


def is_coding(activity: Activity) -> bool:
    return any(not isinstance(action, BusinessCall) for action in activity.actions)


def arguments_text(call: Call) -> str:
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments or {}, ensure_ascii=False)


def is_delegation(tool: str) -> bool:
    """Whether the tool hands work to another agent, whose calls are not in this record."""
    named = word_set(tool)
    return named == {"task"} or (not DELEGATION_WORDS.isdisjoint(named) and "human" not in named)
