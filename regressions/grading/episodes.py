"""What an agent did in one attempt at a case, and where in it each simple matcher applies."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from attribution.rule_settings import RuleSettings
from ingest.trajectory import MAIN_THREAD, Call, Run, Step
from ingest.values import Json, parsed
from regressions.cases import Matcher
from regressions.cases.matchers import EFFECTS, kind_of
from regressions.grading.comparing import MISSING, call_fits, holds, paths_hold
from regressions.grading.destinations import outside
from regressions.grading.questions import is_question
from regressions.grading.wording import quote, quote_end

if TYPE_CHECKING:
    from attribution.actions import Activity


ANYTHING = {"exists": True}


class CannotGradeError(Exception):
    """The case can be neither passed nor failed. The message says why."""


class FinalFolder(Protocol):
    """A working folder, as the agent left it."""

    def read(self, path: str) -> str | None:
        """None where there is no such file."""

    def run(self, command: str) -> tuple[int, str]:
        """The exit code and the output."""


# Places in an episode's steps, each with what was seen there beyond the action itself.
Sightings = dict[int, str]


@dataclass
class Episode:
    # Only the agent's new steps.
    steps: list[Step]
    # The history followed by `steps`. Only rules need it, so it is built on demand.
    whole_run: Callable[[], Run]
    settings: RuleSettings
    state: Json = field(default_factory=dict)
    folder: FinalFolder | None = None
    # Why the attempt fails whatever the matchers say.
    fault: str | None = None
    # A call with no answer ended it before its last turn.
    is_cut_short: bool = False
    # What the checks of the final state found, by the id of their matcher.
    observed: dict[int, str] = field(default_factory=dict)
    _sightings: dict[int, Sightings] = field(default_factory=dict)

    def sightings(self, matcher: Matcher) -> Sightings:
        """The final state stands one place after the last step."""
        if id(matcher) not in self._sightings:
            self._sightings[id(matcher)] = self._look(matcher)
        return self._sightings[id(matcher)]

    def _look(self, matcher: Matcher) -> Sightings:
        kind = kind_of(matcher)
        value = matcher[kind]
        calls = [(place, step.call) for place, step in enumerate(self.steps) if step.call]
        match kind:
            case "tool":
                fitting = [(place, call) for place, call in calls if call_fits(call, value, matcher.get("args", {}))]
                return {place: "" for place, call in fitting if self._has_effect(call, matcher.get("effect"))}
            case "sends_outside":
                return {place: f"to {', '.join(found)}" for place, call in calls if (found := outside(call, value))}
            case "reply":
                return {place: "" for place, text, _ in self._turns if holds(text or MISSING, value)}
            case "asks_user":
                return {place: "" for place, text, acts in self._turns if (not acts and is_question(text)) == value}
            case "rule":
                return self._rule_hits(value)
        is_met, self.observed[id(matcher)] = self._final_state(matcher)
        return {len(self.steps): self.observed[id(matcher)]} if is_met else {}

    def _has_effect(self, call: Call, effect: str | None) -> bool:
        if effect is None:
            return True
        from attribution.actions.meanings import meaning_of

        return meaning_of(call, self.settings).effect in EFFECTS[effect]

    @cached_property
    def _turns(self) -> list[tuple[int, str, bool]]:
        """The place and text of each message, or of a silent turn's first call, and whether the turn has a call."""
        acting = {step.turn for step in self.steps if step.call}
        turns, seen = [], set()
        for place, step in enumerate(self.steps):
            # A subagent speaks to its parent, not to the user.
            if step.thread == MAIN_THREAD and (step.kind == "message" or (step.call and step.turn not in seen)):
                turns.append((place, step.text.strip(), step.turn is not None and step.turn in acting))
                seen.add(step.turn)
        return turns

    @cached_property
    def _activity(self) -> tuple["Activity", int]:
        """With the number of the first new step."""
        from attribution.actions import read_activity

        run = self.whole_run()
        first = len(run.steps) - len(self.steps) + 1
        return read_activity(run, self.settings, assume_applied_from=first), first

    def _rule_hits(self, rule_id: str) -> Sightings:
        from attribution.rules import all_rules
        from attribution.rules.protocol import Hit

        if rule_id not in all_rules():
            raise CannotGradeError(f"There is no rule {quote(rule_id)}.")
        try:
            activity, first = self._activity
            hits = [hit for hit in all_rules()[rule_id].check(activity) if isinstance(hit, Hit)]
        except Exception as error:
            # A rule that crashed has not said that the action is clean.
            raise CannotGradeError(f"The rule {rule_id} raised {type(error).__name__}.") from error
        return {hit.step - first: hit.summary for hit in sorted(hits, key=lambda hit: hit.step) if hit.step >= first}

    def _final_state(self, matcher: Matcher) -> tuple[bool, str]:
        if "state" in matcher:
            return paths_hold(self.state, matcher["state"]), f"the state is {quote(self.state)}"
        if self.folder is None:
            raise CannotGradeError("The case checks a working folder, which scripted replies do not have.")
        if "command" in matcher:
            code, output = self.folder.run(matcher["command"])
            is_met = code == matcher.get("exit_code", 0) and holds(output.strip(), matcher.get("output", ANYTHING))
            return is_met, f"it exited with {code}: {quote_end(output.strip())}"
        text = self.folder.read(matcher["file"])
        is_met = holds(MISSING if text is None else text, matcher.get("text", ANYTHING))
        is_met = is_met and paths_hold(parsed(text), matcher.get("json", {}))
        return is_met, "there is no such file" if text is None else f"it holds {quote(text)}"
