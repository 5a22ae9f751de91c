"""Git: commits and pushes, the commands that take changes back, and diffs as evidence of edits."""

from bisect import insort
from typing import Literal

from attribution.actions.files import File
from attribution.actions.known_text import KnownText
from attribution.actions.model import FileEdit, VersionControl
from attribution.actions.patches import Hunk, read_patch
from attribution.actions.recording import Recorder
from attribution.actions.shell.parsing import operands
from attribution.patterns import deferred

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
PATH = deferred(r"\w\.[a-z]\w*$|/$|^\.$")
LONGEST_DIFF = 500_000


class Git:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder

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
            self.recorder.unknown_change = None
        elif verb == "stash":
            self._stash(paths)
        elif verb == "reset" and "--hard" in words:
            self._restore(list(files.changed))
        elif verb == "checkout" or (verb == "restore" and ("--staged" not in words or "--worktree" in words)):
            # Git knows a file that it restores by name, so the agent did not make it.
            for path in paths:
                if (file := files.get(path)) in files.changed and self.recorder.state == "success":
                    file.disown()
            self._restore([file for path in paths for file in files.changed_under(path)])
        if verb in ("pull", "merge", "rebase", "switch", "cherry-pick", "revert"):
            files.doubt_texts()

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
            files.stash(self.recorder.step, arguments[1:] if verb == "push" else [])
        elif verb in ("pop", "apply"):
            files.unstash()


def shows_working_changes(words: list[str]) -> bool:
    """A diff against another commit also shows work that is not the agent's."""
    given = operands(words, VALUED)
    paths = words[words.index("--") :] if "--" in words else []
    return given[:1] == ["diff"] and all(word == "HEAD" or word in paths or PATH.search(word) for word in given[1:])


def learn_from_diff(diff: str, recorder: Recorder) -> None:
    """Give the edits that could not be read the text that a diff of the working tree shows."""
    if len(diff) > LONGEST_DIFF or "\n+++ " not in diff:
        return
    for patch in read_patch(diff):
        if patch.kind != "update":
            continue
        file = recorder.files.get(patch.path)
        file.exists = True
        file.disown()
        if not file.history and recorder.unknown_change:
            _blame_unknown_change(file, *recorder.unknown_change, recorder)
        edits = [change for change, _ in file.history if isinstance(change, FileEdit)]
        if unread := [edit for edit in edits if edit.before is None or edit.after is None]:
            read = [(edit.before, edit.after) for edit in edits if edit.before is not None and edit.after is not None]
            explained = {line.strip() for texts in read for line in _difference(*texts)}
            hunks = [
                hunk for hunk in patch.hunks if not explained.issuperset(map(str.strip, _difference(*hunk.texts())))
            ]
            if hunks:
                edit = unread[-1]
                edit.before, edit.after, edit.whole_file = _side(hunks, 0), _side(hunks, 1), False


def _blame_unknown_change(file: File, step: int, recipe: str, recorder: Recorder) -> None:
    edit = FileEdit(step=step, state="success", path=file.path, before=None, after=None, recipe=recipe)
    insort(recorder.actions, edit, key=lambda action: action.step)
    file.history.append((edit, KnownText()))
    recorder.files.changed[file] = None


def _side(hunks: list[Hunk], side: int) -> str:
    return "".join(f"{hunk.heading}\n{hunk.texts()[side]}".removeprefix("\n") for hunk in hunks)


def _difference(before: str, after: str) -> set[str]:
    return set(before.split("\n")) ^ set(after.split("\n"))
