"""The working folder of an end-to-end case. No path in a case leads out of it, by `..` or by a link."""

import os
import shutil
from pathlib import Path

from regressions.cases import Folder
from regressions.grading.episodes import CannotGradeError
from regressions.runner.processes import MAX_OUTPUT_BYTES, Finished, ProcessError, Processes

# Set in a git hook, these would aim every git command at the engineer's own repository.
GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


class WorkingFolder:
    def __init__(self, path: Path, processes: Processes, timeout: float) -> None:
        self.path = path.resolve()
        self.environment = {name: value for name, value in os.environ.items() if name not in GIT_LOCATIONS}
        self._processes, self._timeout = processes, timeout

    def fill(self, folder: Folder, suite: Path, repository: Path) -> None:
        try:
            self.path.mkdir()
            if folder.git:
                self._check_out(repository.resolve(), folder.git.commit)
            if folder.fixtures:
                self._copy(_inside(suite.resolve(), folder.fixtures))
            for name, text in folder.files.items():
                self._new_file(name).write_bytes(text.encode())
        except OSError as error:
            raise CannotGradeError(f"The working folder could not be made: {error}") from error

    def read(self, path: str) -> str | None:
        try:
            file = _inside(self.path, path)
            if not file.is_file():
                return None
            if file.stat().st_size > MAX_OUTPUT_BYTES:
                raise CannotGradeError(f"The file {path} is larger than {MAX_OUTPUT_BYTES // 2**20} MB.")
            return file.read_text("utf-8-sig", errors="replace")
        except OSError as error:
            raise CannotGradeError(f"The file {path} could not be read: {error.strerror}.") from error

    def run(self, command: str) -> tuple[int, str]:
        finished = self._run(command, self.path, merge_log=True)
        return finished.code, finished.output.decode(errors="replace")

    def _check_out(self, repository: Path, commit: str) -> None:
        """A shallow fetch, not a clone: the agent sees no later commit with the fix, and has no remote to push to."""
        found = self._run(["git", "rev-parse", "--absolute-git-dir", "--verify", f"{commit}^{{commit}}"], repository)
        if found.code:
            raise CannotGradeError(f"The commit {commit} is not in the repository at {repository}: {found.log_tail}")
        source, full_id = found.output.decode().splitlines()
        for arguments in (["init"], ["fetch", "--depth=1", source, full_id], ["checkout", "-B", "main", full_id]):
            if (finished := self._run(["git", *arguments], self.path)).code:
                raise CannotGradeError(f"git {arguments[0]} failed: {finished.log_tail}")

    def _copy(self, fixtures: Path) -> None:
        if not fixtures.is_dir():
            raise CannotGradeError(f"The suite has no fixture folder {fixtures.name}.")
        for entry in fixtures.rglob("*"):
            name = str(entry.relative_to(fixtures))
            if _inside(fixtures, name).is_file():
                shutil.copy(entry, self._new_file(name))
            else:
                _inside(self.path, name).mkdir(parents=True, exist_ok=True)

    def _new_file(self, name: str) -> Path:
        file = _inside(self.path, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        return file

    def _run(self, command: str | list[str], folder: Path, *, merge_log: bool = False) -> Finished:
        try:
            return self._processes.run(
                command, self._timeout, folder=folder, environment=self.environment, merge_log=merge_log
            )
        except ProcessError as error:
            raise CannotGradeError(
                f"The command `{command if isinstance(command, str) else 'git'}` {error}."
            ) from error


def _inside(root: Path, name: str) -> Path:
    path = Path(os.path.realpath(root / name))
    if not path.is_relative_to(root):
        raise CannotGradeError(f"The path {name} leads out of its folder, through a link.")
    # Git runs what its own files name, so writing one would be running a command.
    if ".git" in (part.lower() for part in path.relative_to(root).parts):
        raise CannotGradeError(f"The path {name} leads into .git.")
    return path
