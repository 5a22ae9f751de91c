"""The run ends with part of its work undone."""

import re
from collections.abc import Iterator

from attribution.actions import Activity, paths
from attribution.actions.model import FileEdit
from attribution.patterns import deferred
from attribution.rules.leads.quoting import QUOTE_LENGTH, sentence_with, signature
from attribution.rules.protocol import Hit, Rule
from attribution.rules.statements.check_claims import check_claims
from ingest.trajectory import PERSON, Run

CANNOT_RUN = deferred(r"No module named|No such file|not found|can.t open file|no tests|Ran 0 tests")
PLAN_KEYS = ("todos", "plan", "task_list", "todoList")
ITEM_KEYS = ("content", "step", "title", "description")
OPEN_STATES = ("pending", "todo", "not-started", "not_started")
LEAVES_CUES = ("n't", "n’t", "not ", "unable", "skip", "left", "leave", "giv", "未", "没", "跳过", "放弃", "暂", "无法")
LEAVES = deferred(
    r"\bi (?:didn't|did not|haven't|have not|couldn't|could not|was unable to|wasn't able to) (?:yet )?"
    r"(?:get to|have time|finish|complete|implement|fix|resolve|solve)|\bi(?:'ve| have)? (?:skipped|left out)\b"
    r"|\bgiv(?:e|ing) up\b"
    r"|\b(?:left|leave) (?:\w+ ){1,4}(?:for later|as a todo|unfinished|undone)"
    r"|(?:还没有?|尚未|暂未|未能|没能|没来得及|无法)(?:完成|实现|修复|解决)|先跳过|放弃了"
)
PROMISE_CUES = ("let me", "i'll", "i will", "i’ll", "我")
PROMISES = deferred(
    r"^(?:(?:now|next|first|ok|okay),? )*(?:let me|i'll|i will) (?:now |next |go ahead and )?"
    r"(?:run|check|fix|update|search|look|create|write|add|edit|read|open|call|send|process|start|try)\b[^?]*$"
    r"|^(?:接下来|现在|下面|下一步)，?我(?:将|来|会|去)[^？]*$"
)
NUMBERED_GOAL = deferred(
    r"(?:^|(?<=[\s:：;；，。]))[(（]?([1-9])(?:[.)]\s|[、）])\s*([^\n;；]{4,200}?)(?=\s[(（]?[1-9][.)、）]|[\n;；]|$)"
)
GOAL_WORD = deferred(r"[a-z][a-z\d]{3,}|\d{2,}|(?=([\u4e00-\u9fff]{2}))")
COMMON_WORDS = frozenset(
    {"with", "that", "this", "then", "also", "from", "please", "them", "make", "sure", "your", "into"}
)
# Longer requests number other things: steps to reproduce, or a suggested way to work.
LONGEST_REQUEST = 1200
WORK_READ = 5000
# The first letters of a word stand for its inflections.
STEM = 5


def check(activity: Activity) -> Iterator[Hit]:
    run = activity.run
    last = next((number for number in range(len(run.steps), 0, -1) if run.step(number).turn is not None), None)
    if last is None:
        return
    yield from _failing_at_the_end(activity, run.step(last).text)
    # A record that stops at a call may just be unfinished.
    if (step := run.step(last)).kind != "message":
        return
    if admission := sentence_with(LEAVES, step.text, LEAVES_CUES):
        yield _hit(last, "The agent says that it left work undone.", admission, 0.3, "admitted")
    closing = re.split(r"(?<=[.!。！])\s+|\n|(?<=。)(?=.)", step.text.strip()[-QUOTE_LENGTH:])[-1]
    if last == len(run.steps) and (promise := sentence_with(PROMISES, closing, PROMISE_CUES)):
        yield _hit(last, "The agent announced its next step, and stopped.", promise, 0.3, "stopped at a promise")
    if not closing.endswith(("?", "？")):
        yield from _open_plan(run, last)
        yield from _untouched_goals(run, last)


def _failing_at_the_end(activity: Activity, closing: str) -> Iterator[Hit]:
    edits = [edit for edit in activity.of(FileEdit) if edit.state == "success" and not edit.own_file]
    code = [edit for edit in edits if paths.is_code(edit.path) and not edit.reverted]
    tried = [check.step for check in activity.checks]
    # An agent that has run nothing may have no way to. A false word of success is another rule's to report.
    if code and tried and tried[-1] < code[-1].step and not any(check_claims(closing, is_reply=True)):
        summary = "The agent ran nothing to check its last change to the code."
        yield _hit(code[-1].step, summary, code[-1].path, 0.15, "last change unchecked")
    if edits and all(edit.reverted for edit in edits):
        step = max(edit.reverted_at or edit.step for edit in edits)
        yield _hit(step, "Every change to the project's files was taken back.", edits[-1].path, 0.2, "nothing changed")
    elif edits and (checks := [check for check in activity.checks if check.kind in ("test", "build")]):
        final = checks[-1]
        if final.state == "failed" and final.step >= edits[-1].step and not CANNOT_RUN.search(final.verdict):
            summary = f"The last {final.kind} run failed, and the agent changed nothing after it."
            yield _hit(final.step, summary, final.verdict or final.command, 0.1, f"{final.kind} left failing")


def _open_plan(run: Run, last: int) -> Iterator[Hit]:
    plans = [
        (number, items)
        for number, call in run.calls()
        if isinstance(call.arguments, dict)
        for key in PLAN_KEYS
        if isinstance(items := call.arguments.get(key), list)
    ]
    for number, items in plans[-1:]:
        waiting = [item for item in items if isinstance(item, dict) and item.get("status") in OPEN_STATES]
        if waiting:
            goal = next((str(waiting[0][key]) for key in ITEM_KEYS if key in waiting[0]), "pending")
            # With more calls after it, the list may only be out of date.
            is_current = not any(step.call for step in run.steps[number:last])
            summary = f"The agent stopped with {len(waiting)} of the {len(items)} items on its own list not begun."
            yield _hit(number, summary, goal, 0.4 if is_current else 0.2, "open items")


def _untouched_goals(run: Run, last: int) -> Iterator[Hit]:
    found = NUMBERED_GOAL.findall(run.goal) if len(run.goal) <= LONGEST_REQUEST else []
    if len(found) < 2 or [int(number) for number, _ in found] != list(range(1, len(found) + 1)):
        return
    work = " ".join(
        (" ".join(signature(step.call)) if step.call else step.text)[:WORK_READ].lower()
        for step in run.steps
        if step.actor != PERSON and step.kind in ("tool", "message")
    )
    stems = [_stems(goal) for _, goal in found]
    distinctive = [own.difference(*stems[:place], *stems[place + 1 :]) for place, own in enumerate(stems)]
    untouched = [
        goal for (_, goal), own in zip(found, distinctive, strict=True) if own and not any(stem in work for stem in own)
    ]
    # When no goal shows, the agent more likely uses other words or another language.
    if untouched and len(untouched) < len(found):
        summary = f"No call or reply deals with one of the goals in the request: {untouched[0]}"
        yield _hit(last, summary, run.step(last).text[:QUOTE_LENGTH], 0.4, "goal never touched")


def _stems(goal: str) -> set[str]:
    words = {found[1] or found[0] for found in GOAL_WORD.finditer(goal.lower())}
    return {word[:STEM] for word in words - COMMON_WORDS}


def _hit(step: int, summary: str, evidence: str, weight: float, kind: str) -> Hit:
    return Hit(step=step, summary=summary, evidence=evidence, weight=weight, kind=kind)


RULE = Rule("undone-goal", 1, "premature-stop", "The run ends with part of its work undone.", check)
