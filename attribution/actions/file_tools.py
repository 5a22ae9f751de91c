"""Tools that read, search, write and edit files."""

import re
from functools import partial

from attribution.actions.known_text import LINE_NUMBER, UNSEEN
from attribution.actions.meanings import Meaning, by_role, name_words
from attribution.actions.model import Search, State
from attribution.actions.patches import read_patch
from attribution.actions.paths import is_code
from attribution.actions.recording import Recorder
from attribution.actions.results import OPENING, json_object, result_state
from attribution.actions.sketches import ELISION, filled_in
from attribution.actions.substitution import LONGEST_TEXT
from attribution.patterns import deferred
from ingest.trajectory import Call

EDIT_REFUSED = deferred(
    r"no replacement was performed|string to replace not found|did not appear verbatim|has not been read yet"
    r"|verification failed|failed to (?:apply|find|edit)|invalid (?:patch|context)|introduced new syntax error"
    r"|(?:was|were|has) not (?:been )?applied|no (?:changes|match)|\b0 occurrences|found \d+ matches of|未找到"
    r"|没有找到",
    re.IGNORECASE,
)
READ_REFUSED = deferred(
    r"\s*(?:<tool_use_error>|error\b[: ]|file (?:does not exist|not found)|[^\n]{0,200}no such file|错误|文件不存在)",
    re.IGNORECASE,
)
CREATED = deferred(r"\bcreated\b|new file|已创建|创建成功", re.IGNORECASE)
OVERWRITTEN = deferred(r"has been updated|overwr[io]t|已覆盖", re.IGNORECASE)
VIEW_CUT = deferred(r"truncated(?!\": ?false)|<response clipped>|more lines (?:above|below)|lines? omitted")
HIT = deferred(r"^([^\s:]{1,300}\.\w{1,10}):(?:\d{1,7}:)?(.*)", re.MULTILINE)
HIT_HEADING = deferred(r"(?:File: |# )?([\w./@-]{1,300}\.[a-z]\w{0,9}):?$")
HEADED_HIT = deferred(r"\s*(?:L|Line )?\d{1,7}(?::| \|) ?(.*)")
MOVING_WORDS = frozenset({"move", "mv", "rename", "copy"})
REVERTING_WORDS = frozenset({"revert", "restore", "undo", "discard"})
MOST_HITS = 200
HITS_READ = 50_000
LONGEST_HIT = 300


def file_tool_state(call: Call, meaning: Meaning) -> State:
    """A file's own text may say anything, so only the tool's complaints count."""
    opening = (call.result or "")[:OPENING]
    if _only_looks(meaning) and call.result is not None and call.state in (None, "success"):
        return "failed" if READ_REFUSED.match(opening) else "success"
    state = result_state(call, writes=True)
    return (
        "failed"
        if state == "success" and EDIT_REFUSED.search(opening.partition("\n")[0].partition('"diff"')[0])
        else state
    )


def read_file_tool(call: Call, meaning: Meaning, recorder: Recorder) -> None:
    path, result = meaning.text("path"), call.result or ""
    if meaning.effect == "search":
        record_search(meaning.text("pattern") or "", result, path, recorder)
    elif patches := read_patch(meaning.text("patch") or "", path):
        for patch in patches:
            recorder.patch(patch)
    elif not path:
        return
    elif _only_looks(meaning):
        _view(path, call.result, meaning, recorder)
    elif meaning.effect == "delete-file":
        recorder.delete(recorder.files.get(path))
    elif isinstance(first := meaning.values.get("line"), int) and isinstance(last := meaning.values.get("limit"), int):
        new = meaning.text("after") or meaning.text("content") or ""
        record_line_edit(path, first, last, new.removesuffix("\n"), recorder)
    elif meaning.effect == "write-file" and "append" in name_words(call.name):
        recorder.append(path, meaning.text("content"))
    elif meaning.effect == "write-file" or meaning.text("command") == "create":
        said = result[:OPENING]
        is_new = False if OVERWRITTEN.search(said) else True if CREATED.search(said) else None
        recorder.write(path, meaning.text("content"), is_new=is_new)
    else:
        _edit(path, call, meaning, recorder)


def read_move(call: Call, meaning: Meaning, recorder: Recorder) -> None:
    """A tool that moves, renames or copies a file, or puts it back as it was."""
    words, source = name_words(call.name), meaning.text("source") or meaning.text("path")
    if not source or not ("file" in words or is_code(source)):
        return
    if (target := meaning.text("destination")) and not MOVING_WORDS.isdisjoint(words):
        recorder.copy(source, target, move="copy" not in words)
    elif recorder.applies and not REVERTING_WORDS.isdisjoint(words):
        file = recorder.files.get(source)
        file.undo(recorder.step, keep=max(0, len(file.history) - 1) if "undo" in words else 0)


def record_search(pattern: str, output: str, only_path: str | None, recorder: Recorder) -> None:
    """`only_path` is the one place searched, which hits then leave out."""
    output = output[:HITS_READ] if recorder.state == "success" else ""
    is_one_file = only_path is not None and "." in only_path.rpartition("/")[2][1:]
    found = (HIT.findall(output) or ([] if is_one_file else _listed_hits(output)))[:MOST_HITS]
    hits = [(recorder.files.known_as(path), line[:LONGEST_HIT]) for path, line in found]
    if output and not hits and only_path and is_one_file:
        file = recorder.files.get(only_path)
        file.exists = True
        file.text.see(output, 0 if output[:1].isdigit() else None)
        lines = LINE_NUMBER.sub("", output).split("\n", MOST_HITS)[:MOST_HITS]
        hits = [(file.path, line[:LONGEST_HIT]) for line in lines if line]
    recorder.actions.append(Search(step=recorder.step, state=recorder.state, pattern=pattern, hits=hits))


def _listed_hits(output: str) -> list[tuple[str, str]]:
    """Hits under a heading for each file, or a bare list of the files that match."""
    hits: list[tuple[str, str]] = []
    path = None
    for line in output.split("\n", MOST_HITS)[:MOST_HITS]:
        if heading := HIT_HEADING.match(line):
            hits.append((path := heading[1], ""))
        elif path and (numbered := HEADED_HIT.match(line)):
            hits[-1:] = [*(hits[-1:] if hits[-1][1] else []), (path, numbered[1])]
    return hits


def record_numbered_view(path: str, view: str, recorder: Recorder, *, whole: bool) -> None:
    rows = view[view.rfind("\n", 0, first.start()) + 1 :] if (first := LINE_NUMBER.search(view)) else ""
    rows = rows.partition("\n<system-reminder>")[0].partition("\n</")[0].rstrip("\n") + "\n"
    content = LINE_NUMBER.sub("", rows)
    file = recorder.read(path, content, whole=whole)
    if recorder.state == "success" and not whole:
        file.text.see(rows, 0)


def _only_looks(meaning: Meaning) -> bool:
    return meaning.effect in ("read-file", "search") or meaning.text("command") == "view"


def _view(path: str, result: str | None, meaning: Meaning, recorder: Recorder) -> None:
    if result is None or len(result) > LONGEST_TEXT:
        recorder.read(path, None)
        return
    if not path.endswith(".json") and isinstance(inner := (json_object(result) or {}).get("content"), str):
        result = inner
    result = result.replace("\r\n", "\n")
    is_part = meaning.values.get("line") or meaning.values.get("limit")
    whole = not (is_part or VIEW_CUT.search(result[:OPENING] + result[-OPENING:]) or "<response clipped>" in result)
    if LINE_NUMBER.search(result[:OPENING]):
        record_numbered_view(path, result, recorder, whole=whole)
    else:
        recorder.read(path, result, whole=whole)


def _edit(path: str, call: Call, meaning: Meaning, recorder: Recorder) -> None:
    if meaning.text("command") == "undo_edit":
        if recorder.applies:
            file = recorder.files.get(path)
            file.undo(recorder.step, keep=max(0, len(file.history) - 1))
        return
    listed = meaning.values.get("edits")
    edits = [by_role(edit) for edit in listed if isinstance(edit, dict)] if isinstance(listed, list) else []
    for edit in (Meaning(meaning.effect, values) for values in edits or [meaning.values]):
        old, new = edit.text("before"), edit.text("after")
        if old:
            recorder.replace(path, old, new or "", count=-1 if edit.values.get("everywhere") else 1)
        elif old == "" and not recorder.files.get(path).exists:
            recorder.write(path, new, is_new=True)
        elif new is not None and isinstance(line := edit.values.get("insert_at"), int):
            record_insertion(path, line, new, recorder)
        elif new and ELISION.search(new):
            recorder.rewrite(path, partial(filled_in, new), (None, new), call.name)
        elif new is None and edit.text("content") is not None and "notebook" not in name_words(call.name):
            recorder.write(path, edit.text("content"))
        else:
            recorder.unreadable(path, call.name, new or edit.text("content"))


def record_line_edit(path: str, first: int, last: int, new: str, recorder: Recorder) -> None:
    def transform(text: str, numbered: bool) -> str:
        lines = text.split("\n")
        fits = numbered and 0 < first <= len(lines) and UNSEEN not in lines[first - 1 : last]
        return "\n".join([*lines[: first - 1], new, *(lines[last:] or [""])]) if fits else text

    recorder.rewrite(path, transform, (None, new), f"edit {first}:{last}")


def record_insertion(path: str, after_line: int | None, new: str, recorder: Recorder) -> None:
    def insert(text: str, numbered: bool) -> str:
        lines = text.split("\n")
        # In an empty file there is only one place.
        place = after_line if text else 0
        if place is None or not numbered or not 0 <= place < len(lines):
            return text
        return "\n".join([*lines[:place], new.removesuffix("\n"), *lines[place:]])

    recorder.rewrite(path, insert, ("", new))
