"""Unified diffs, `apply_patch` envelopes and SEARCH/REPLACE blocks, read leniently: models miscount hunk lines."""

import re
from dataclasses import dataclass, field
from typing import Literal

from attribution.patterns import deferred

ENVELOPE_HEADER = deferred(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")
SEARCH_REPLACE = deferred(r"^(?:[<-]{7} SEARCH|={7}|[>+]{7} REPLACE)[ \t]*(?:\n|\Z)", re.MULTILINE)
BLOCK_LINE_HINT = deferred(r"\A:start_line:\d+\n(?::end_line:\d+\n)?-{7}\n")
NO_FILE = "/dev/null"


@dataclass
class Hunk:
    # The enclosing definition that the hunk's header names.
    heading: str = ""
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)

    def texts(self) -> tuple[str, str]:
        return "".join(self.before), "".join(self.after)


@dataclass
class FilePatch:
    path: str
    kind: Literal["add", "update", "delete"] = "update"
    moved_to: str | None = None
    hunks: list[Hunk] = field(default_factory=list)


def read_patch(text: str, path: str | None = None) -> list[FilePatch]:
    """`path` names the file where the patch itself does not."""
    if path and " SEARCH" in text and len(parts := SEARCH_REPLACE.split(text)) > 3:
        pairs = zip(parts[1::3], parts[2::3], strict=False)
        return [FilePatch(path, hunks=[Hunk("", [BLOCK_LINE_HINT.sub("", old)], [new]) for old, new in pairs])]
    patches = [FilePatch(path)] if path else []
    hunk: Hunk | None = None
    lines = text.rstrip("\n").split("\n")
    for place, line in enumerate(lines):
        if line.startswith("--- ") and place + 1 < len(lines) and lines[place + 1].startswith("+++ "):
            patches.append(_unified_header(line, lines[place + 1]))
            hunk = None
        elif line.startswith("*** ") and (header := ENVELOPE_HEADER.match(line)):
            _envelope_header(header[1], header[2].strip(), patches)
            hunk = _start_hunk(patches, "")
        elif line.startswith("@@"):
            hunk = _start_hunk(patches, line[2:].rpartition("@@")[2].removeprefix(" "))
        elif hunk and not _extend(hunk, line):
            hunk = None
    for patch in patches:
        patch.hunks = [hunk for hunk in patch.hunks if hunk.before != hunk.after]
    return [patch for patch in patches if patch.hunks or patch.kind != "update" or patch.moved_to]


def _start_hunk(patches: list[FilePatch], heading: str) -> Hunk | None:
    if not patches:
        return None
    patches[-1].hunks.append(hunk := Hunk(heading))
    return hunk


def _extend(hunk: Hunk, line: str) -> bool:
    mark, text = line[:1], line[1:] + "\n"
    if mark in ("-", " ", ""):
        hunk.before.append(text)
    if mark in ("+", " ", ""):
        hunk.after.append(text)
    return mark in ("-", "+", " ", "", "\\")


def _unified_header(old_line: str, new_line: str) -> FilePatch:
    old, new = (line[4:].partition("\t")[0].strip().strip('"') for line in (old_line, new_line))
    if new == NO_FILE:
        return FilePatch(old.removeprefix("a/"), "delete")
    return FilePatch(new.removeprefix("b/"), "add" if old == NO_FILE else "update")


def _envelope_header(verb: str, path: str, patches: list[FilePatch]) -> None:
    if verb != "Move to":
        patches.append(
            FilePatch(path, "add" if verb == "Add File" else "delete" if verb == "Delete File" else "update")
        )
    elif patches:
        patches[-1].moved_to = path
