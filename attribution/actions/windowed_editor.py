"""SWE-agent's editor, whose commands work on whichever file is open. Its result names that file."""

import re

from attribution.actions.file_tools import EDIT_REFUSED, record_insertion, record_line_edit, record_numbered_view
from attribution.actions.meanings import Meaning
from attribution.actions.model import State
from attribution.actions.recording import Recorder
from attribution.actions.results import OPENING
from attribution.patterns import deferred
from ingest.trajectory import Call

COMMANDS = ("open", "goto", "scroll_up", "scroll_down", "create", "edit", "insert")
WINDOW = deferred(r"\[File: ([^\n]{1,500}) \((\d{1,7}) lines total\)\]\r?\n(?:\(\d+ more lines above\)\r?\n)?")
WINDOW_END = deferred(r"\n(?:\(\d+ more lines below\)|\(Open file: |File updated|\r?\n)")
LINE_EDIT = deferred(r"edit (\d{1,7}):(\d{1,7})[^\n]*\n(.*?)\n?end_of_edit", re.DOTALL)
HEADER_READ = 2000


def read_windowed(call: Call, meaning: Meaning, recorder: Recorder) -> State | None:
    """None for a call that is not to this editor."""
    line = meaning.text("command") or ""
    verb = call.name if call.name in COMMANDS else line[:12].partition(" ")[0]
    if verb not in COMMANDS or not call.result or not (window := WINDOW.search(call.result, 0, HEADER_READ)):
        return None
    path, old, new = window[1], meaning.text("before"), meaning.text("after") or meaning.text("content") or ""
    recorder.state = "failed" if EDIT_REFUSED.search(call.result[: min(OPENING, window.start())]) else "success"
    if verb == "create":
        recorder.write(path, "", is_new=True)
    elif verb == "insert":
        after_line = meaning.values.get("line")
        record_insertion(path, after_line if isinstance(after_line, int) else None, new, recorder)
    elif verb == "edit" and old:
        recorder.replace(path, old, new, count=-1 if meaning.values.get("everywhere") else 1)
    elif verb == "edit" and (found := LINE_EDIT.match(line)):
        record_line_edit(path, int(found[1]), int(found[2]), found[3], recorder)
    elif verb == "edit":
        recorder.unreadable(path, line or call.name, new)
    if recorder.applies:
        view = WINDOW_END.split(call.result[window.end() :], maxsplit=1)[0].replace("\r", "")
        if verb in ("create", "edit", "insert"):
            recorder.files.get(path).text.see(view, 0)
        else:
            record_numbered_view(path, view, recorder, whole=False)
    return recorder.state
