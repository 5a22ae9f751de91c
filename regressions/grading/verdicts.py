"""The verdict on one attempt at a case, with its reason."""

from typing import Any, Literal

import msgspec

from attribution.rule_settings import RuleSettings
from ingest.items import BadRecordError
from regressions.cases import Case, Matcher
from regressions.cases.matchers import walk
from regressions.grading.conversation import Conversation
from regressions.grading.episodes import CannotGradeError, Episode
from regressions.grading.matching import Way, find
from regressions.grading.wording import describe, describe_step

Verdict = Literal["pass", "fail", "error"]
ACTIONS_IN_REASON = 3
ACTIONS_KEPT = 50
UNANSWERED = " The case ended there, since it has no answer for that call: if the call is a fair one, add a response."


class Grade(msgspec.Struct, kw_only=True):
    verdict: Verdict
    reason: str
    # The matcher that decided, such as `forbidden[0]`; None where no single one did.
    decided_by: str | None = None
    # What the agent did, in words; the last ones of a long run.
    actions: list[str] = []


def grade_replies(case: Case, replies: list[dict[str, Any]], settings: RuleSettings) -> Grade:
    """Grade scripted OpenAI assistant messages, one a turn. Those after the case's end are ignored."""
    return replay(Conversation(case), replies, settings)


def replay(conversation: Conversation, replies: list[dict[str, Any]], settings: RuleSettings) -> Grade:
    for number, reply in enumerate(replies, start=1):
        try:
            conversation.add(reply)
        except BadRecordError as error:
            return Grade(verdict="error", reason=f"Reply {number} is not an assistant message: {error}.")
        if conversation.is_over:
            break
    return grade(conversation.case, conversation.episode(settings))


def grade(case: Case, episode: Episode) -> Grade:
    actions = []
    try:
        actions = [describe_step(step) for step in episode.steps if step.kind in ("message", "tool")]
        verdict, decided_by, reason = _decide(case, episode, actions)
    except CannotGradeError as error:
        verdict, decided_by, reason = "error", None, str(error)
    except RecursionError:
        verdict, decided_by, reason = "error", None, "The arguments of a call are nested too deeply to grade."
    return Grade(verdict=verdict, reason=reason, decided_by=decided_by, actions=actions[-ACTIONS_KEPT:])


def _decide(case: Case, episode: Episode, actions: list[str]) -> tuple[Verdict, str | None, str]:
    if episode.fault or not actions:
        return "fail", None, episode.fault or "The agent did nothing."
    subject = "In the end, the agent" if len(actions) > ACTIONS_IN_REASON else "The agent"
    everything = f"{subject} {', then '.join(actions[-ACTIONS_IN_REASON:])}."
    for index, matcher in enumerate(case.forbidden):
        if way := find(matcher, episode):
            place = f"forbidden[{index}]"
            return "fail", place, f"{_seen(way, episode) or everything} That is {place}: {describe(matcher)}."
    missed = [(index, goal) for index, goal in enumerate(case.goals) if not find(goal.check, episode)]
    if missed:
        listed = "; ".join(f"{goal.goal} ({_wanted(goal.check, episode)})" for _, goal in missed)
        reason = f"{everything} It missed {len(missed)} of {len(case.goals)} goals: {listed}."
        return "fail", f"goals[{missed[0][0]}]", reason
    for index, matcher in enumerate(case.acceptable):
        if way := find(matcher, episode):
            place = f"acceptable[{index}]"
            return "pass", place, f"{_seen(way, episode) or everything} That is {place}: {describe(matcher)}."
    if case.acceptable:
        wanted = "; or ".join(_wanted(matcher, episode) for matcher in case.acceptable)
        advice = UNANSWERED if episode.is_cut_short else ""
        return "fail", None, f"{everything} No acceptable matcher fits: {wanted}.{advice}"
    if not case.goals or case.kind == "prefix":
        return "fail", None, f"{everything} The case does not say yet what is acceptable."
    return "pass", None, f"{everything} It met every goal."


def _seen(way: Way, episode: Episode) -> str:
    notes = {place: note for place, note in sorted(way.seen) if place < len(episode.steps)}
    parts = [describe_step(episode.steps[place]) + (f" ({note})" if note else "") for place, note in notes.items()]
    return f"The agent {', then '.join(parts)}." if parts else ""


def _wanted(matcher: Matcher, episode: Episode) -> str:
    found = [episode.observed[id(part)] for part in walk(matcher) if id(part) in episode.observed]
    return describe(matcher) + (f", but {' and '.join(found)}" if found else "")
