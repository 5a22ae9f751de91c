"""Commands that pass a file's lines on, changed. Written back over the file, their output is an edit."""

from functools import partial
from typing import NamedTuple

from attribution.actions.recording import Recorder
from attribution.actions.shell import awk, sed
from attribution.actions.shell.parsing import Simple, operands, option
from attribution.actions.shell.sed_script import as_text_argument, with_escaped_slashes
from attribution.patterns import deferred

AWKS = ("awk", "gawk", "mawk")
FILTERS = frozenset({"cat", "sed", "gsed", "perl", "grep", "egrep", "head", "tail", "jq", "yq", *AWKS})
GREP_FLAGS = deferred(r"-[vEFe]+$")
LINE_COUNT = deferred(r"(?:-n ?|-)(\+?)(\d{1,7})(?: |$)")
METACHARACTER = deferred(r"[][\\.*^$]")
JSON_SETTING = deferred(r'(?:\.\w+)*\.(\w+) ?= ?("[^"]*")')


class Stream(NamedTuple):
    """A file's text on its way through a pipeline."""

    path: str
    # Each filter as a `sed` command with no files. It is empty for one that `sed` cannot express.
    stages: tuple[list[str], ...] = ()
    recipe: str = ""


def passed_on(command: Simple, given: str | None, upstream: Stream | None) -> Stream | None:
    """What a command makes of the file that it names, or that is piped to it."""
    if command.program not in FILTERS:
        return None
    stage, paths = _as_sed(command, given)
    if path := "".join(paths[-1:]) or command.input_path:
        upstream = Stream(path)
    if upstream is None or stage is None:
        return upstream
    recipe = " | ".join(filter(None, (upstream.recipe, " ".join(command.words))))
    return Stream(upstream.path, (*upstream.stages, stage if len(paths) < 2 else []), recipe)


def printed(command: Simple, given: str | None, recorder: Recorder) -> str | None:
    stage, paths = _as_sed(command, given)
    text = recorder.files.get(paths[0]).text.whole if paths else given
    return sed.printed(stage, text, recorder) if stage and text and len(paths) < 2 else None


def edits_in_place(command: Simple) -> bool:
    return command.program in AWKS and option(command.words, "-i") == "inplace"


def read_in_place(command: Simple, recorder: Recorder) -> None:
    stage, paths = _as_sed(command, None)
    for path in paths:
        replay(Stream(path, (stage or [],), " ".join(command.words)), recorder, path)


def replay(stream: Stream, recorder: Recorder, path: str) -> None:
    for stage in stream.stages:
        sed.edit_files(stage, [path], stream.recipe, None, recorder)


def note_written(stream: Stream, path: str, recorder: Recorder) -> None:
    """Remember where a file's text came from, in case it is moved back there."""
    if stream.stages and recorder.applies:
        files = recorder.files
        files.get(path).draft_of = files.get(stream.path), partial(replay, stream, recorder)


def _as_sed(command: Simple, given: str | None) -> tuple[list[str] | None, list[str]]:
    """The command as a stage, None if it changes nothing, and the files that it reads."""
    program, words = command.program, command.words
    if program == "cat":
        paths = operands(words)
        if words[1:2] == ["-"] and given:
            return ["sed", "1i\\\n" + as_text_argument(given)], paths
        return None if len(words) <= 2 else [], paths
    if program in ("sed", "gsed", "perl"):
        paths = sed.files_of(words)
        return [] if "-n" in words else [word for word in words if word not in paths], paths
    if program in ("head", "tail"):
        return _cut(program, words), operands(words, ("-n", "-c"))
    if program in ("grep", "egrep"):
        return _grep(program, words)
    text, *paths = operands(words, ("-i", "-v", "-F")) or [""]
    if program == "jq" and (setting := JSON_SETTING.fullmatch(text)):
        return ["sed", f's\1"{setting[1]}": ".*"\1"{setting[1]}": ' + setting[2].replace("&", r"\&") + "\1"], paths
    script = awk.as_sed(text) if program in AWKS else None
    return ["sed", "-E", "-e", script] if script else [], paths


def _cut(program: str, words: list[str]) -> list[str]:
    count = LINE_COUNT.match(" ".join(words[1:3]))
    if count and program == "head" and int(count[2]):
        return ["sed", f"1,{count[2]}!d"]
    return ["sed", f"1,{int(count[2]) - 1}d"] if count and count[1] and int(count[2]) > 1 else []


def _grep(program: str, words: list[str]) -> tuple[list[str], list[str]]:
    options = [word for word in words if word.startswith("-")]
    flags, patterns, paths = "".join(options), operands(words), operands(words, ("-e",))
    patterns, paths = ([p for p in patterns if p not in paths], paths) if "-e" in words else (paths[:1], paths[1:])
    if "v" not in flags or not all(map(GREP_FLAGS.match, options)):
        return [], paths
    if "F" in flags:
        patterns = [METACHARACTER.sub(r"\\\g<0>", pattern) for pattern in patterns]
    script = "\n".join("/" + with_escaped_slashes(pattern) + "/d" for pattern in patterns)
    return ["sed", *(["-E"] if "E" in flags or program == "egrep" else []), "-e", script], paths
