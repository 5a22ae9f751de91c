"""A run together with its typed actions."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from attribution.actions.file_tools import file_tool_state, read_file_tool
from attribution.actions.meanings import meaning_of
from attribution.actions.model import Action, BusinessCall, State
from attribution.actions.recording import Recorder
from attribution.actions.results import result_state
from attribution.rule_settings import RuleSettings
from ingest.trajectory import PERSON, Call, Run

A = TypeVar("A", bound=Action)

FILE_EFFECTS = ("read-file", "edit-file", "write-file", "delete-file", "search")


@dataclass
class Activity:
    run: Run
    settings: RuleSettings
    actions: list[Action]
    # The result state of each tool call, by step number.
    states: dict[int, State]
    _by_kind: dict[type, list[Any]] = field(default_factory=dict, repr=False)

    def of(self, kind: type[A]) -> list[A]:
        if kind not in self._by_kind:
            self._by_kind[kind] = [action for action in self.actions if isinstance(action, kind)]
        return list(self._by_kind[kind])


def read_activity(run: Run, settings: RuleSettings, assume_applied_from: int | None = None) -> Activity:
    """From step `assume_applied_from` on, an edit with no result counts as applied, as the grader needs."""
    recorder = Recorder()
    states: dict[int, State] = {}
    for number, step in run.numbered():
        if (call := step.call) is None:
            continue
        if step.actor == PERSON:
            states[number] = result_state(call, writes=False)
            continue
        recorder.step = number
        is_assumed = call.result is None and assume_applied_from is not None and number >= assume_applied_from
        states[number] = _read_call(call, settings, recorder, is_assumed)
        recorder.files.note_output(call.result or "")
    return Activity(run, settings, recorder.actions, states)


def _read_call(call: Call, settings: RuleSettings, recorder: Recorder, is_assumed: bool) -> State:
    meaning = meaning_of(call, settings)
    if meaning.effect in FILE_EFFECTS:
        state = file_tool_state(call, meaning)
        recorder.state = "success" if is_assumed else state
        read_file_tool(call, meaning, recorder)
        return state
    state = result_state(call, writes=meaning.effect != "read")
    if meaning.effect == "read" or meaning.effect == "write" or meaning.effect == "unknown":
        recorder.actions.append(BusinessCall(step=recorder.step, state=state, tool=call.name, effect=meaning.effect))
    return state
