"""Commands that show files: `cat`, `sed -n`, `grep` and their like."""

from attribution.actions.file_tools import record_numbered_view, record_search
from attribution.actions.recording import Recorder
from attribution.actions.shell.output import Output
from attribution.actions.shell.parsing import Simple, operands, option
from attribution.actions.shell.states import SEARCHERS
from attribution.actions.substitution import LONGEST_TEXT
from attribution.patterns import deferred

VIEWERS = ("cat", "nl", "head", "tail", "sed")
SEARCH_OPTIONS = ("-A", "-B", "-C", "-m", "-e", "-g", "-t", "--include", "--exclude", "--exclude-dir", "--glob")
LINE_RANGE = deferred(r"(\d{1,7})(?:,[+$\d]+)?p$")


def record_look(command: Simple, filters: list[Simple], output: Output, recorder: Recorder) -> bool:
    """Record a read or a search, and say whether it was one. `filters` are the rest of its pipeline."""
    program, words = command.program, command.words
    if program in VIEWERS:
        _view(command, filters, output, recorder)
    elif program not in SEARCHERS and words[:2] != ["git", "grep"]:
        return False
    elif command.joiner != "|" or len(operands(words, SEARCH_OPTIONS)) > 1 or "-l" in words:
        _search(words[program == "git" :], output, recorder)
    return True


def _search(words: list[str], output: Output, recorder: Recorder) -> None:
    given = operands(words, SEARCH_OPTIONS)
    if (pattern := option(words, "-e")) is None:
        pattern, given = "".join(given[:1]), given[1:]
    record_search(pattern, output.text or "", given[0] if len(given) == 1 and not output.inexact else None, recorder)


def _view(command: Simple, filters: list[Simple], output: Output, recorder: Recorder) -> None:
    program, words, text = command.program, command.words, output.text
    paths = operands(words, ("-n", "-c") if program in ("head", "tail") else ())[program == "sed" :]
    cuts = [each for each in (command, *filters) if each.program not in ("cat", "nl")]
    if len(paths) != 1 or text is None or output.inexact or len(text) > LONGEST_TEXT or "-A" in words:
        for path in paths:
            recorder.read(path, None)
    elif program == "nl" or (program == "cat" and "-n" in words):
        record_numbered_view(paths[0], text, recorder, whole=not filters)
    elif not all(map(_keeps_lines, filters)) or (program == "sed" and not _keeps_lines(command)):
        recorder.read(paths[0], None)
    else:
        recorder.read(paths[0], text, whole=not cuts, first_line=_first_line(cuts))


def _keeps_lines(command: Simple) -> bool:
    return command.program in ("head", "tail") or (command.program == "sed" and "-n" in command.words)


def _first_line(cuts: list[Simple]) -> int | None:
    first = 1
    for cut in cuts:
        if cut.program == "sed" and (lines := LINE_RANGE.match("".join(operands(cut.words)[:1]))):
            first += max(0, int(lines[1]) - 1)
        elif cut.program != "head":
            return None
    return first
