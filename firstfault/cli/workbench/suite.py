"""`firstfault export`."""

from pathlib import Path
from typing import Annotated

import typer

from firstfault.cli.output import JsonOption, count, print_json, refuse, warn
from firstfault.cli.workbench.database import DEFAULT, ProjectOption, open_project

app = typer.Typer()


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(file_okay=False, help="Where to write the suite.")],
    holdout: Annotated[bool, typer.Option("--holdout", help="Include the holdout cases.")] = False,
    keep_personal: Annotated[
        bool, typer.Option("--keep-personal", help="Keep e-mail addresses, phone, card and identity numbers.")
    ] = False,
    project: ProjectOption = DEFAULT,
    json: JsonOption = False,
) -> None:
    """Write the active cases as a suite."""
    with open_project(project) as opened:
        from regressions.catalogue.exporting import export_suite, write_folder
        from regressions.models import StoredCase
        from workspace import audit

        with_cases = set(StoredCase.objects.filter(status="active").values_list("project__slug", flat=True))
        if with_cases and project not in with_cases:
            refuse(f"the project {project} has no active cases. Try --project {min(with_cases)}")
        suite = export_suite(opened, holdout=holdout, keep_personal=keep_personal)
        removed = write_folder(opened, suite, folder)
        audit.record(opened, None, "suite.export", count(len(suite.cases), "case"))
    for case_id, replacements in suite.replaced.items():
        for replaced in replacements:
            warn(f"{case_id}: replaced the {replaced.kind} {replaced.original} with {replaced.stand_in}")
    for path in removed:
        warn(f"removed {path}, which has left the suite")
    summary = {"folder": str(folder), "cases": len(suite.cases), "removed": len(removed)}
    print_json(summary) if json else typer.echo(f"Wrote {count(len(suite.cases), 'case')} to {folder}.")
