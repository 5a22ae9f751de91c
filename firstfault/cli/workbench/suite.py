"""`firstfault export` and `firstfault import-cases`."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from firstfault.cli.output import Exit, JsonOption, count, plain, print_json, refuse, tally, warn
from firstfault.cli.suite_files import SuiteFolder
from firstfault.cli.workbench.database import DEFAULT, ProjectOption, open_project

if TYPE_CHECKING:
    from regressions.catalogue.exporting import Export
    from regressions.exports.writing import Written

app = typer.Typer()


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(file_okay=False, help="Where to write the suite.")],
    holdout: Annotated[bool, Option("--holdout", help="Include the holdout cases.")] = False,
    keep_personal: Annotated[
        bool, Option("--keep-personal", help="Keep e-mail addresses, phone, card and identity numbers.")
    ] = False,
    promptfoo: Annotated[bool, Option("--promptfoo", help="Add a promptfoo configuration.")] = False,
    inspect: Annotated[bool, Option("--inspect", help="Add an Inspect task.")] = False,
    case: Annotated[list[str] | None, Option(help="Only this id, even a draft. It may be repeated.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Discard edits that were made in the folder.")] = False,
    project: ProjectOption = DEFAULT,
    json: JsonOption = False,
) -> None:
    """Write the active cases as a suite, with a pytest file and CI jobs."""
    with open_project(project) as opened:
        from regressions.catalogue.exporting import export_suite
        from regressions.catalogue.importing import is_stored
        from regressions.exports.contents import Tool
        from regressions.exports.writing import EditedError, write_folder
        from regressions.models import StoredCase
        from workspace import audit

        with_cases = set(StoredCase.objects.filter(status="active").values_list("project__slug", flat=True))
        if with_cases and project not in with_cases and not case:
            refuse(f"the project {project} has no active cases. Try --project {min(with_cases)}")
        tools = [tool for tool, is_wanted in ((Tool.PROMPTFOO, promptfoo), (Tool.INSPECT, inspect)) if is_wanted]
        suite = export_suite(opened, holdout=holdout, keep_personal=keep_personal, tools=tools, only=case or ())
        try:
            written = write_folder(suite.files, folder, partial(is_stored, opened), overwrite=overwrite, prune=not case)
        except EditedError as error:
            refuse(
                f"nothing was written, since it would lose edits in {folder}: {error}. "
                "Bring them in with `firstfault import-cases`, or discard them with --overwrite"
            )
        audit.record(opened, None, "suite.export", str(suite))
    _report_export(suite, written, folder, json)


@app.command()
def import_cases(
    folder: SuiteFolder,
    overwrite: Annotated[bool, Option("--overwrite", help="Let a file replace newer work in the workbench.")] = False,
    project: ProjectOption = DEFAULT,
    json: JsonOption = False,
) -> None:
    """Bring cases that were edited or written in a suite's folder into the workbench."""
    from regressions.cases.suites import case_files, read_case_file

    if not (paths := case_files(folder)):
        refuse(f"{folder} has no cases/*.json")
    with open_project(project) as opened:
        from regressions.catalogue import importing

        files = [(str(path), partial(read_case_file, path)) for path in paths]
        done = importing.import_cases(opened, files, None, overwrite=overwrite)
    for entry in done:
        if json:
            print_json(entry._asdict())
        elif entry.detail:
            typer.echo(plain(f"{entry.outcome} {entry.file}: {entry.detail}"))
    outcomes: Counter[str] = Counter(entry.outcome for entry in done)
    typer.echo(tally(outcomes, "case"), err=json)
    raise typer.Exit(Exit.BAD_INPUT if outcomes["refused"] else Exit.FINE)


def _report_export(suite: "Export", written: "Written", folder: Path, json: bool) -> None:
    for case_id, replacements in suite.replaced.items():
        for replaced in replacements:
            warn(f"{case_id}: replaced the {replaced.kind} {replaced.original} with {replaced.stand_in}")
    for name in written.kept:
        warn(f"kept {folder / name}, which was edited there")
    for name in written.discarded:
        warn(f"discarded the edits in {folder / name}")
    for name in written.removed:
        warn(f"removed {folder / name}, which has left the suite or has another name now")
    if json:
        counts = {name: len(paths) for name, paths in written._asdict().items()}
        print_json({"folder": str(folder), "cases": len(suite.cases), "version": suite.version, **counts})
    else:
        typer.echo(f"Wrote {count(len(suite.cases), 'case')} to {folder}, as suite {suite.version}.")
