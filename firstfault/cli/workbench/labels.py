"""`firstfault labels`: attribution records, and scoring a locator against them."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from firstfault.cli.output import Exit, JsonOption, count, print_json, refuse, warn
from firstfault.cli.workbench.database import DEFAULT, ProjectOption, open_project

if TYPE_CHECKING:
    from attribution.review.scoring import Guess, Locator, Score
    from attribution.review.viewing import Viewing
    from regressions.runner.processes import Processes

app = typer.Typer()
labels = typer.Typer(help="Import and export attributions, and score a locator against them.", no_args_is_help=True)
app.add_typer(labels, name="labels")

LOCATORS = "built-in, precedents, model or cmd:COMMAND"
MEASURES = {
    "first": "step, first suggestion",
    "first_with_category": "step and category",
    "top_three": "step, top three",
}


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


@labels.command()
def score(
    locator: Annotated[str, typer.Option(help=f"One of {LOCATORS}.")] = "built-in",
    limit: Annotated[int | None, typer.Option(min=1, help="Only this many of the newest labels.")] = None,
    timeout: Annotated[float, typer.Option(min=0.1, help="Seconds a run, for a command.")] = 120,
    project: ProjectOption = DEFAULT,
    json: JsonOption = False,
) -> None:
    """Measure how often a locator finds the first errors that reviewers confirmed."""
    with open_project(project) as opened, _open_locator(locator, timeout) as locate:
        from attribution.review import scoring

        total = scoring.Score()
        for trial in scoring.trials(opened, locate, limit):
            total.add(trial)
            label = trial.label
            if trial.error:
                warn(f"{label.run.key}: {trial.error}")
            if json:
                found = {"suggestions": trial.guesses, "error": trial.error}
                print_json({"run": label.run.key, "step": label.step, "category": label.category, **found})
    if not total.labels:
        refuse(f"the project {project} has no confirmed first error on a run whose content is kept")
    print_json({"locator": locator, **asdict(total)}) if json else _print_score(total)
    raise typer.Exit(Exit.UNREACHABLE if total.errors == total.labels else Exit.FINE)


def _print_score(total: "Score") -> None:
    from attribution.review.scoring import interval

    typer.echo(f"{count(total.labels, 'label')}. Misses include {total.abstained} abstained, {total.errors} failed.")
    for name, words in MEASURES.items():
        hits = getattr(total, name)
        low, high = interval(hits, total.labels)
        typer.echo(f"  {words:<24}{hits:>6,}{hits / total.labels:>6.0%}   95% interval {low:.0%} to {high:.0%}")
    if total.anchored:
        typer.echo(f"{total.anchored:,} were confirmed with the built-in suggestion in view, which favours it.")


@contextmanager
def _open_locator(name: str, timeout: float) -> Iterator["Locator"]:
    from attribution.advisor.chat import Chat
    from attribution.review import allowance, scoring
    from regressions.runner.processes import Processes

    match name.partition(":"):
        case ("built-in", "", ""):
            yield scoring.built_in
        case ("precedents", "", ""):
            yield scoring.with_precedents
        case ("model", "", ""):
            config = allowance.required_config()
            with closing(Chat(config)) as chat:
                yield partial(scoring.by_model, config, chat)
        case ("cmd", ":", command) if command.strip():
            with closing(Processes()) as processes:
                yield partial(_by_command, processes, command, timeout)
        case _:
            refuse(f"--locator must be {LOCATORS}")


def _by_command(processes: "Processes", command: str, timeout: float, seen: "Viewing") -> list["Guess"]:
    from attribution.review.scoring import Guess, LocatorError
    from ingest.formats import native
    from regressions.runner.processes import ProcessError

    given = msgspec.json.encode(native.dump(seen.run)) + b"\n"
    try:
        finished = processes.run(command, timeout, given=given, environment={"PYTHONIOENCODING": "utf-8", **os.environ})
        if finished.code:
            raise ProcessError(f"exited with code {finished.code}: {finished.log_tail or 'it gave no message'}")
        answer = msgspec.json.decode(finished.output.decode("utf-8-sig"), type=dict[str, object])
        return msgspec.convert(answer.get("suggestions", [answer]), list[Guess])
    except ProcessError as error:
        raise LocatorError(f"the command {error}") from error
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise LocatorError(f'the command did not print {{"suggestions": [{{"step": 1}}]}}: {error}') from error
