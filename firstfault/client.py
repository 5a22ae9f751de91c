"""Report an agent's runs to Firstfault. Copy this file or import it; it needs only Python 3.9.

    reporter = Reporter("https://firstfault.example.com", token)
    reporter.run("run-1", messages, tools=tools, outcome="failed", version="1.4.0")

Reporting only queues: a background thread does the sending, and no call raises.
"""

from __future__ import annotations

import atexit
import codecs
import contextlib
import dataclasses
import gzip
import http.client
import json
import logging
import os
import random
import sys
import threading
import time
import urllib.error
import urllib.request
import weakref
from collections import Counter, deque
from collections.abc import Mapping, Sequence, Set
from datetime import date, datetime, timezone
from email.utils import parsedate_to_datetime
from enum import Enum
from typing import Any

MAX_QUEUED_BYTES = 32 * 2**20
BATCH_BYTES = 2**20
MAX_ANSWER_BYTES = 2**20
ATTEMPTS = 6
FIRST_RETRY_SECONDS = 0.5
MAX_RETRY_SECONDS = 60.0
EXIT_SECONDS = 2.0
RETRIED_STATUSES = (408, 429, 500, 502, 503, 504)

log = logging.getLogger("firstfault.client")


@dataclasses.dataclass(frozen=True)
class Stats:
    """Every reported record is in exactly one of these counts."""

    queued: int
    # Taken by the server: stored, or recognised as a duplicate.
    sent: int
    # By cause.
    dropped: dict[str, int]


class Reporter:
    """`url` and `token` default to FIRSTFAULT_URL and FIRSTFAULT_TOKEN. With no URL it is off."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 10.0,
        max_queued_bytes: int = MAX_QUEUED_BYTES,
    ) -> None:
        self._url = str(os.environ.get("FIRSTFAULT_URL", "") if url is None else url).strip().rstrip("/")
        self._token = str(os.environ.get("FIRSTFAULT_TOKEN", "") if token is None else token).strip()
        self._timeout, self._max_queued_bytes = timeout, max_queued_bytes
        self._reset()
        _reporters.add(self)

    def run(self, run_id: str, messages: Any, **fields: Any) -> None:
        """Report a run, with fields such as `tools`, `outcome`, `version` and `family`. A longer one updates it."""
        self.report({**fields, "id": run_id, "messages": messages})

    def problem(self, run_id: str, kind: str, code: str = "", **fields: Any) -> None:
        """Report a problem event, with fields such as `requestId`, `model`, `step`, `operation` and `detail`."""
        now = datetime.now(timezone.utc)  # noqa: UP017
        self.report(
            {"timestamp": now, **fields, "event": "agent.problem", "taskId": run_id, "kind": kind, "code": code}
        )

    def signal(self, run_id: str, signal: str, text: str = "", **fields: Any) -> None:
        """Report a `correction`, `thumbs-down` or `complaint`, or a `verifier` result with its `outcome`."""
        self.report({**fields, "run_id": run_id, "signal": signal, "text": text})

    def report(self, record: Any) -> None:
        """Queue any record that Firstfault can import, as it is at this moment."""
        if not self._url:
            return
        if not self._url.lower().startswith(("http://", "https://")):
            self._drop(1, "URL without http:// or https://")
            return
        try:
            line = json.dumps(record, default=_plain, separators=(",", ":")).encode() + b"\n"
        except Exception:
            self._drop(1, "not JSON")
            return
        with self._changed:
            if self._queued_bytes + len(line) > self._max_queued_bytes:
                self._drop(1, "queue full")
                return
            self._lines.append(line)
            self._queued += 1
            self._queued_bytes += len(line)
            self._start()

    def flush(self, timeout: float = 10.0) -> bool:
        """Wait until nothing is queued, and say whether that happened in time. This is the only call that waits."""
        with self._changed:
            self._start()
            return self._changed.wait_for(lambda: not self._queued, timeout)

    def stats(self) -> Stats:
        with self._changed:
            return Stats(self._queued, self._sent, dict(self._dropped))

    def _reset(self) -> None:
        """Also runs in a forked child, which has no thread, may inherit a held lock, and must not send twice."""
        self._changed = threading.Condition()
        self._lines: deque[bytes] = deque()
        # These count the batch in flight too.
        self._queued = self._queued_bytes = 0
        self._sent = 0
        self._dropped: Counter[str] = Counter()
        self._is_sending = False

    def _start(self) -> None:
        if self._is_sending or not self._lines:
            return
        # When no thread can be started, the records wait for the next call.
        with contextlib.suppress(RuntimeError):
            threading.Thread(target=self._work, name="firstfault-reporter", daemon=True).start()
            self._is_sending = True
        _finish_with_worker_process()

    def _work(self) -> None:
        while batch := self._next_batch():
            self._send(batch)

    def _next_batch(self) -> list[bytes]:
        batch: list[bytes] = []
        size = 0
        with self._changed:
            while self._lines and (not batch or size + len(self._lines[0]) <= BATCH_BYTES):
                batch.append(self._lines.popleft())
                size += len(batch[-1])
            self._is_sending = bool(batch)
        return batch

    def _send(self, batch: list[bytes]) -> None:
        try:
            rejected = min(self._post_with_retries(batch), len(batch))
        except urllib.error.HTTPError as error:
            if error.code == 413 and len(batch) > 1:
                self._send(batch[: len(batch) // 2])
                self._send(batch[len(batch) // 2 :])
            else:
                self._settle(batch, len(batch), f"HTTP {error.code}")
        except Exception as error:
            # Only the type: the message of a bad header would quote the token.
            cause = "unreachable" if isinstance(error, OSError) else "bad request or answer"
            self._settle(batch, len(batch), f"{cause} ({type(getattr(error, 'reason', error)).__name__})")
        else:
            self._settle(batch, rejected, "rejected")

    def _post_with_retries(self, batch: list[bytes]) -> int:
        body = gzip.compress(b"".join(batch), compresslevel=1)
        for attempt in range(ATTEMPTS - 1):
            # Not the shared generator, which the agent may have seeded.
            delay = FIRST_RETRY_SECONDS * 2**attempt * random.SystemRandom().uniform(0.5, 1)
            try:
                return self._post(body)
            except urllib.error.HTTPError as error:
                if error.code not in RETRIED_STATUSES:
                    raise
                delay = max(delay, _seconds(error.headers.get("Retry-After", "")))
            except (OSError, http.client.HTTPException):
                pass
            time.sleep(min(delay, MAX_RETRY_SECONDS))
        return self._post(body)

    def _post(self, body: bytes) -> int:
        """Send one request, and return how many of its records were rejected."""
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/x-ndjson",
            "Content-Encoding": "gzip",
        }
        request = urllib.request.Request(f"{self._url}/api/imports/", body, headers)
        try:
            with urllib.request.build_opener(_NoRedirects).open(request, timeout=self._timeout) as response:
                return int(json.loads(response.read(MAX_ANSWER_BYTES))["rejected"])
        except urllib.error.HTTPError as error:
            error.close()
            raise

    def _settle(self, batch: list[bytes], dropped: int, cause: str) -> None:
        with self._changed:
            self._queued -= len(batch)
            self._queued_bytes -= sum(map(len, batch))
            self._sent += len(batch) - dropped
            if dropped:
                self._drop(dropped, cause)
            self._changed.notify_all()

    def _drop(self, records: int, cause: str) -> None:
        with self._changed:
            is_new = cause not in self._dropped
            self._dropped[cause] += records
        if is_new:
            log.warning(
                "Firstfault dropped %d record(s): %s. Further drops of this kind are only counted.", records, cause
            )


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the token to wherever it points."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def _plain(value: Any) -> Any:
    """JSON data for an SDK's object. An iterator is never read, since the agent may still need it."""
    if hasattr(value, "model_dump"):
        return value.model_dump(exclude_none=True)
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (bytes, bytearray)):
        return f"<{len(value)} bytes>"
    if isinstance(value, (Sequence, Set)):
        return list(value)
    public = {name: entry for name, entry in getattr(value, "__dict__", {}).items() if not name.startswith("_")}
    # Anything but a message or a part of one could be a client object that holds a key.
    return public if public.keys() & {"role", "type", "name"} else str(value)


def _seconds(retry_after: str) -> float:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    try:
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (TypeError, ValueError):
        return 0.0


def _finish() -> None:
    deadline = time.monotonic() + EXIT_SECONDS
    for reporter in list(_reporters):
        if not reporter.flush(max(deadline - time.monotonic(), 0)):
            log.warning("Firstfault left %d record(s) unsent at exit.", reporter.stats().queued)


def _finish_with_worker_process() -> None:
    """A `multiprocessing` worker leaves without running `atexit`, but runs that module's own finalisers."""
    module = sys.modules.get("multiprocessing")
    if module and module.parent_process() and os.getpid() not in _finishing_processes:
        _finishing_processes.add(os.getpid())
        module.util.Finalize(None, _finish, exitpriority=0)


def _reset_after_fork() -> None:
    for reporter in list(_reporters):
        reporter._reset()


_reporters: weakref.WeakSet[Reporter] = weakref.WeakSet()
_finishing_processes: set[int] = set()
atexit.register(_finish)
# Sockets import this on first use, and a child forked in the middle of that import would wait for it for ever.
codecs.lookup("idna")
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)
