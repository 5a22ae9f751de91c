"""`firstfault ingest`, `status` and `delete`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from firstfault.cli.output import Exit, JsonOption, count, plain, print_json, refuse, warn
from firstfault.cli.scan import Paths
from firstfault.cli.workbench.database import DEFAULT, ProjectOption, open_project
from firstfault.cli.workbench.screening import screen_all

if TYPE_CHECKING:
    from ingest.models import Import

WAIT_FOR_OTHERS_SECONDS = 10


def ingest(
    paths: Paths,
    version: Annotated[str | None, typer.Option(help="The agent version, for records that lack one.")] = None,
    family: Annotated[str | None, typer.Option(help="The task family, for records that lack one.")] = None,
    at: Annotated[str | None, typer.Option("--time", help="When it happened, for records that don't say.")] = None,
    project: ProjectOption = DEFAULT,
    json: JsonOption = False,
) -> None:
    """Store and screen runs, events and signals. Sending the same thing twice changes nothing."""
    with open_project(project, create=True) as opened:
        from attribution.models import Candidate
        from firstfault.receiving.imports import read_defaults, receive
        from ingest.models import Import
        from ingest.sources import from_paths
        from ingest.storage.tally import FATES

        defaults, name = read_defaults(version, family, at), ", ".join(path.name or str(path) for path in paths)
        batch = receive(opened, Import.Channel.COMMAND, name, from_paths(paths), defaults, _show_reading)
        screen_all(opened, WAIT_FOR_OTHERS_SECONDS, _show_screening)
        _show("")
        for note in batch.notes.exclude(kind="skipped"):
            warn(f"{note.place}: {note.cause}" + (f" ({note.count:,})" if note.count > 1 else ""))
        queued = opened.candidates.filter(state=Candidate.State.QUEUED).count()
    fates = {fate: getattr(batch, fate) for fate in FATES}
    if json:
        print_json({"project": project, **fates, "queued": queued})
    else:
        listed = ", ".join(f"{number:,} {fate}" for fate, number in fates.items() if number or fate == "stored")
        typer.echo(f"{count(batch.total, 'record')}: {listed}. The queue of {project} holds {count(queued, 'run')}.")
    if batch.total == batch.skipped == 0:
        refuse("no records found")
    raise typer.Exit(Exit.BAD_INPUT if batch.rejected else Exit.FINE)


def status(project: ProjectOption = DEFAULT, json: JsonOption = False) -> None:
    """Count what a project holds, and the work that is not done yet."""
    with open_project(project) as opened:
        from firstfault.status import counts
        from workspace.models import Project

        found = counts(opened)
        others = list(Project.objects.exclude(pk=opened.pk).values_list("slug", flat=True))
    if json:
        print_json(found)
        return
    typer.echo(f"Project {project}" + (f" (others, with --project: {', '.join(others)})" if others else ""))
    for name, number in found.items():
        typer.echo(f"  {name.replace('_', ' '):<13}{number:>12,}")


def delete(
    run_id: Annotated[str, typer.Argument(help="The run's id.")],
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask.")] = False,
    project: ProjectOption = DEFAULT,
) -> None:
    """Remove a run's content for good, and retire the cases that were cut from it."""
    with open_project(project) as opened:
        from attribution.review.viewing import find_run
        from firstfault.deleting import delete_run
        from regressions.catalogue.editing import cases_of

        row = find_run(opened, run_id)
        typer.echo(plain(f"Cases that this retires: {', '.join(case.key for case in cases_of(row)) or 'none'}"))
        if not yes:
            typer.confirm(plain(f"Delete the content of {row.key}?"), abort=True)
        delete_run(row, None)
    typer.echo("Deleted.")


def _show_screening(screened: int) -> None:
    _show(f"Screened {count(screened, 'run')}")


def _show_reading(batch: "Import") -> None:
    _show(f"Read {count(batch.total, 'record')}")


def _show(progress: str) -> None:
    if sys.stderr.isatty():
        typer.echo(f"\r\x1b[K{progress}", err=True, nl=False)
