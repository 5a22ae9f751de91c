"""A run together with its typed actions."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from attribution.actions.checks import CheckKind, verdict
from attribution.actions.file_tools import file_tool_state, read_file_tool, read_move
from attribution.actions.meanings import Meaning, meaning_of
from attribution.actions.misinformed import misinformed_look_ups
from attribution.actions.model import Action, BusinessCall, Check, State
from attribution.actions.recording import Recorder
from attribution.actions.results import result_state
from attribution.actions.scripts import read_script
from attribution.actions.shell.output import read_output
from attribution.actions.shell.session import Shell
from attribution.actions.windowed_editor import read_windowed
from attribution.rule_settings import RuleSettings
from ingest.building import REWOUND_THREAD
from ingest.trajectory import MAIN_THREAD, PERSON, Call, Run

A = TypeVar("A", bound=Action)

REWOUND = REWOUND_THREAD.format(step="")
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

    @cached_property
    def checks(self) -> list[Check]:
        """Without the scripts that were a way to edit the project."""
        return [check for check in self.of(Check) if not (check.kind == "script" and check.changes_files)]

    @cached_property
    def misinformed(self) -> set[int]:
        """The steps of look-ups that failed only because the user gave a wrong id or name."""
        return misinformed_look_ups(self.run, self.of(BusinessCall))


def read_activity(run: Run, settings: RuleSettings, assume_applied_from: int | None = None) -> Activity:
    """From step `assume_applied_from` on, an edit with no result counts as applied, as the grader needs."""
    shell = Shell(recorder := Recorder())
    states: dict[int, State] = {}
    rewound_from = 0
    for number, step in run.numbered():
        if step.thread != MAIN_THREAD:
            rewound_from = rewound_from or (number if step.thread.startswith(REWOUND) else 0)
        elif rewound_from:
            recorder.files.rewind(rewound_from, number)
            rewound_from = 0
        if (call := step.call) is None:
            continue
        if step.actor == PERSON:
            states[number] = result_state(call, writes=False)
            continue
        recorder.step = number
        is_assumed = call.result is None and assume_applied_from is not None and number >= assume_applied_from
        states[number] = _read_call(call, meaning_of(call, settings), shell, is_assumed)
        recorder.files.note_output(call.result or "")
    if rewound_from:
        recorder.files.rewind(rewound_from, len(run.steps))
    recorder.files.drop_stashes()
    return Activity(run, settings, recorder.actions, states)


def _read_call(call: Call, meaning: Meaning, shell: Shell, is_assumed: bool) -> State:
    recorder, effect = shell.recorder, meaning.effect
    if windowed := read_windowed(call, meaning, recorder):
        return windowed
    if effect == "shell":
        return shell.read(call, meaning, is_assumed=is_assumed)
    if effect in FILE_EFFECTS:
        state = file_tool_state(call, meaning)
        recorder.state = "success" if is_assumed else state
        read_file_tool(call, meaning, recorder)
        return state
    if effect == "test" or effect == "build":
        return _read_check(effect, call, call.name, recorder)
    if effect == "python":
        source = meaning.text("content") or meaning.text("command") or ""
        state = _read_check("script", call, source, recorder)
        recorder.state = "success" if is_assumed else state
        read_script(source, [], recorder, is_node=False)
        return state
    state = result_state(call, writes=effect in ("write", "unknown"))
    if effect == "read" or effect == "write" or effect == "unknown":
        recorder.actions.append(BusinessCall(step=recorder.step, state=state, tool=call.name, effect=effect))
        recorder.state = "success" if is_assumed else state
        read_move(call, meaning, recorder)
    return state


def _read_check(kind: CheckKind, call: Call, command: str, recorder: Recorder) -> State:
    """A tool that runs the tests, the build or a piece of code, with no shell in between."""
    output, told = read_output(call), result_state(call, writes=True)
    coded: State = "unknown" if output.exit_code is None else "failed" if output.exit_code else "success"
    state, line = verdict(kind, output.text or "", coded)
    if state == "unknown" or told == "blocked":
        state = "failed" if told == "partial" else told
    recorder.actions.append(Check(step=recorder.step, state=state, kind=kind, command=command, verdict=line))
    return state
