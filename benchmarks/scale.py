"""Firstfault with 5,000 and 100,000 runs on SQLite, and a million on PostgreSQL.

  python -m benchmarks.scale FOLDER [PART...]

The data is made in FOLDER the first time (benchmarks/scale_data.py says how), and kept. The parts:

  pages     pages and the API, at rest and during an ingest (the default)
  actions   reviewing, drafting, gating, watching and editing clusters, and the remaining pages
  server    the embedded server's restart and idle memory
  commands  each command that uses the database
  workers   one Celery worker against two
  file      `firstfault ingest` of a gigabyte
"""

import argparse
import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from benchmarks import scale_actions, scale_pages, scale_processes
from benchmarks.scale_stores import SIZES, filled

PARTS = ("pages", "actions", "server", "commands", "workers", "file")
ADDRESS_COLUMNS = ("Address", "p50 ms", "p95 ms")
COMMAND_COLUMNS = ("Command", "Seconds", "Peak MB")


def table(title: str, columns: tuple[str, ...], rows: Iterable[str]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        print(row, flush=True)


def on_filled_data(folder: Path, database: str, parts: list[str]) -> None:
    title = f"{SIZES[database][0]:,} runs ({database})"
    if "server" in parts:
        with filled(folder, database) as installed:
            columns = ("Restart, seconds", "Processes", "Idle MB, resident", "Idle MB, shared pages counted once")
            table(f"The server, {title}", columns, scale_processes.embedded_server(installed))
    if "pages" in parts:
        with filled(folder, database) as installed, scale_pages.connected(installed) as client:
            at_rest = chain(scale_pages.at_rest(client), scale_pages.after_the_night(client, installed))
            rows = chain(at_rest, scale_pages.during_ingest(client))
            table(f"Pages, {title}", ADDRESS_COLUMNS, rows)
    if "actions" in parts:
        with filled(folder, database) as installed, scale_pages.connected(installed) as client:
            table(f"Actions, {title}", ADDRESS_COLUMNS, scale_actions.actions(client))
    if "commands" in parts:
        with filled(folder, database) as installed:
            table(f"Commands, {title}", COMMAND_COLUMNS, scale_processes.commands(installed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["pages"], metavar="part")
    parser.add_argument("--database", choices=SIZES, action="append")
    parser.add_argument("--load-script", type=Path, help="otlp_load.py, to make a file of traces as well")
    options = parser.parse_args()
    if unknown := set(options.parts).difference(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    # An installed package has its bytecode, without which every start is much slower.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(options.folder.resolve() / "bytecode")
    for database in options.database or SIZES:
        on_filled_data(options.folder, database, options.parts)
    if "workers" in options.parts:
        table("Celery workers", ("Workers", "Runs screened a second", "Ratio"), scale_processes.workers())
    if "file" in options.parts:
        table("Large files, on SQLite", COMMAND_COLUMNS, scale_processes.large_files(10**9, options.load_script))


if __name__ == "__main__":
    main()
