"""The run's files from step to step: what existed, what the agent made, and what it changed and changed back."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import accumulate

from attribution.actions.known_text import KnownText
from attribution.actions.model import FileDeletion, FileEdit
from attribution.actions.paths import DOCS_FOLDERS, MIGRATION_FOLDERS, TEST_FOLDERS, is_scratch
from attribution.patterns import deferred

RECENT_OUTPUTS = 40
OUTPUT_SEARCHED = 20_000
NAMESAKES = 50
LONGEST_PATH = 1000
USUAL_FOLDERS = TEST_FOLDERS | MIGRATION_FOLDERS | DOCS_FOLDERS | {"src", "lib", "app", "pkg", "config", "scripts"}
ABSENT = deferred(r"no such file|not found|not exist|can(?:no|')t (?:open|find|access)", re.IGNORECASE)

Change = FileEdit | FileDeletion


@dataclass(eq=False)
class File:
    # Spelled as when it first appeared, so that one file has one path all through the run.
    path: str
    # None until the run shows it.
    exists: bool | None = None
    own: bool = False
    text: KnownText = field(default_factory=KnownText)
    # The uncommitted changes that stand, each with what was known just before it.
    history: list[tuple[Change, KnownText]] = field(default_factory=list)
    # For a backup: the file that it copies, and how many changes that had by then.
    copy_of: "tuple[File, int] | None" = None
    # For a filter's output: the file that was filtered, and how to record the same edit at a path.
    draft_of: "tuple[File, Callable[[str], None]] | None" = None

    def disown(self) -> None:
        self.own = False
        for change, _ in self.history:
            change.own_file = False

    def undo(self, step: int, keep: int = 0) -> None:
        """Take back all changes but the first `keep`."""
        if undone := self.history[keep:]:
            for change, _ in undone:
                change.reverted, change.reverted_at = True, step
            self.text, self.history, self.exists = undone[0][1], self.history[:keep], True


@dataclass
class Stash:
    step: int
    # A file is put back only when the run next touches it: most stashes are popped before that.
    waiting: dict[File, None]
    # The others, as they were when stashed.
    taken: list[tuple[File, list[tuple[Change, KnownText]], KnownText]] = field(default_factory=list)


class Files:
    def __init__(self) -> None:
        self.folder = ""
        # Files with a history, in the order of their first change.
        self.changed: dict[File, None] = {}
        # Files whose whole text has shown since something last changed files without naming them.
        self.shown: dict[File, None] = {}
        self._stashes: list[Stash] = []
        self._by_folder: dict[str, list[File]] = defaultdict(list)
        self._own_folders: set[str] = set()
        self._by_path: dict[str, File] = {}
        self._by_name: dict[str, list[File]] = defaultdict(list)
        self._outputs: deque[str] = deque(maxlen=RECENT_OUTPUTS)

    def resolve(self, path: str) -> str:
        path = path.replace("\\", "/")
        is_absolute = path[:1] in "/~" or path[1:3] == ":/"
        return posixpath.normpath(path if is_absolute or not self.folder else f"{self.folder}/{path}")[-LONGEST_PATH:]

    def enter(self, folder: str) -> None:
        # An agent that repeats `cd app` has a shell that starts afresh each time.
        if not f"/{self.folder}".endswith(f"/{folder.rstrip('/')}"):
            self.folder = self.resolve(folder)

    def get(self, spelled: str) -> File:
        path = self.resolve(spelled)
        if (file := self._by_path.get(path)) is None:
            namesakes = self._by_name[path.rpartition("/")[2]]
            file = next((other for other in namesakes[:NAMESAKES] if _same_file(other, path)), None)
            if file is None:
                folders = _folders_above(path)
                namesakes.append(file := File(path, own=not self._own_folders.isdisjoint(folders)))
                for folder in folders:
                    self._by_folder[folder].append(file)
            self._by_path[path] = file
        if self._stashes and file in self._stashes[-1].waiting:
            self._take(file)
        return file

    def stash(self, step: int, paths: list[str]) -> None:
        self._take_all()
        if paths:
            waiting = {file: self.changed.pop(file, None) for path in paths for file in self.changed_under(path)}
        else:
            waiting, self.changed = self.changed, {}
        self._stashes.append(Stash(step, waiting))

    def unstash(self) -> None:
        if self._stashes:
            stash = self._stashes.pop()
            stash.waiting.update(self.changed)
            self.changed = stash.waiting
            for file, history, text in stash.taken:
                file.history, file.text, self.changed[file] = history, text, None

    def drop_stashes(self) -> None:
        """What is still stashed when the run ends was reverted."""
        self._take_all()
        for stash in self._stashes:
            for change, _ in (entry for _, history, _ in stash.taken for entry in history):
                change.reverted, change.reverted_at = True, stash.step

    def rewind(self, first: int, step: int) -> None:
        """Take back, at `step`, the uncommitted changes from step `first` on."""
        for file in self.changed:
            if file.history and file.history[-1][0].step >= first:
                file.undo(step, keep=bisect_left(file.history, first, key=lambda entry: entry[0].step))

    def _take_all(self) -> None:
        for file in list(self._stashes[-1].waiting) if self._stashes else ():
            self._take(file)

    def _take(self, file: File) -> None:
        stash = self._stashes[-1]
        del stash.waiting[file]
        # Git leaves a file alone that it does not track.
        if file.own or not file.history:
            self.changed[file] = None
        else:
            stash.taken.append((file, file.history, file.text))
            file.text, file.history, file.exists = file.history[0][1], [], True

    def known_as(self, spelled: str) -> str:
        """The path that actions use for a file that a search has just shown."""
        file = self.get(spelled)
        file.exists = True
        return file.path

    def changed_under(self, spelled: str) -> list[File]:
        """The changed files that a path, folder or glob covers."""
        if (file := self.get(spelled)) in self.changed:
            return [file]
        if spelled in (".", "*", ":/") and (not self.folder or self.folder.startswith("/")):
            return list(self.changed)
        if "*" not in spelled:
            return [other for other in self._by_folder.get(file.path, ()) if other in self.changed]
        return [
            other
            for other in self.changed
            if fnmatchcase(other.path, file.path) and other.path.count("/") == file.path.count("/")
        ]

    def make_folder(self, spelled: str, *, may_exist: bool) -> None:
        folder = self.get(spelled)
        if not may_exist or not (
            self.existed(folder) or folder.path.rpartition("/")[2] in USUAL_FOLDERS or "/" in spelled
        ):
            folder.own = True
            self._own_folders.add(folder.path)

    def doubt_texts(self) -> None:
        for file in self.shown:
            file.text = file.text.unplaced("")
        self.shown.clear()

    def note_output(self, text: str) -> None:
        self._outputs.append(text)

    def existed(self, file: File) -> bool:
        """Whether the file was there before: it was read, or a recent listing, search or test run named it."""
        if file.exists is not None:
            return file.exists
        name = "/".join(file.path.split("/")[-2:])
        for output in reversed(self._outputs):
            if (place := output.find(name, 0, OUTPUT_SEARCHED)) >= 0:
                lead, rest = output[max(0, place - 80) : place], output[place + len(name) :][:80]
                is_whole_name = not (lead[-1:].isalnum() or lead.endswith("_") or rest[:1].isalnum())
                if is_whole_name and ("/" in name or not lead.endswith("/") or lead.endswith("./")):
                    return not ABSENT.search(lead.rpartition("\n")[2] + rest.partition("\n")[0])
        return False


def _folders_above(path: str) -> list[str]:
    return list(accumulate(path.split("/")[:-1], "{}/{}".format))


def _same_file(file: File, path: str) -> bool:
    """One spelling is from the root and the other from the project."""
    absolute, relative = (file.path, path) if file.path.startswith("/") else (path, file.path)
    if not absolute.startswith("/") or relative.startswith("/") or not absolute.endswith(f"/{relative}"):
        return False
    return "/" in relative or not is_scratch(absolute)
