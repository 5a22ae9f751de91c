"""`firstfault gate` and `firstfault drill`."""

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from firstfault.cli.output import Exit, JsonOption, print_json, refuse, tally, warn
from firstfault.cli.sending import SendOption, VersionOption, deliver, open_workbench
from firstfault.cli.suite_files import MarkdownOption, SuiteFolder, read_suite, write_report

if TYPE_CHECKING:
    from regressions.runner.results import CaseResult

EXITS = {"pass": Exit.FINE, "fail": Exit.FAILED, "error": Exit.UNREACHABLE}
TIERS = "1: prompts and skills, all four checks. 2: tool descriptions, correctness and safety. 3: docs, none."


class Waivable(StrEnum):
    COST = "cost"
    LATENCY = "latency"


def gate(
    results: Annotated[Path, typer.Argument(help="The output of `firstfault run --json`.")],
    baseline: Annotated[Path, Option(help="The results of the version in production.")],
    tier: Annotated[int, Option(min=1, max=3, help=TIERS)] = 1,
    reason: Annotated[str, Option(help="Why a higher cost or latency is accepted.")] = "",
    approver: Annotated[str, Option(help="Who accepts it.")] = "",
    waive: Annotated[Waivable | None, Option(help="Limit the waiver to one check.")] = None,
    json: JsonOption = False,
    markdown: MarkdownOption = None,
    send: SendOption = False,
    agent_version: VersionOption = "",
    baseline_version: Annotated[str, Option(help="With --send: the version that gave the baseline.")] = "",
) -> None:
    """Decide on a release, by comparing results with a baseline."""
    from regressions.gate import Waiver, decide
    from regressions.gate.reports import markdown_decision, terminal_decision

    waiver = Waiver(reason=reason, approver=approver)
    if waive:
        waiver.checks = ("cost",) if waive is Waivable.COST else ("latency",)
    if (reason or approver or waive) and not waiver.is_complete:
        warn("A waiver needs both --reason and --approver, so nothing is waived.")
    now, before, workbench = _read(results), _read(baseline), open_workbench() if send else None
    decision = decide(now, before, tier, waiver)
    if json:
        print_json(decision)
    typer.echo(terminal_decision(decision), err=json)
    write_report(markdown, markdown_decision(decision).encode())
    if workbench:
        # The baseline goes first, so that it is the older of the two.
        deliver(
            lambda: workbench.send_gate(
                baseline=workbench.send_results(before, baseline_version),
                results=workbench.send_results(now, agent_version),
                tier=tier,
                waiver=decision.waiver,
            )
        )
    raise typer.Exit(EXITS[decision.verdict])


def drill(folder: SuiteFolder, json: JsonOption = False) -> None:
    """Replay each case's recorded bad action, to prove that the gate still catches it."""
    from regressions.gate import drills
    from regressions.runner.reports.summary import one_line

    suite = read_suite(folder)
    rows = drills.drill(suite.cases, suite.rule_settings)
    for row in rows:
        if json:
            print_json(row)
        elif row.outcome != "caught":
            label = typer.style(row.outcome.upper(), fg="red" if row.is_broken else "yellow", bold=True)
            typer.echo(f"{label} {one_line(row.id)}\n  {one_line(row.reason)}")
    outcomes: Counter[str] = Counter(row.outcome for row in rows)
    if outcomes["not replayed"] == len(rows):
        refuse("no case has a recorded action that can be replayed")
    typer.echo(tally(outcomes, "case"), err=json)
    raise typer.Exit(Exit.FAILED if any(row.is_broken for row in rows) else Exit.FINE)


def _read(path: Path) -> "list[CaseResult]":
    from regressions.runner.reports.summary import one_line
    from regressions.runner.results import ResultsError, read_results

    try:
        return read_results(path.read_bytes())
    except OSError as error:
        refuse(f"{path} cannot be read: {error.strerror}")
    except ResultsError as error:
        refuse(one_line(f"{path}: {error}"))
