"""`sed -i` and `perl -i`, replayed on the text that the run has shown."""

import itertools
import re
from dataclasses import dataclass, field

from attribution.actions.known_text import UNSEEN
from attribution.actions.recording import Recorder
from attribution.actions.shell.parsing import operands
from attribution.actions.substitution import LONGEST_TEXT, Substitution, matching

ADDRESS = r"\d{1,9}|\$|/(?:[^/\\\n]|\\.)*/"
HEAD = re.compile(rf"[\s;]*(?:({ADDRESS})(?:\s*,\s*({ADDRESS}|\+\d{{1,9}}))?)?\s*(!?)\s*(\S)")
TEXT = re.compile(r"[ \t]*(?:\\\n|\\(?=[^n]))?((?:[^\\\n]|\\.)*)", re.DOTALL)
TOKEN = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^]\n]){0,200}\]|\\.|.", re.DOTALL)
IN_PLACE = re.compile(r"-[nErsuzpl0-9]*i|--in-place")
EXTENDED = re.compile(r"-[nisuz]*[Er][nisuze]*$|--regexp-extended")
TAKES_SCRIPT = re.compile(r"-[nErpl0-9]*e$|--expression$")
MOST_COMMANDS = 50


@dataclass
class Edit:
    verb: str
    first: str | None
    last: str | None
    negated: bool
    text: str = ""
    substitution: Substitution | None = None
    # The addresses of the `{ }` blocks around it.
    within: list["Edit"] = field(default_factory=list)


def edits_in_place(words: list[str]) -> bool:
    return any(IN_PLACE.match(word) for word in words[1:])


def read_in_place(words: list[str], piped: str | None, found_in: str, recorder: Recorder) -> None:
    """`found_in` is a glob that stands for the files that `find` or `xargs` passes on."""
    is_perl = words[0].endswith("perl")
    valued = tuple(word for word in words if TAKES_SCRIPT.match(word))
    scripts = [word for previous, word in itertools.pairwise(words) if previous in valued]
    paths = operands(words, (*valued, "-f"))
    if not scripts and "-f" not in words:
        scripts, paths = paths[:1], paths[1:]
    edits = _parse("\n".join(scripts), is_perl or any(map(EXTENDED.match, words)), is_perl)
    for edit in edits or []:
        if edit.verb == "r":
            text = piped if edit.text == "/dev/stdin" else recorder.files.get(edit.text).text.whole
            edit.verb, edit.text = "a", (UNSEEN if text is None else text.removesuffix("\n"))
    slurps = any(word.startswith("-0") or word == "-z" for word in words)
    for path in [path for path in paths if path not in ("{}", ";", "+")] or [found_in]:
        _record(path, edits, slurps, " ".join(words), recorder)
        if "*" in path or "$" in path:
            recorder.changed_unknown_files(" ".join(words))


def _record(path: str, edits: list[Edit] | None, slurps: bool, recipe: str, recorder: Recorder) -> None:
    if not edits:
        recorder.unreadable(path, recipe)
        return
    complete = recorder.files.get(path).text.complete

    def transform(text: str, numbered: bool) -> str:
        # Each line keeps its place, so that line numbers mean the same to every command of the script.
        original = [text.removesuffix("\n")] if slurps else text.removesuffix("\n").split("\n")
        rows: dict[int, _Row] = {}
        for edit in edits:
            chosen = _chosen(edit, original, numbered, complete)
            for outer in edit.within:
                chosen = sorted(set(chosen).intersection(_chosen(outer, original, numbered, complete)))
            if len(chosen) * len(edit.substitution.template if edit.substitution else edit.text) > 10 * LONGEST_TEXT:
                return text
            _apply(edit, chosen, original, rows)
        for place in sorted(rows, reverse=True):
            row = rows[place]
            original[place : place + 1] = [*row.above, *([] if row.line is None else [row.line]), *row.below]
        return "\n".join([*original, ""] if text.endswith("\n") else original)

    recorder.rewrite(path, transform, _stated(edits), recipe, may_miss=True)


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


def _parse(script: str, extended: bool, is_perl: bool) -> list[Edit] | None:
    """None for a script that does more than substitute, insert, change and delete."""
    edits: list[Edit] = []
    blocks: list[Edit] = []
    place = 0
    while (head := HEAD.match(script, place)) and head[4] != ";":
        first, last = (
            f"/{_pattern(address[1:-1], extended)}" if address and address[0] == "/" else address
            for address in (head[1], head[2])
        )
        edit, place = Edit(head[4], first, last, bool(head[3]), within=list(blocks)), head.end()
        if edit.verb in "{}":
            blocks = [*blocks, edit] if edit.verb == "{" else blocks[:-1]
            continue
        if edit.verb == "s" and (parts := _split(script, place)):
            edit.substitution, place = _substitution(*parts[:3], extended, is_perl), parts[3]
        elif edit.verb in "aicr" and not is_perl and (text := TEXT.match(script, place)):
            edit.text, place = Substitution("", text[1]).stated()[1], text.end()
        elif edit.verb != "d" or is_perl:
            return None
        edits.append(edit)
        if len(edits) + len(blocks) > MOST_COMMANDS:
            return None
    return edits


def _split(script: str, place: int) -> tuple[str, str, str, int] | None:
    """The pattern, replacement and flags of an `s` command, and where it ends."""
    if not (mark := re.escape(script[place : place + 1])):
        return None
    part = rf"((?:[^{mark}\\]|\\.)*){mark}"
    found = re.compile(rf"{part}{part}(\w*)", re.DOTALL).match(script, place + 1)
    return (found[1], found[2], found[3], found.end()) if found else None


def _substitution(pattern: str, template: str, flags: str, extended: bool, is_perl: bool) -> Substitution:
    if is_perl:
        template = re.sub(r"\\.|\$\{?(\d)\}?", lambda found: rf"\g<{found[1]}>" if found[1] else found[0], template)
    else:
        template = re.sub(r"\\.|&", lambda found: r"\g<0>" if found[0] == "&" else found[0], template)
        pattern = _pattern(pattern, extended)
    modes = "".join(mode for mode in ("ism" if is_perl else "i") if mode in flags.lower())
    return Substitution(f"(?{modes}){pattern}" if modes else pattern, template, 0 if "g" in flags else 1)


def _pattern(pattern: str, extended: bool) -> str:
    """POSIX syntax in Python's spelling. In the basic kind, a backslash turns these operators on, not off."""

    def translate(found: re.Match[str]) -> str:
        token = found[0]
        if token in (r"\<", r"\>"):
            return r"\b"
        if token[0] == "[" and len(token) > 1:
            return token.replace("\\]", "\\\\]")
        if not extended and token[-1] in "(){}+?|":
            return token[1] if len(token) == 2 else f"\\{token}"
        return token

    return TOKEN.sub(translate, pattern)
