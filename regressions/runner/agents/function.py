"""`python:MODULE:FUNCTION`: a callable in the user's own interpreter, loaded once for each concurrent case."""

import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, NamedTuple

import msgspec

from ingest.values import Json
from regressions.grading.wording import quote
from regressions.runner.agents.protocol import AgentError, BusyError, Reply, as_reply, decode_answer
from regressions.runner.processes import MAX_OUTPUT_BYTES, Process, ProcessError, Processes, tail, watched

SHIM = Path(__file__).resolve().with_name("shim.py")


class Worker(NamedTuple):
    process: Process
    requests: IO[bytes]
    answers: IO[bytes]
    log: IO[bytes]


class FunctionAgent:
    def __init__(self, target: str, interpreter: str, timeout: float) -> None:
        self._command, self._timeout = [interpreter, str(SHIM), target], timeout
        self._processes = Processes()
        self._idle: SimpleQueue[Worker] = SimpleQueue()

    def reply(self, request: Json) -> Reply:
        try:
            answer = decode_answer(self._exchange(msgspec.json.encode(request) + b"\n"))
        except ProcessError as error:
            raise AgentError(str(error)) from error
        if "raised" in answer:
            raise (BusyError if answer["is_busy"] else AgentError)(f"raised {quote(answer['raised'])}")
        reply = as_reply(answer["message"])
        # Timed in the worker, so that the first case does not pay for the imports.
        reply.usage.latency_ms = answer["latency_ms"]
        return reply

    def close(self) -> None:
        self._processes.close()
        while not self._idle.empty():
            self._retire(self._idle.get())

    def _exchange(self, request: bytes) -> bytes:
        worker = self._worker()
        line = b""
        try:
            with watched(worker.process, self._timeout, worker.log), suppress(BrokenPipeError):
                worker.requests.write(request)
                worker.requests.flush()
                line = worker.answers.readline(MAX_OUTPUT_BYTES)
            if not line.endswith(b"\n"):
                # The channel may close before the interpreter has said why.
                with suppress(subprocess.TimeoutExpired):
                    worker.process.wait(1)
                raise ProcessError(f"stopped without an answer: {tail(worker.log) or 'it gave no message'}")
        except ProcessError:
            self._retire(worker)
            raise
        self._idle.put(worker)
        return line

    def _worker(self) -> Worker:
        with suppress(Empty):
            return self._idle.get_nowait()
        log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the worker
        try:
            process = self._processes.start(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        except ProcessError:
            log.close()
            raise
        assert process.stdin
        assert process.stdout
        return Worker(process, process.stdin, process.stdout, log)

    def _retire(self, worker: Worker) -> None:
        self._processes.end(worker.process)
        for stream in (worker.requests, worker.answers, worker.log):
            with suppress(BrokenPipeError):
                stream.close()
