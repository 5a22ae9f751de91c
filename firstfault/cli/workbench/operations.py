"""`firstfault backup`, `restore` and `doctor`. They take the database as they find it, and do not migrate it first."""

import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from firstfault.cli.output import Exit, JsonOption, count, plain, print_json, refuse, warn
from firstfault.cli.workbench.database import database

app = typer.Typer()
PIPE = Path("-")


@app.command()
def backup(
    file: Annotated[
        Path, typer.Argument(dir_okay=False, allow_dash=True, help="Where to write; - is standard output.")
    ],
) -> None:
    """Write every project to one file. The server may keep running."""
    if file == PIPE and sys.stdout.isatty():
        refuse("a backup is not for the terminal. Name a file, or redirect the output")
    with database(prepare=False):
        from firstfault.operations.backup import back_up, private_file

        with nullcontext(sys.stdout.buffer) if file == PIPE else private_file(file) as opened:
            rows = back_up(opened)
    warn(f"Backed up {_summary(rows)}.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(dir_okay=False, allow_dash=True, help="A backup; - is standard input.")],
) -> None:
    """Load a backup into an empty workspace, on SQLite or PostgreSQL."""
    with database(prepare=False):
        from firstfault.operations.restore import restore

        with nullcontext(sys.stdin.buffer) if file == PIPE else file.open("rb") as opened:
            rows = restore(opened)
    warn(f"Restored {_summary(rows)}.")


@app.command()
def doctor(json: JsonOption = False) -> None:
    """Check the settings, disk, Redis, database and background work. Exits 1 if a check fails."""
    has_failed = False
    with database(prepare=False):
        from firstfault.operations.doctor import examine

        for result in examine():
            has_failed |= result.status == "failed"
            line = f"{result.status:<8} {result.check:<11} {result.detail}"
            print_json(result._asdict()) if json else typer.echo(plain(line))
    raise typer.Exit(Exit.FAILED if has_failed else Exit.FINE)


def _summary(rows: Counter[str]) -> str:
    projects, runs = count(rows["workspace.project"], "project"), count(rows["ingest.storedrun"], "run")
    return f"{projects} and {runs} ({count(rows.total(), 'row')} in all)"
