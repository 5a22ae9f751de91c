"""Git: commits and pushes, the commands that take changes back, and diffs as evidence of edits."""

from typing import Literal

from attribution.actions.files import Change, File
from attribution.actions.known_text import KnownText
from attribution.actions.model import FileEdit, VersionControl
from attribution.actions.patches import read_patch
from attribution.actions.recording import Recorder
from attribution.actions.shell.parsing import operands

PUBLISHING: dict[tuple[str, ...], Literal["commit", "push", "merge", "pull-request"]] = {
    ("git", "commit"): "commit",
    ("git", "push"): "push",
    ("git", "merge"): "merge",
    ("gh", "pr", "create"): "pull-request",
    ("gh", "pr", "merge"): "merge",
    ("glab", "mr", "create"): "pull-request",
    ("glab", "mr", "merge"): "merge",
}
VALUED = ("-C", "-c", "-m", "-b", "-B", "--source", "-s")
LONGEST_DIFF = 500_000

Shelved = tuple[File, list[tuple[Change, KnownText]], KnownText]


class Git:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self._stashes: list[list[Shelved]] = []

    def read(self, program: str, words: list[str]) -> None:
        recorder, given = self.recorder, operands(words, VALUED)
        kind = PUBLISHING.get((program, *given[:1])) or PUBLISHING.get((program, *given[:2]))
        if kind and "--dry-run" not in words and "--abort" not in words:
            command = " ".join(words)
            recorder.actions.append(
                VersionControl(step=recorder.step, state=recorder.state, kind=kind, command=command)
            )
        if program == "git" and given and recorder.applies:
            self._change_files(given[0], given[1:], words)

    def _change_files(self, verb: str, paths: list[str], words: list[str]) -> None:
        files = self.recorder.files
        if verb == "commit":
            for file in files.changed:
                file.history = []
            files.changed.clear()
        elif verb == "stash":
            self._stash(paths)
        elif verb == "reset" and "--hard" in words:
            self._restore(list(files.changed))
        elif verb == "checkout" or (verb == "restore" and ("--staged" not in words or "--worktree" in words)):
            self._restore([file for path in paths for file in files.changed_under(path)])

    def _restore(self, files: list[File]) -> None:
        for file in files:
            # Git leaves a file alone that it does not track.
            if not file.own:
                file.undo(self.recorder.step)
                self.recorder.files.changed.pop(file, None)

    def _stash(self, arguments: list[str]) -> None:
        files = self.recorder.files
        verb = arguments[0] if arguments else "push"
        if verb in ("push", "save"):
            paths = arguments[1:] if verb == "push" else []
            chosen = [file for path in paths for file in files.changed_under(path)] if paths else list(files.changed)
            self._stashes.append([(file, file.history, file.text) for file in chosen if not file.own])
            self._restore(chosen)
        elif verb in ("pop", "apply") and self._stashes:
            for file, history, text in self._stashes.pop():
                file.history, file.text, files.changed[file] = history, text, None
                for change, _ in history:
                    change.reverted, change.reverted_at = False, None


def learn_from_diff(diff: str, recorder: Recorder) -> None:
    """Give the edits that could not be read the text that a diff of the working tree shows."""
    files = recorder.files
    if not files.changed or len(diff) > LONGEST_DIFF or "\n+++ " not in diff:
        return
    for patch in read_patch(diff):
        file = files.get(patch.path)
        edits = [change for change, _ in file.history if isinstance(change, FileEdit)]
        unread = [edit for edit in edits if edit.before is None or edit.after is None]
        if patch.kind != "update" or not unread:
            continue
        file.own = False
        read = [edit for edit in edits if edit.before is not None and edit.after is not None]
        explained = {line.strip() for edit in read for line in _difference(edit.before or "", edit.after or "")}
        hunks = [hunk for hunk in patch.hunks if not explained.issuperset(map(str.strip, _difference(*hunk.texts())))]
        for edit in edits:
            edit.own_file = False
        if hunks:
            edit = unread[-1]
            edit.before, edit.after = (
                "".join(f"{hunk.heading}\n{hunk.texts()[side]}".removeprefix("\n") for hunk in hunks) for side in (0, 1)
            )
            edit.whole_file = False


def _difference(before: str, after: str) -> set[str]:
    return set(before.split("\n")) ^ set(after.split("\n"))
