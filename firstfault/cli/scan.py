"""`firstfault scan`."""

import gc
from pathlib import Path
from textwrap import indent, shorten
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from attribution.rule_settings import RuleSettings
from firstfault.cli.output import Exit, JsonOption, count, plain, print_json, refuse, warn
from ingest.items import Rejected

if TYPE_CHECKING:
    from attribution.scanning import ScannedRun
    from ingest.reading import Located

Paths = Annotated[list[Path], typer.Argument(help="Files, folders or archives; - reads standard input.")]
# A scan makes many short-lived objects and few cycles. The default of 700 costs a twentieth of its time.
OBJECTS_PER_COLLECTION = 100_000
DIFF_LINES = 14
DIFF_COLOURS = {"+": "green", "-": "red"}


def scan(
    paths: Paths,
    settings: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Rule settings, as a JSON file.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Read, screen and locate, with no database."""
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    from attribution import scanning
    from ingest.reading import read
    from ingest.sources import from_paths

    # What is loaded by now stays to the end, so the collector need not look at it again.
    gc.freeze()
    rejected = 0

    def report(located: "Located", message: str) -> None:
        nonlocal rejected
        rejected += isinstance(located.item, Rejected)
        warn(f"{located.place}: {message}")

    rows = scanning.scan(read(from_paths(paths)), _rule_settings(settings), report)
    if json:
        for row in rows:
            print_json(row)
    else:
        _print_report(rows, rejected)
    if not rows and not rejected:
        refuse("no runs found")
    raise typer.Exit(Exit.BAD_INPUT if rejected else Exit.FINE)


def _rule_settings(path: Path | None) -> RuleSettings:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=RuleSettings) if path else RuleSettings()
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        refuse(f"{path}: {error}")


def _print_report(rows: "list[ScannedRun]", rejected: int) -> None:
    flagged = sorted((row for row in rows if row.findings), key=lambda row: -row.suspicion)
    for row in flagged:
        _print_run(row)
    steps, calls = sum(row.steps for row in rows), sum(row.tool_calls for row in rows)
    typer.echo(
        f"{count(len(rows), 'run')} ({count(steps, 'step')}, {count(calls, 'tool call')}): "
        f"{len(flagged):,} with findings, {count(rejected, 'record')} rejected."
    )


def _print_run(row: "ScannedRun") -> None:
    details = plain(f"  suspicion {row.suspicion:.2f}, outcome {row.outcome}, {row.file}")
    typer.echo(typer.style(plain(row.id), bold=True) + typer.style(details, dim=True))
    for finding in row.findings:
        place = f"step {finding.step}" if finding.step else "run"
        typer.echo(f"  {place:<9} {typer.style(finding.rule, fg='yellow')}  {plain(finding.summary)}")
        quoted = finding.diff.splitlines()[:DIFF_LINES] or [f"> {shorten(finding.evidence, 200) or finding.evidence}"]
        for line in quoted:
            typer.secho(indent(plain(line), " " * 12), fg=DIFF_COLOURS.get(line[:1]))
    for gap in row.unchecked:
        typer.secho(f"  {'':<9} {gap.rule} cannot check: {plain(gap.summary)}", dim=True)
    for best in row.suggestions[:1]:
        typer.echo(f"  Likely first error: step {best.step} ({best.category}). {plain(best.reason)}")
    typer.echo()
