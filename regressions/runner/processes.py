"""Child processes that really end: at their deadline, when they flood their output, and when the run stops."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec
import psutil

from ingest.redaction import redact

MAX_OUTPUT_BYTES = 64 * 2**20
FLOODED = f"printed more than {MAX_OUTPUT_BYTES // 2**20} MB"
WATCH_SECONDS = 0.1
# Enough of a log's end for a secret that straddles the shown part to be recognised.
TAIL_READ, TAIL_SHOWN = 8000, 400

Process = subprocess.Popen[bytes]


class ProcessError(Exception):
    """The message completes a sentence whose subject is the process."""


class Finished(NamedTuple):
    code: int
    output: bytes
    log_tail: str

    @property
    def problem(self) -> str:
        return f"exited with code {self.code}: {self.log_tail or 'it gave no message'}"


class Processes:
    """The processes of one run."""

    def __init__(self) -> None:
        self._live: set[Process] = set()
        self._lock = threading.Lock()
        self._is_closed = False

    def start(self, command: str | list[str], **options: Any) -> Process:
        """Text runs in the shell, and a list does not."""
        with self._lock:
            if self._is_closed:
                raise ProcessError("was not started, because the run has stopped")
            try:
                process = subprocess.Popen(command, shell=isinstance(command, str), start_new_session=True, **options)
            except (OSError, ValueError) as error:
                raise ProcessError(f"could not be started: {error}") from error
            self._live.add(process)
        return process

    def run(
        self,
        command: str | list[str],
        timeout: float,
        *,
        given: bytes = b"",
        folder: Path | None = None,
        environment: Mapping[str, str] | None = None,
        merge_log: bool = False,
    ) -> Finished:
        # Files, not pipes: a child left in the background would hold a pipe open, and the read would never end.
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as log:
            stdin.write(given)
            stdin.seek(0)
            stderr = stdout if merge_log else log
            process = self.start(command, stdin=stdin, stdout=stdout, stderr=stderr, cwd=folder, env=environment)
            try:
                with watched(process, timeout, stdout, log):
                    code = process.wait()
            finally:
                self.end(process)
            stdout.seek(0)
            # A quick process can pass the limit and exit between two looks of the watcher.
            if len(output := stdout.read(MAX_OUTPUT_BYTES + 1)) > MAX_OUTPUT_BYTES:
                raise ProcessError(FLOODED)
            return Finished(code, output, tail(log))

    def ask(self, command: str, timeout: float, request: object) -> Finished:
        """Run the command with a line of JSON on its standard input."""
        # It is UTF-8, whatever code page a Python program would otherwise assume.
        environment = {"PYTHONIOENCODING": "utf-8", **os.environ}
        return self.run(command, timeout, given=msgspec.json.encode(request) + b"\n", environment=environment)

    def end(self, process: Process) -> None:
        with self._lock:
            if process not in self._live:
                return
            self._live.remove(process)
        _kill_tree(process)
        process.wait()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            live = list(self._live)
        for process in live:
            self.end(process)


@contextmanager
def watched(process: Process, timeout: float, *outputs: IO[bytes]) -> Iterator[None]:
    """Lets the body block on the process, which keeps its timing exact, while a thread keeps it within its limits."""
    is_done, breaches = threading.Event(), []
    deadline = time.monotonic() + timeout

    def size() -> int:
        return sum(os.fstat(output.fileno()).st_size for output in outputs)

    def watch(limit: int) -> None:
        while not is_done.wait(WATCH_SECONDS):
            if time.monotonic() > deadline:
                breaches.append(f"did not finish within {timeout:g} s")
            elif size() > limit:
                breaches.append(FLOODED)
            if breaches:
                _kill_tree(process)
                return

    watcher = threading.Thread(target=watch, args=[size() + MAX_OUTPUT_BYTES], daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_done.set()
        watcher.join()
    if breaches:
        raise ProcessError(breaches[0])


def tail(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - TAIL_READ))
    return " ".join(redact(log.read().decode(errors="replace")).split())[-TAIL_SHOWN:]


def _kill_tree(process: Process) -> None:
    """The process group covers orphans, and the walk covers children that began a group of their own."""
    if process.returncode is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        process.kill()
    if os.name == "posix":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
