"""`firstfault labels score`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from firstfault.cli.output import Exit, JsonOption, count, print_json, refuse, warn
from firstfault.cli.workbench.database import DEFAULT, ProjectOption, open_project

if TYPE_CHECKING:
    from attribution.review.scoring import Guess, Locator, Score
    from attribution.review.viewing import Viewing
    from regressions.runner.processes import Processes

LOCATORS = "built-in, precedents, model or cmd:COMMAND"
MEASURES = {
    "first": "step, first suggestion",
    "first_with_category": "step and category",
    "top_three": "step, top three",
}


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

    try:
        finished = processes.ask(command, timeout, native.dump(seen.run))
        if finished.code:
            raise ProcessError(finished.problem)
        answer = msgspec.json.decode(finished.output.decode("utf-8-sig"), type=dict[str, object])
        return msgspec.convert(answer.get("suggestions", [answer]), list[Guess])
    except ProcessError as error:
        raise LocatorError(f"the command {error}") from error
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise LocatorError(f'the command did not print {{"suggestions": [{{"step": 1}}]}}: {error}') from error
