"""Live ingest against MLflow, in one run: python -m benchmarks.otlp LOAD_SCRIPT --mlflow PATH/bin/mlflow

LOAD_SCRIPT is otlp_load.py, which makes the traffic. Each server is started once for each database and kind of traffic,
and the two take turns, round by round, on the same spans.
"""

import argparse
import importlib.util
import itertools
import json
import os
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import psycopg

from tests.processes import Installation, Postgres, Process, Redis, free_port, http, is_listening, wait_for

TURNS = 10


class Traffic(NamedTuple):
    runs: int
    spans_per_request: int
    # How many runs are in progress at once.
    at_once: int


TRAFFIC = {
    "whole runs": Traffic(300, 105, 1),
    "interleaved": Traffic(100, 105, 50),
    "small batches": Traffic(50, 5, 1),
}


class Server(NamedTuple):
    url: str
    headers: dict[str, str]
    # Fails unless the last trace reads back whole.
    check: Callable[[str], None]
    pending: Callable[[], int]
    disk_bytes: Callable[[], int]


def load_script(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location("otlp_load", path)
    assert spec
    assert spec.loader
    module = sys.modules["otlp_load"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def make_payloads(load: Any, traffic: Traffic, seed: int) -> tuple[list[Any], str]:
    factory, start = load.TraceFactory(seed), load.DEFAULT_START_S * 10**9
    runs = [list(factory.run(TURNS, start + number * 10**9, True)) for number in range(traffic.runs)]
    groups = (runs[first : first + traffic.at_once] for first in range(0, len(runs), traffic.at_once))
    spans = (span for group in groups for moment in zip(*group, strict=True) for span in moment)
    payloads = []
    while chunk := list(itertools.islice(spans, traffic.spans_per_request)):
        request = load.ExportTraceServiceRequest()
        request.resource_spans.add().scope_spans.add().spans.extend(chunk)
        payloads.append(load.Payload(request.SerializeToString(), len(chunk)))
    return payloads, runs[-1][0].trace_id.hex()


def disk_bytes(database: Path | str) -> int:
    if isinstance(database, Path):
        with closing(sqlite3.connect(database, timeout=30)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return database.stat().st_size
    with psycopg.connect(database) as connection:
        return int(connection.execute("SELECT pg_database_size(current_database())").fetchall()[0][0])


def start_firstfault(stack: ExitStack, folder: Path, on_postgres: bool) -> Server:
    variables = {}
    if on_postgres:
        variables = {
            "DATABASE_URL": stack.enter_context(Postgres()).url,
            "REDIS_URL": stack.enter_context(Redis(folder)).url,
        }
    installed = stack.enter_context(Installation(folder, **variables))
    url, headers = installed.serve().url, {"Authorization": f"Bearer {installed.token()}"}
    if on_postgres:
        installed.start("worker", "--concurrency", 1)
        installed.start("beat")

    def get(path: str) -> Any:
        return json.loads(http(f"{url}/api/{path}", **headers)[1])

    def check(trace_id: str) -> None:
        assert get(f"runs/{trace_id}/")["tool_calls"] == TURNS

    database = variables.get("DATABASE_URL") or installed.home / "firstfault.sqlite3"
    return Server(url, headers, check, lambda: get("status/")["pending"], lambda: disk_bytes(database))


def start_mlflow(stack: ExitStack, folder: Path, on_postgres: bool, command: str) -> Server:
    database = stack.enter_context(Postgres()).url if on_postgres else folder / "peer.db"
    store = (
        f"sqlite:///{database}" if isinstance(database, Path) else database.replace("postgres:", "postgresql+psycopg2:")
    )
    quiet = {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "DO_NOT_TRACK": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    port = free_port()
    arguments = ["server", "--host", "127.0.0.1", "--port", str(port), "--workers", "1", "--backend-store-uri", store]
    stack.callback(Process([command, *arguments], folder / "mlflow.log", env=os.environ | quiet, cwd=folder).kill)
    wait_for(lambda: is_listening(port), "MLflow", seconds=180)
    url = f"http://127.0.0.1:{port}"

    def check(trace_id: str) -> None:
        status, body = http(f"{url}/api/3.0/mlflow/traces/get?trace_id=tr-{trace_id}")
        assert status == 200, body
        assert len(json.loads(body)["trace"]["spans"]) == 2 * TURNS + 1

    return Server(url, {"x-mlflow-experiment-id": "0"}, check, lambda: 0, lambda: disk_bytes(database))


def one_round(load: Any, server: Server, payloads: list[Any], last_trace: str) -> tuple[float, float]:
    """Spans a second until the runs can be read, and until they are screened too."""
    started = time.monotonic()
    sent = load.send(f"{server.url}/v1/traces", payloads, server.headers)
    assert not sent.rejected_spans
    server.check(last_trace)
    readable = time.monotonic() - started
    wait_for(lambda: not server.pending(), "screening")
    return sent.acked_spans / readable, sent.acked_spans / (time.monotonic() - started)


def compare(load: Any, traffic: Traffic, on_postgres: bool, mlflow: str | None, rounds: int) -> Iterator[str]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        servers = [start_firstfault(stack, folder, on_postgres)]
        servers += [start_mlflow(stack, folder, on_postgres, mlflow)] if mlflow else []
        for server in servers:
            one_round(load, server, *make_payloads(load, traffic._replace(runs=5), seed=0))
        empty = [server.disk_bytes() for server in servers]
        rates = []
        for seed in range(1, rounds + 1):
            payloads = make_payloads(load, traffic, seed)
            rates.append([one_round(load, server, *payloads) for server in servers])
        for place, server in enumerate(servers):
            yield f"{statistics.median(rate[place][0] for rate in rates):,.0f}"
            yield f"{(server.disk_bytes() - empty[place]) / 1000 / rounds / traffic.runs:.0f}"
        for stage in (0, 1) if mlflow else ():
            yield f"{statistics.median(ours[stage] / peer[0] for ours, peer in rates):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("load_script", type=Path)
    parser.add_argument("--mlflow", help="the mlflow command, in an environment of its own with psycopg2")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--traffic", choices=TRAFFIC, action="append")
    parser.add_argument("--database", choices=("SQLite", "PostgreSQL"), action="append")
    options = parser.parse_args()
    load = load_script(options.load_script)
    peer_columns = " MLflow spans/s | MLflow kB a run | Ratio | Ratio, screened too |" if options.mlflow else ""
    print(f"| Traffic | Database | Spans/s | kB a run |{peer_columns}")
    for name, database in itertools.product(options.traffic or TRAFFIC, options.database or ("SQLite", "PostgreSQL")):
        figures = compare(load, TRAFFIC[name], database == "PostgreSQL", options.mlflow, options.rounds)
        print(f"| {name} | {database} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
