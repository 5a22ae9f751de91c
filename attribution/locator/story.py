"""The outline of a run that every part of the locator reads: who spoke, what was changed and what failed."""

from bisect import bisect_left

from attribution.actions import Activity
from attribution.actions.debugging import only_debugs
from attribution.actions.meanings import is_handover
from attribution.actions.model import BusinessCall, FileEdit, Search
from attribution.actions.paths import is_scratch
from ingest.trajectory import AGENT, PERSON, Step

REFUSED = ("failed", "blocked")


class Story:
    def __init__(self, activity: Activity) -> None:
        self.run, self.states = activity.run, activity.states
        # The agents' steps, which are the only candidates, and the person's messages.
        self.steps: dict[int, Step] = {}
        self.requests: list[int] = []
        for number, step in self.run.numbered():
            if step.kind != "user" and step.actor != PERSON:
                self.steps[number] = step
            elif step.kind == "user" and step.actor == PERSON:
                self.requests.append(number)
        self.business = {call.step: call for call in activity.of(BusinessCall)}
        self.handovers = {number for number, call in self.business.items() if is_handover(call.tool)}
        self.writes = {
            number: call
            for number, call in self.business.items()
            if call.effect == "write" and number not in self.handovers
        }
        self.misinformed = activity.misinformed
        self.edits = _edits(activity)
        self.checks = {check.step: check for check in activity.checks}
        self.searches = {search.step: search for search in activity.of(Search)}
        # Writes and edits that were not refused.
        self.changes = sorted({*self.edits, *(n for n, call in self.writes.items() if call.state not in REFUSED)})
        self.series = self._failure_series()

    def name(self, number: int) -> str:
        """Who took the step, at the start of a sentence."""
        actor = self.steps[number].actor
        return "The agent" if actor == AGENT else actor

    def tool(self, number: int) -> str:
        call = self.steps[number].call
        return call.name if call else ""

    def result(self, number: int) -> str:
        call = self.steps[number].call
        return (call.result or "") if call else ""

    def last_step_by(self, number: int) -> int | None:
        """The step itself if an agent took it, else the last one that an agent took before it."""
        return next((earlier for earlier in range(number, 0, -1) if earlier in self.steps), None)

    def last_change_before(self, number: int) -> int | None:
        return _last_before(self.changes, number)

    def last_request_before(self, number: int) -> int:
        return _last_before(self.requests, number) or 0

    def _failure_series(self) -> dict[int, list[int]]:
        """Each failed call's series: one agent's failures of one tool, with no success of it in between."""
        series: dict[int, list[int]] = {}
        running: dict[tuple[str, str], list[int]] = {}
        for number, state in self.states.items():
            step = self.steps.get(number)
            # A test that fails is a result, not a failed call.
            if step and step.call and number not in self.checks and number not in self.misinformed:
                if state in REFUSED:
                    series[number] = running.setdefault((step.actor, step.call.name), [])
                    series[number].append(number)
                elif state == "success":
                    running.pop((step.actor, step.call.name), None)
        return series


def _edits(activity: Activity) -> dict[int, FileEdit]:
    """By step. Debugging output and the files that a run made are its scaffolding, unless it changed nothing else."""
    applied = [edit for edit in activity.of(FileEdit) if edit.state not in REFUSED and not is_scratch(edit.path)]
    edits: dict[int, FileEdit] = {}
    for edit in [edit for edit in applied if not (edit.own_file or only_debugs(edit))] or applied:
        edits.setdefault(edit.step, edit)
    return edits


def _last_before(numbers: list[int], number: int) -> int | None:
    place = bisect_left(numbers, number)
    return numbers[place - 1] if place else None
