"""Reading each command of a run's shell into actions."""

import shlex

from attribution.actions.checks import INTERPRETER
from attribution.actions.meanings import Meaning
from attribution.actions.model import Check, Command, State
from attribution.actions.recording import Recorder
from attribution.actions.scripts import read_script
from attribution.actions.shell import sed
from attribution.actions.shell.changing import printed, record_change, record_output
from attribution.actions.shell.dialects import from_powershell
from attribution.actions.shell.filters import Stream, note_written, passed_on, replay
from attribution.actions.shell.git import Git, learn_from_diff, shows_working_changes
from attribution.actions.shell.looking import record_look
from attribution.actions.shell.output import Output, read_output
from attribution.actions.shell.parsing import SHELLS, Simple, operands, option, parse
from attribution.actions.shell.states import EDGE, Outcome, outcomes
from ingest.trajectory import Call

SILENT = ("cd", "export", "source", "mkdir", "touch", "chmod", "rm", "cp", "mv", "set")
# A pipeline that ends in one of these, with no redirection, writes no file.
ONLY_SHOW = ("head", "tail", "grep", "wc", "sort", "nl")
# Scripts may call scripts; this many are followed in one call.
MOST_SCRIPTS = 10


class Shell:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.git = Git(recorder)
        self._scripts_left = 0

    def read(self, call: Call, meaning: Meaning, *, is_assumed: bool) -> State:
        """Record the call's actions, and give its state as a whole."""
        files, output = self.recorder.files, read_output(call)
        start, folder = files.folder, meaning.text("folder")
        if folder:
            files.enter(folder)
        self._scripts_left = MOST_SCRIPTS
        commands = parse(from_powershell(command_line(meaning)))
        found = outcomes(commands, output)
        if is_assumed:
            found = [each if each.check else each._replace(state="success") for each in found]
        self._follow(found, output)
        # These agents start a new shell for each call.
        if folder or (call.result or "").startswith(("<returncode>", '{"returncode"')):
            files.folder = start
        if output.text and any(each.program == "git" and shows_working_changes(each.words) for each in commands):
            learn_from_diff(output.text, self.recorder)
        return "unknown" if is_assumed else _overall(found, output)

    def _follow(self, found: list[Outcome], output: Output) -> None:
        recorder = self.recorder
        # The folders to go back to as subshells end.
        outer: list[str] = []
        if len(found) > 1 and sum(_prints(outcome.command) for outcome in found) > 1:
            output = output._replace(inexact=True)
        piped: str | None = None
        stream: Stream | None = None
        for place, outcome in enumerate(found):
            command, recorder.state = outcome.command, outcome.state
            outer += [recorder.files.folder] * (command.depth - len(outer))
            while len(outer) > command.depth:
                recorder.files.folder = outer.pop()
            filters, given = _filters(found, place), self._input(command, piped)
            feeder = found[place - 1].command if place and command.joiner == "|" else None
            is_redirected = (filters[-1] if filters else command).output_path is not None
            if command.program == "sponge" and feeder and command.words[1:]:
                self._write(command, command.words[-1], piped, stream)
            elif is_redirected or (filters and filters[-1].program not in ONLY_SHOW):
                piped = printed(command, given, recorder)
                stream = passed_on(command, given, stream if feeder else None)
            else:
                piped = stream = None
            self._record(outcome, feeder, given, filters, output._replace(inexact=True) if is_redirected else output)
            if command.output_path:
                self._write(command, command.output_path, piped, stream)
        if outer:
            recorder.files.folder = outer[0]

    def _write(self, command: Simple, path: str, content: str | None, stream: Stream | None) -> None:
        recorder = self.recorder
        if stream and not command.appends:
            source, target = recorder.files.get(stream.path), recorder.files.get(path)
            if source is target and command.program == "sponge":
                replay(stream, recorder, path)
                return
            if not stream.stages and source.draft_of and source.draft_of[0] is target:
                recorder.copy(stream.path, path)
                return
        record_output(command, path, content, command.appends, recorder)
        if stream and content is None and command.appends:
            note_written(stream._replace(stages=([],)), path, recorder)
        elif stream and not command.appends:
            note_written(stream, path, recorder)

    def _input(self, command: Simple, piped: str | None) -> str | None:
        if command.input_path:
            return self.recorder.files.get(command.input_path).text.whole
        return piped if command.heredoc is None and command.joiner == "|" else command.heredoc

    def _record(
        self, outcome: Outcome, feeder: Simple | None, given: str | None, filters: list[Simple], output: Output
    ) -> None:
        recorder, (command, state, kind, verdict) = self.recorder, outcome
        program, words = command.program, command.words
        if program == "cd":
            if recorder.applies and words[1:]:
                recorder.files.enter(words[-1])
        elif record_change(command, feeder, given, (output.text or "")[:EDGE], recorder):
            return
        elif kind:
            check = Check(step=recorder.step, state=state, kind=kind, command=" ".join(words), verdict=verdict)
            check.changes_files = kind in ("script", "test") and self._run_script(command, given)
            recorder.actions.append(check)
        elif not record_look(command, filters, output, recorder) and not _only_writes(command):
            recorder.actions.append(Command(step=recorder.step, state=state, words=list(words)))
            if program in ("git", "gh", "glab"):
                self.git.read(program, words)

    def _run_script(self, command: Simple, given: str | None) -> bool:
        """Follow a script whose text is known, and say whether it changed files that the agent did not make."""
        recorder = self.recorder
        name, source, arguments = self._script(command, given)
        if not source or self._scripts_left == 0:
            return False
        self._scripts_left -= 1
        if command.program not in SHELLS and not name.endswith(".sh"):
            return read_script(source, arguments, recorder, is_node=command.program == "node" or name.endswith("js"))
        folder, state = recorder.files.folder, recorder.state
        # A script that failed may have got any part of the way.
        inner: State = "unknown" if state == "failed" else state
        self._follow([each._replace(state=inner) for each in outcomes(parse(source), Output(None))], Output(None))
        recorder.files.folder, recorder.state = folder, state
        return False

    def _script(self, command: Simple, given: str | None) -> tuple[str, str | None, list[str]]:
        """The name, text and arguments of the script that a command runs."""
        words = command.words
        arguments = operands(words, ("-c", "-e"))
        if words[0].startswith("./"):
            arguments = [words[0], *arguments]
        elif (inline := option(words[:3], "-c", "-e")) or "-m" in words:
            return "", inline, arguments
        elif not arguments or "-" in words:
            return "", given, arguments
        file = self.recorder.files.get(arguments[0])
        is_run = INTERPRETER.match(command.program) or words[0].startswith("./")
        return file.path, file.text.whole if is_run and file.own else None, arguments[1:]


def command_line(meaning: Meaning) -> str:
    command = meaning.values.get("command")
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [word for word in command if isinstance(word, str)]
    if len(words) == 3 and words[0].rpartition("/")[2] in SHELLS:
        return words[2]
    return "\n".join(words) if words and " " in words[0] else shlex.join(words)


def _filters(found: list[Outcome], place: int) -> list[Simple]:
    end = place + 1
    while end < len(found) and found[end].command.joiner == "|":
        end += 1
    return [outcome.command for outcome in found[place + 1 : end]]


def _only_writes(command: Simple) -> bool:
    return command.output_path is not None and command.program in ("echo", "printf", ":")


def _prints(command: Simple) -> bool:
    is_edit = command.program == "sed" and sed.edits_in_place(command.words)
    return not (command.joiner == "|" or command.output_path or command.program in SILENT or is_edit)


def _overall(found: list[Outcome], output: Output) -> State:
    if output.blocked:
        return "blocked"
    if output.exit_code == 0:
        return "failed" if any(outcome.check and outcome.state == "failed" for outcome in found) else "success"
    if output.timed_out or any(outcome.state == "failed" for outcome in found) or (output.exit_code and not found):
        return "failed"
    return "unknown" if output.unfinished or (output.text is None and output.exit_code is None) else "success"
