"""`cmd:COMMAND`: a process a turn."""

import os

import msgspec

from ingest.values import Json
from regressions.runner.agents.protocol import AgentError, BusyError, Reply, as_reply, decode_answer
from regressions.runner.processes import Finished, ProcessError, Processes

# EX_TEMPFAIL of sysexits.h.
BUSY_EXIT_CODE = 75


class CommandAgent:
    def __init__(self, command: str, timeout: float) -> None:
        self._command, self._timeout = command, timeout
        self._processes = Processes()
        # The request is UTF-8, whatever code page a Python agent would otherwise assume.
        self._environment = {"PYTHONIOENCODING": "utf-8", **os.environ}

    def reply(self, request: Json) -> Reply:
        given = msgspec.json.encode(request) + b"\n"
        try:
            finished = self._processes.run(self._command, self._timeout, given=given, environment=self._environment)
        except ProcessError as error:
            raise AgentError(str(error)) from error
        return as_reply(decode_answer(output_of(finished)))

    def close(self) -> None:
        self._processes.close()


def output_of(finished: Finished) -> bytes:
    """An agent that crashed has not answered, whatever it printed first."""
    if finished.code:
        problem = f"exited with code {finished.code}: {finished.log_tail or 'it gave no message'}"
        raise BusyError(problem) if finished.code == BUSY_EXIT_CODE else AgentError(problem)
    return finished.output
