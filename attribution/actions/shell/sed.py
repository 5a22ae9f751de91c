"""`sed -i` and `perl -i`, replayed on the text that the run has shown."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from attribution.actions.known_text import UNSEEN
from attribution.actions.recording import Recorder
from attribution.actions.shell.parsing import operands
from attribution.actions.shell.sed_script import Edit, parse_script
from attribution.actions.substitution import LONGEST_TEXT, Substitution, matching
from attribution.patterns import deferred

IN_PLACE = deferred(r"-[nErsuzpl0-9]*i|--in-place")
BACKUP = deferred(r"(?:-[nErpl]*i|--in-place=)([.~]\w*)")
EXTENDED = deferred(r"-[nisuz]*[Er][nisuze]*$|--regexp-extended")
TAKES_SCRIPT = deferred(r"-[nErpl0-9]*e$|--expression$")


def edits_in_place(words: list[str]) -> bool:
    return any(IN_PLACE.match(word) for word in words[1:])


def read_in_place(words: list[str], piped: str | None, found_in: str, recorder: Recorder) -> None:
    """`found_in` is a glob that stands for the files that `find` or `xargs` passes on."""
    paths = [path for path in files_of(words) if path not in ("{}", ";", "+")]
    if suffix := next((found[1] for word in words[1:] if (found := BACKUP.fullmatch(word))), None):
        for path in paths:
            recorder.copy(path, path + suffix)
    edit_files(words, paths or [found_in], " ".join(words), piped, recorder)


def edit_files(words: list[str], paths: list[str], recipe: str, piped: str | None, recorder: Recorder) -> None:
    edits = _edits(words, piped, recorder) if words else None
    slurps = any(word.startswith("-0") or word == "-z" for word in words)
    for path in paths:
        if edits:
            transform = partial(_edited, edits, slurps, recorder.files.get(path).text.complete)
            recorder.rewrite(path, transform, _stated(edits), recipe, may_miss=True)
        else:
            recorder.unreadable(path, recipe)
        if "*" in path or "$" in path:
            recorder.changed_unknown_files(recipe)


def printed(words: list[str], text: str, recorder: Recorder) -> str | None:
    """What `sed` prints when it works as a filter."""
    return _edited(edits, False, True, text, True) if (edits := _edits(words, None, recorder)) else None


def files_of(words: list[str]) -> list[str]:
    return _invocation(words)[1]


def _invocation(words: list[str]) -> tuple[list[str], list[str]]:
    """The scripts and the files."""
    valued = tuple(word for word in words if TAKES_SCRIPT.match(word))
    scripts = [word for previous, word in pairwise(words) if previous in valued]
    paths = operands(words, (*valued, "-f"))
    return (scripts, paths) if scripts or "-f" in words else (paths[:1], paths[1:])


def _edits(words: list[str], piped: str | None, recorder: Recorder) -> list[Edit] | None:
    is_perl = words[0].endswith("perl")
    edits = parse_script("\n".join(_invocation(words)[0]), is_perl or any(map(EXTENDED.match, words)), is_perl)
    for edit in edits or []:
        if edit.verb == "r":
            text = piped if edit.text == "/dev/stdin" else recorder.files.get(edit.text).text.whole
            edit.verb, edit.text = "a", (UNSEEN if text is None else text.removesuffix("\n"))
    return edits


def _edited(edits: list[Edit], slurps: bool, complete: bool, text: str, numbered: bool) -> str:
    # Each line keeps its place until the end, so that line numbers mean the same to every command of the script.
    lines = [text.removesuffix("\n")] if slurps else text.removesuffix("\n").split("\n")
    rows: dict[int, _Row] = {}
    for edit in edits:
        chosen = _chosen(edit, lines, numbered, complete)
        for outer in edit.within:
            chosen = sorted(set(chosen).intersection(_chosen(outer, lines, numbered, complete)))
        if len(chosen) * len(edit.substitution.template if edit.substitution else edit.text) > 10 * LONGEST_TEXT:
            return text
        _apply(edit, chosen, lines, rows)
        if sum(len(row.line or "") for row in rows.values()) > 2 * LONGEST_TEXT:
            return text
    for place in sorted(rows, reverse=True):
        row = rows[place]
        lines[place : place + 1] = [*row.above, *([] if row.line is None else [row.line]), *row.below]
    return "\n".join([*lines, ""] if text.endswith("\n") else lines)


@dataclass(slots=True)
class _Row:
    # None once deleted.
    line: str | None
    above: tuple[str, ...] = ()
    below: tuple[str, ...] = ()


def _apply(edit: Edit, chosen: list[int], original: list[str], rows: dict[int, _Row]) -> None:
    if edit.substitution:
        present = [
            place for place in matching(edit.substitution.pattern, original, chosen) if original[place] != UNSEEN
        ]
        chosen = sorted({*present, *(rows.keys() & chosen)}) if rows else present
    places = set(chosen)
    for place in chosen:
        if (row := rows.setdefault(place, _Row(original[place]))).line is None:
            continue
        if edit.substitution:
            row.line = edit.substitution.apply(row.line)
        elif edit.verb == "a":
            row.below += (edit.text,)
        elif edit.verb == "i":
            row.above += (edit.text,)
        else:
            ends_range = edit.last is None or place + 1 not in places
            row.line = edit.text if edit.verb == "c" and ends_range else None


def _chosen(edit: Edit, lines: list[str], numbered: bool, complete: bool) -> list[int]:
    def places(address: str) -> list[int]:
        if address == "$":
            return [len(lines) - 1] if complete else []
        if address.isdecimal():
            return [max(0, int(address) - 1)] if numbered and int(address) <= len(lines) else []
        return [place for place in matching(address[1:], lines, range(len(lines))) if lines[place] != UNSEEN]

    chosen = list(range(len(lines))) if edit.first is None else places(edit.first)
    if edit.last:
        starts, chosen = chosen, []
        ends = iter([] if edit.last.startswith("+") else places(edit.last))
        for start in starts:
            if chosen and start <= chosen[-1]:
                continue
            if edit.last.startswith("+") or edit.last.isdecimal():
                end = start + int(edit.last) if edit.last.startswith("+") else max(start, int(edit.last) - 1)
            else:
                end = next((end for end in ends if end > start), len(lines))
                # The range may really end in a part that never showed.
                if edit.substitution is None and (UNSEEN in lines[start:end] or (end == len(lines) and not complete)):
                    return []
            chosen += range(start, min(end + 1, len(lines)))
    if edit.negated and not numbered and (edit.first or "").isdecimal():
        return []
    return sorted(set(range(len(lines))).difference(chosen)) if edit.negated else chosen


def _stated(edits: list[Edit]) -> tuple[str | None, str | None]:
    before, after = [], []
    for edit in edits:
        anchor = Substitution(edit.first[1:], "").stated()[0] if edit.first and edit.first[0] == "/" else None
        if edit.substitution:
            old, new = edit.substitution.stated()
        elif edit.verb in "ai":
            old, new = anchor or "", "\n".join(filter(None, (anchor, edit.text)[:: 1 if edit.verb == "a" else -1]))
        elif anchor and not edit.negated:
            old, new = anchor, edit.text
        else:
            return None, "\n".join(edit.text for edit in edits if edit.text != UNSEEN)
        before.append(old)
        after.append(new)
    return "\n".join(before), None if any(UNSEEN in text for text in after) else "\n".join(after)
