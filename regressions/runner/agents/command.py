"""`cmd:COMMAND`: a process a turn."""

from ingest.values import Json
from regressions.runner.agents.protocol import AgentError, BusyError, Reply, as_reply, decode_answer
from regressions.runner.processes import Finished, ProcessError, Processes

# EX_TEMPFAIL of sysexits.h.
BUSY_EXIT_CODE = 75


class CommandAgent:
    def __init__(self, command: str, timeout: float) -> None:
        self._command, self._timeout = command, timeout
        self._processes = Processes()

    def reply(self, request: Json) -> Reply:
        try:
            finished = self._processes.ask(self._command, self._timeout, request)
        except ProcessError as error:
            raise AgentError(str(error)) from error
        return as_reply(decode_answer(output_of(finished)))

    def close(self) -> None:
        self._processes.close()


def output_of(finished: Finished) -> bytes:
    """An agent that crashed has not answered, whatever it printed first."""
    if finished.code:
        raise (BusyError if finished.code == BUSY_EXIT_CODE else AgentError)(finished.problem)
    return finished.output
