"""Reading each command of a run's shell into actions."""

import re
import shlex

from attribution.actions.file_tools import record_numbered_view, record_search
from attribution.actions.meanings import Meaning
from attribution.actions.model import Check, Command, State
from attribution.actions.patches import read_patch
from attribution.actions.recording import Recorder
from attribution.actions.scripts import read_script
from attribution.actions.shell import sed
from attribution.actions.shell.git import Git, learn_from_diff
from attribution.actions.shell.output import Output, read_output
from attribution.actions.shell.parsing import SHELLS, Simple, c_unescaped, operands, option, parse
from attribution.actions.shell.states import SEARCHERS, Outcome, outcomes
from attribution.actions.substitution import LONGEST_TEXT
from ingest.trajectory import Call

VIEWERS = ("cat", "nl", "head", "tail", "sed")
SILENT = ("cd", "export", "source", "mkdir", "touch", "chmod", "rm", "cp", "mv", "set")
SEARCH_OPTIONS = (
    "-A",
    "-B",
    "-C",
    "-m",
    "-e",
    "-g",
    "-t",
    "--include",
    "--exclude",
    "--exclude-dir",
    "--glob",
    "--type",
)
LINE_RANGE = re.compile(r"(\d{1,7})(?:,[+$\d]+)?p$")
SOURCE_SUFFIX = re.compile(r"\.(?!(?:log|out|txt|tmp|diff|patch)$)\w+$")
# Scripts that call scripts are followed this far, and this often in one call.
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
        commands = parse(command_line(meaning))
        found = outcomes(commands, output)
        if is_assumed:
            found = [each if each.check else each._replace(state="success") for each in found]
        self._follow(found, output)
        # These agents start a new shell for each call.
        if folder or (call.result or "").startswith(("<returncode>", '{"returncode"')):
            files.folder = start
        if output.text and any(command.program == "git" and "diff" in command.words for command in commands):
            learn_from_diff(output.text, self.recorder)
        return "unknown" if is_assumed else _overall(found, output)

    def _follow(self, found: list[Outcome], output: Output) -> None:
        recorder, outer = self.recorder, []
        speakers = sum(_prints(outcome.command) for outcome in found)
        piped: str | None = None
        for place, outcome in enumerate(found):
            command, recorder.state = outcome.command, outcome.state
            while len(outer) < command.depth:
                outer.append(recorder.files.folder)
            while len(outer) > command.depth:
                recorder.files.folder = outer.pop()
            filters = _filters(found, place)
            is_shown = speakers == 1 and (filters[-1] if filters else command).output_path is None
            given = self._input(command, piped)
            printed = self._printed(command, given)
            if not self._change(outcome, given):
                self._look(outcome, filters, output if is_shown else output._replace(inexact=True))
            if command.output_path:
                self._redirect(command, command.output_path, printed, command.appends)
            piped = printed
        if outer:
            recorder.files.folder = outer[0]

    def _input(self, command: Simple, piped: str | None) -> str | None:
        if command.input_path:
            return self.recorder.files.get(command.input_path).text.whole
        return piped if command.heredoc is None and command.joiner == "|" else command.heredoc

    def _printed(self, command: Simple, given: str | None) -> str | None:
        """What the command prints, where its own words say."""
        program, words = command.program, command.words[1:]
        if program == "echo":
            text = " ".join(word for word in words if word not in ("-e", "-n")) + ("" if "-n" in words else "\n")
            return c_unescaped(text) if "-e" in words else text
        if program == "printf" and words:
            form = c_unescaped(words[0])
            return "".join(form.replace("%s", word, 1) for word in words[1:200]) if words[1:] else form
        if program == "cat" and words and command.output_path:
            texts = [self.recorder.files.get(word).text.whole for word in words[:20]]
            return None if None in texts else "".join(text or "" for text in texts)
        return "" if program == ":" else given if program == "tee" or command.words == ["cat"] else None

    def _redirect(self, command: Simple, path: str, content: str | None, appends: bool) -> None:
        # A log of some program's output is no edit.
        if path.startswith("/dev/") or (content is None and not SOURCE_SUFFIX.search(path)):
            return
        recipe = " ".join(command.words) if content is None else ""
        content = content if content is None or len(content) <= LONGEST_TEXT else None
        (self.recorder.append if appends else self.recorder.write)(path, content, recipe=recipe)

    def _change(self, outcome: Outcome, given: str | None) -> bool:
        """Record a command that changes files, and say whether it was one."""
        recorder, command = self.recorder, outcome.command
        program, words = command.program, command.words
        if program == "git" and words[1:2] in (["rm"], ["mv"], ["apply"]) and "--cached" not in words:
            program, words = words[1], words[1:]
        if program in ("sed", "gsed", "perl") and sed.edits_in_place(words):
            sed.read_in_place(words, given, recorder)
        elif program in ("rm", "unlink"):
            self._remove(operands(words))
        elif program in ("cp", "mv"):
            self._copy(operands(words), move=program == "mv")
        elif program in ("patch", "apply", "apply_patch"):
            self._patch(program, words, given)
        elif program == "tee":
            for path in operands(words):
                self._redirect(command, path, given, "-a" in words)
        elif program == "cd":
            if recorder.applies and words[1:]:
                recorder.files.enter(words[-1])
        else:
            return outcome.check is not None and self._run_script(outcome, given)
        return True

    def _remove(self, paths: list[str]) -> None:
        files = self.recorder.files
        for path in paths:
            for file in files.changed_under(path) or [files.get(path)]:
                if file.exists is not False:
                    self.recorder.delete(file)

    def _copy(self, paths: list[str], *, move: bool) -> None:
        for source in paths[:-1]:
            name, target = source.rpartition("/")[2], paths[-1]
            is_folder = target.endswith(("/", ".")) or ("." in name and "." not in target.rpartition("/")[2])
            self.recorder.copy(source, f"{target}/{name}" if is_folder else target, move=move)

    def _patch(self, program: str, words: list[str], given: str | None) -> None:
        if "--check" in words or "--dry-run" in words or "--stat" in words:
            return
        named = operands(words, ("-p", "-i", "-d", "-F"))
        source = option(words, "-i") or (named[-1] if named and program == "apply" else None)
        text = self.recorder.files.get(source).text.whole if source else given or "".join(named[:1])
        for patch in read_patch(text or ""):
            if program == "patch" and named:
                patch.path = named[0]
            if "-R" in words or "--reverse" in words:
                for hunk in patch.hunks:
                    hunk.before, hunk.after = hunk.after, hunk.before
            self.recorder.patch(patch)

    def _run_script(self, outcome: Outcome, given: str | None) -> bool:
        """Follow a script whose text is known, and say whether it changed files that the agent did not make."""
        recorder, command = self.recorder, outcome.command
        is_direct = command.words[0].startswith("./")
        source, arguments = option(command.words[:3], "-c", "-e"), operands(command.words, ("-c", "-e"))
        name = command.words[0] if is_direct else command.program
        if source is None and "-m" not in command.words:
            if given is not None and (not arguments or "-" in command.words):
                source = given
            elif is_direct or arguments:
                name, arguments = (name, arguments) if is_direct else (arguments[0], arguments[1:])
                source = file.text.whole if (file := recorder.files.get(name)).own else None
        if not source or outcome.check not in ("script", "test") or self._scripts_left == 0:
            return False
        self._scripts_left -= 1
        if command.program in SHELLS or name.endswith(".sh"):
            folder, state = recorder.files.folder, outcome.state
            inner = outcomes(parse(source), Output(None))
            self._follow([each._replace(state=state) for each in inner if not each.check], Output(None))
            recorder.files.folder, recorder.state = folder, state
            return False
        return read_script(source, arguments, recorder, is_node=command.program == "node" or name.endswith("js"))

    def _look(self, outcome: Outcome, filters: list[Simple], output: Output) -> None:
        recorder, command = self.recorder, outcome.command
        program, words = command.program, command.words
        if outcome.check:
            line = " ".join(words)
            recorder.actions.append(
                Check(
                    step=recorder.step, state=outcome.state, kind=outcome.check, command=line, verdict=outcome.verdict
                )
            )
        elif program in SEARCHERS or words[:2] == ["git", "grep"]:
            if command.joiner != "|" or len(operands(words, SEARCH_OPTIONS)) > 1:
                self._search(words[program == "git" :], output)
        elif program in VIEWERS:
            self._view(command, filters, output)
        elif command.output_path is None or program not in ("echo", "printf", ":"):
            recorder.actions.append(Command(step=recorder.step, state=outcome.state, words=list(words)))
            if program in ("git", "gh", "glab"):
                self.git.read(program, words)

    def _search(self, words: list[str], output: Output) -> None:
        given = operands(words, SEARCH_OPTIONS)
        if (pattern := option(words, "-e")) is None:
            pattern, given = "".join(given[:1]), given[1:]
        only_path = given[0] if len(given) == 1 and not output.inexact else None
        record_search(pattern, output.text or "", only_path, self.recorder)

    def _view(self, command: Simple, filters: list[Simple], output: Output) -> None:
        program, words = command.program, command.words
        paths = operands(words, ("-n", "-c") if program in ("head", "tail") else ())[program == "sed" :]
        text = output.text
        if len(paths) != 1 or text is None or output.inexact or len(text) > LONGEST_TEXT or "-A" in words:
            for path in paths:
                self.recorder.read(path, None)
        elif program == "nl" or (program == "cat" and "-n" in words):
            record_numbered_view(paths[0], text, self.recorder, whole=not filters)
        elif any(each.program not in VIEWERS or each.program in ("cat", "nl") for each in filters):
            self.recorder.read(paths[0], None)
        else:
            cuts = [each for each in (command, *filters) if each.program != "cat"]
            self.recorder.read(paths[0], text, whole=not cuts, first_line=_first_line(cuts))


def command_line(meaning: Meaning) -> str:
    command = meaning.values.get("command")
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [word for word in command if isinstance(word, str)]
    if len(words) == 3 and words[0].rpartition("/")[2] in SHELLS:
        return words[2]
    return "\n".join(words) if words and " " in words[0] else shlex.join(words)


def _first_line(cuts: list[Simple]) -> int | None:
    first = 1
    for cut in cuts:
        if cut.program == "sed" and (lines := LINE_RANGE.match("".join(operands(cut.words)[:1]))):
            first += max(0, int(lines[1]) - 1)
        elif cut.program != "head":
            return None
    return first


def _filters(found: list[Outcome], place: int) -> list[Simple]:
    end = place + 1
    while end < len(found) and found[end].command.joiner == "|":
        end += 1
    return [outcome.command for outcome in found[place + 1 : end]]


def _prints(command: Simple) -> bool:
    is_edit = command.program == "sed" and sed.edits_in_place(command.words)
    return not (command.joiner == "|" or command.output_path or command.program in SILENT or is_edit)


def _overall(found: list[Outcome], output: Output) -> State:
    states = [outcome.state for outcome in found]
    if output.blocked:
        return "blocked"
    if output.exit_code == 0:
        return "failed" if any(outcome.check and outcome.state == "failed" for outcome in found) else "success"
    if "failed" in states or (output.exit_code and not found):
        return "failed"
    return "unknown" if output.unfinished or (output.text is None and output.exit_code is None) else "success"
