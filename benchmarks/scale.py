"""Firstfault with 100,000 runs on SQLite and a million on PostgreSQL: python -m benchmarks.scale FOLDER [PART...]

The data is made in FOLDER the first time (benchmarks/scale_data.py says how), and kept. The parts:

  pages     pages and the API, at rest and during an ingest (the default)
  server    the embedded server's restart and idle memory
  commands  each command, on the examples and on the large data
  workers   one Celery worker against two
  file      `firstfault ingest` of a gigabyte
"""

import argparse
import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from benchmarks import scale_pages, scale_processes
from benchmarks.scale_stores import SIZES, large, scratch

PARTS = ("pages", "server", "commands", "workers", "file")
COMMAND_COLUMNS = ("Command", "Seconds", "Peak MB")


def table(title: str, columns: tuple[str, ...], rows: Iterable[str]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        print(row, flush=True)


def on_large_data(folder: Path, database: str, parts: list[str]) -> None:
    title = f"{SIZES[database][0]:,} runs on {database}"
    if "server" in parts:
        with large(folder, database) as installed:
            columns = ("Restart, seconds", "Processes", "Idle MB, resident", "Idle MB, shared pages counted once")
            table(f"The server, {title}", columns, scale_processes.embedded_server(installed))
    if "pages" in parts:
        with large(folder, database) as installed, scale_pages.connected(installed) as client:
            rows = chain(scale_pages.at_rest(client), scale_pages.during_ingest(client))
            table(f"Pages, {title}", ("Address", "p50 ms", "p95 ms"), rows)
    if "commands" in parts:
        with large(folder, database) as installed:
            table(f"Commands, {title}", COMMAND_COLUMNS, scale_processes.commands(installed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["pages"], metavar="part")
    parser.add_argument("--database", choices=SIZES, action="append")
    options = parser.parse_args()
    if unknown := set(options.parts).difference(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    # An installed package has its bytecode, without which every start is much slower.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(options.folder.resolve() / "bytecode")
    if "commands" in options.parts:
        with scratch() as installed:
            scale_processes.fill_with_examples(installed)
            table("Commands, the examples on SQLite", COMMAND_COLUMNS, scale_processes.commands(installed))
    for database in options.database or SIZES:
        on_large_data(options.folder, database, options.parts)
    if "workers" in options.parts:
        table("Celery workers", ("Workers", "Runs screened a second", "Ratio"), scale_processes.workers())
    if "file" in options.parts:
        table("A large file, on SQLite", COMMAND_COLUMNS, scale_processes.large_file(10**9))


if __name__ == "__main__":
    main()
