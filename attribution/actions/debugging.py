"""Edits that only put in or take out a line of debugging output."""

from attribution.actions.model import FileEdit
from attribution.patterns import deferred

PRINTS = deferred(
    r"(?:\w+\.)*(?:e?p?print(?:f|ln)?!?|Print(?:f|ln)?|fprintf|dbg!|var_dump|debug|print_(?:stack|exc)|set_trace"
    r"|breakpoint|stderr\.write)\(|console\.\w+\(|Console\.Write|puts |debugger\b|std::c(?:out|err)\b"
)
# What such a line needs beside it.
ATTENDS = deferred(r"import (?:sys|i?pdb|traceback|logging|pprint)\b;? ?|(?:#|//).*")


def only_debugs(edit: FileEdit) -> bool:
    if edit.after is None or (edit.before is None and edit.whole_file):
        return False
    if edit.before and edit.after and edit.before.count("\n") == edit.after.count("\n"):
        return False
    before, after = (set(text.splitlines()) for text in (edit.before or "", edit.after))
    # A print that was reworded is part of the program.
    if not (before <= after or after <= before):
        return False
    lines = [code for line in before ^ after if (code := ATTENDS.sub("", line.strip(), count=1))]
    return bool(lines) and all(map(PRINTS.match, lines))
