"""`firstfault labels`, and its `import` and `export` of attribution records."""

import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from firstfault.cli.output import Exit, JsonOption, print_json, warn
from firstfault.cli.workbench.database import DEFAULT, ProjectOption, open_project
from firstfault.cli.workbench.scoring import score

app = typer.Typer()
labels = typer.Typer(help="Import and export attributions, and score a locator against them.", no_args_is_help=True)
app.add_typer(labels, name="labels")


class Format(StrEnum):
    JSON = "json"
    CHINESE = "json-zh"
    CSV = "csv"


@labels.command("import")
def import_labels(
    paths: Annotated[list[Path], typer.Argument(allow_dash=True, help="JSON or JSON Lines; - for standard input.")],
    replace: Annotated[bool, typer.Option("--replace", help="Replace reviews that say something else.")] = False,
    project: ProjectOption = DEFAULT,
    json: JsonOption = False,
) -> None:
    """Store attribution records, with English or Chinese keys. Their runs must be in the project."""
    with open_project(project) as opened:
        from attribution.review.importing import import_records
        from ingest.sources import from_paths
        from workspace.projects import owner

        summary = import_records(opened, owner(), from_paths(paths), replace=replace)
    for place, cause in summary.problems:
        warn(f"{place}: {cause}")
    problems = [problem._asdict() for problem in summary.problems]
    print_json(asdict(summary) | {"problems": problems}) if json else typer.echo(f"Records: {summary}.")
    raise typer.Exit(Exit.BAD_INPUT if summary.rejected else Exit.FINE)


@labels.command("export")
def export_labels(
    path: Annotated[Path | None, typer.Argument(dir_okay=False, help="Default: standard output.")] = None,
    format_: Annotated[Format | None, typer.Option("--format", help="Default: csv for a .csv file, else json.")] = None,
    project: ProjectOption = DEFAULT,
) -> None:
    """Write the reviews that stand."""
    with open_project(project) as opened:
        from attribution.review import records, tallies
        from workspace import audit

        chosen = format_ or (Format.CSV if path and path.suffix.lower() == ".csv" else Format.JSON)
        chunks = records.export(tallies.current_reviews(opened, {}), chosen)
        if path is None or str(path) == "-":
            sys.stdout.buffer.writelines(chunks)
        else:
            path.write_bytes(b"".join(chunks))
        audit.record(opened, None, "reviews.export", chosen)


labels.command()(score)
