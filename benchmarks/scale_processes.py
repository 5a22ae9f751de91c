"""The time and memory that the commands, the server and the workers take."""

import tempfile
import time
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

import psutil
import psycopg
from google.protobuf.json_format import MessageToDict

from benchmarks import otlp
from benchmarks.scale_pages import connected
from benchmarks.scale_records import endless
from benchmarks.scale_stores import KeptPostgres, emptied, scratch
from tests.processes import Installation, Redis, free_port, http, is_listening, wait_for
from tests.support import chat, json_lines, says, user

COMMANDS = (
    *("status", "token create", "token list", "sign-in-link", "doctor", "export suite", "import-cases suite"),
    *("labels export labels.json", "labels import labels.json", "ingest one.jsonl", "delete one --yes"),
    *(
        "ingest new.jsonl",
        "canary start v15 --baseline v14 --hours 1 --share 5",
        "cluster",
        "cluster --json",
        "backup saved",
    ),
)
SPAN_IDS = {"traceId", "spanId", "parentSpanId"}
IDLE_SECONDS = 5
BACKLOG_THOUSANDS = 20
# By then every worker has had a message from beat, and has loaded the rules.
WARM_UP_SECONDS = 2


def timed(installed: Installation, *arguments: object) -> str:
    """Seconds and peak memory, as two cells."""
    started, command, peak = time.monotonic(), installed.start(*arguments), 0.0
    while command.process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, psutil.Process(command.process.pid).memory_info().rss / 1e6)
        time.sleep(0.01)
    assert command.process.returncode == 0, command.output[-2000:]
    return f"{time.monotonic() - started:.1f} | {peak:.0f}"


def commands(installed: Installation) -> Iterator[str]:
    (installed.folder / "new.jsonl").write_bytes(next(endless(0.5, 1000)))
    (installed.folder / "one.jsonl").write_bytes(json_lines(chat(user("Hello."), says("Hello."), id="one")))
    for line in COMMANDS:
        yield f"| `{line}` | {timed(installed, *line.split())} |"
    with emptied(installed) as empty:
        yield f"| `restore saved` | {timed(empty, 'restore', installed.folder / 'saved')} |"


def large_files(size: int, load_script: Path | None) -> Iterator[str]:
    yield _large_file("chat runs", endless(1, 1000), size)
    if load_script:
        yield _large_file("OTLP JSON", _trace_lines(load_script), size)


def _large_file(name: str, batches: Iterator[bytes], size: int) -> str:
    with scratch() as installed:
        with (installed.folder / "large.jsonl").open("wb") as file:
            while file.tell() < size:
                file.write(next(batches))
        cells = timed(installed, "ingest", "large.jsonl")
        return f"| `ingest` of {size / 1e9:g} GB of {name}, {installed.json('status')[0]['runs']:,} runs | {cells} |"


def _trace_lines(load_script: Path) -> Iterator[bytes]:
    """As a collector's file exporter writes them: a request a line, with ids in hex."""
    load = otlp.load_script(load_script)
    for seed in count():
        for payload in otlp.make_payloads(load, otlp.TRAFFIC["interleaved"], seed)[0]:
            request = MessageToDict(load.ExportTraceServiceRequest.FromString(payload.body))
            for span in request["resourceSpans"][0]["scopeSpans"][0]["spans"]:
                span |= {name: b64decode(span[name]).hex() for name in span.keys() & SPAN_IDS}
            yield json_lines(request)


def embedded_server(installed: Installation) -> Iterator[str]:
    """From the signal that stops one server to the first answer of the next, and then the idle memory of that one."""
    port = free_port()
    old = installed.serve(port)
    http(f"{old.url}/healthz")
    started = time.monotonic()
    old.process.terminate()
    old.process.wait()
    new = installed.start("serve", "--port", port)
    while not is_listening(port):
        assert new.process.poll() is None, new.output
        time.sleep(0.01)
    assert http(f"http://127.0.0.1:{port}/healthz")[0] == 200
    seconds = time.monotonic() - started
    time.sleep(IDLE_SECONDS)
    family = [server := psutil.Process(new.process.pid), *server.children(recursive=True)]
    memory = [process.memory_full_info() for process in family]
    resident, shared_once = sum(each.rss for each in memory), sum(each.pss for each in memory)
    yield f"| {seconds:.1f} | {len(family)} | {resident / 1e6:.0f} | {shared_once / 1e6:.0f} |"
    new.kill()


def workers() -> Iterator[str]:
    """Each round screens the same backlog of conversations."""
    with tempfile.TemporaryDirectory() as folder, KeptPostgres(Path(folder)) as server, Redis(Path(folder)) as redis:
        server.create("backlog")
        with scratch(DATABASE_URL=server.url_of("backlog"), REDIS_URL=redis.url) as installed:
            _send_backlog(installed)
        rates = []
        for number in (1, 2):
            server.create("round", template="backlog")
            with scratch(DATABASE_URL=server.url_of("round"), REDIS_URL=redis.url) as installed:
                rates.append(_screening_rate(installed, number))
            yield f"| {number} | {rates[-1]:,.0f} | {rates[-1] / rates[0]:.2f} |"


def _send_backlog(installed: Installation) -> None:
    with connected(installed) as client:
        for batch in islice(endless(1, 1000), BACKLOG_THOUSANDS):
            client.post("/api/imports/", content=batch).raise_for_status()


def _screening_rate(installed: Installation, number: int) -> float:
    for worker in [installed.start("worker", "--concurrency", 1) for _ in range(number)]:
        wait_for(lambda worker=worker: "[queues]" in worker.output, "a worker")
    installed.start("beat")
    with psycopg.connect(installed.env["DATABASE_URL"], autocommit=True) as connection:

        def pending() -> int:
            return int(
                connection.execute("SELECT count(*) FROM ingest_storedrun WHERE screened_epoch = 0").fetchall()[0][0]
            )

        wait_for(lambda: pending() < BACKLOG_THOUSANDS * 1000, "screening to start")
        time.sleep(WARM_UP_SECONDS)
        started, left = time.monotonic(), pending()
        while pending():
            time.sleep(0.25)
        return left / (time.monotonic() - started)
