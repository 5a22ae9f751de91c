"""`firstfault run`."""

import json as json_text
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer
from typer import Option

from firstfault.cli.output import Exit, JsonOption, print_json, refuse, warn
from firstfault.cli.sending import SendOption, VersionOption, deliver, open_workbench
from firstfault.cli.suite_files import MarkdownOption, SuiteFolder, read_suite, write_report

if TYPE_CHECKING:
    from regressions.runner.requests import Current
    from regressions.runner.results import CaseResult

# Where progress goes to a log, a line this often.
PROGRESS_SECONDS = 15
# For the attempts of a cancelled run to remove their folders.
GRACE_SECONDS = 2


def _option(panel: str, help_: str, *names: str, **more: Any) -> Any:
    return Option(*names, help=help_, rich_help_panel=panel, **more)


def _file(help_: str) -> Any:
    return _option("Agent", help_, exists=True, dir_okay=False)


def run(
    folder: SuiteFolder,
    agent: Annotated[
        str | None, _option("Agent", "cmd:COMMAND, python:MODULE:FUNCTION, a URL, openai:MODEL or anthropic:MODEL.")
    ] = None,
    python: Annotated[str | None, _option("Agent", "The interpreter of a python: agent; else the one on PATH.")] = None,
    base_url: Annotated[str | None, _option("Agent", "The API of a model agent. It has no default.")] = None,
    model_option: Annotated[list[str] | None, _option("Agent", "NAME=VALUE for each request to a model.")] = None,
    system_prompt: Annotated[Path | None, _file("The current system prompt, in place of the recorded one.")] = None,
    tools: Annotated[Path | None, _file("The current tool definitions, as a JSON list.")] = None,
    prices: Annotated[
        tuple[float, float] | None, _option("Agent", "Dollars for a million input and output tokens.", metavar="IN OUT")
    ] = None,
    concurrency: Annotated[int, _option("Running", "Attempts at a time.", min=1, max=256)] = 4,
    timeout: Annotated[float, _option("Running", "Seconds for one turn.", min=0.01, max=86400)] = 120,
    retries: Annotated[int, _option("Running", "Further tries after a rate limit.", min=0, max=20)] = 4,
    repeat: Annotated[int, _option("Running", "Attempts at each case.", min=1, max=1000)] = 1,
    need: Annotated[int | None, _option("Running", "How many attempts must pass; else all.", min=1)] = None,
    folder_agent: Annotated[str | None, _option("Working folders", "The command that works a task to its end.")] = None,
    folder_timeout: Annotated[
        float, _option("Working folders", "Seconds for it, and for each check.", min=0.01)
    ] = 1800,
    repository: Annotated[
        Path, _option("Working folders", "Where the cases' commits are.", exists=True, file_okay=False)
    ] = Path(),
    allow_commands: Annotated[
        bool, _option("Working folders", "Run the suite's commands.", "--allow-commands")
    ] = False,
    case: Annotated[list[str] | None, _option("Filters", "An id or a glob. Each filter may be repeated.")] = None,
    skip: Annotated[list[str] | None, _option("Filters", "An id or a glob to leave out.")] = None,
    family: Annotated[list[str] | None, _option("Filters", "A task family.")] = None,
    category: Annotated[list[str] | None, _option("Filters", "One of the nine categories.")] = None,
    kind: Annotated[list[str] | None, _option("Filters", "prefix or end-to-end.")] = None,
    split: Annotated[list[str] | None, _option("Filters", "train or holdout.")] = None,
    critical: Annotated[bool, _option("Filters", "Only critical cases.", "--critical")] = False,
    json: JsonOption = False,
    junit: Annotated[Path | None, Option(dir_okay=False, help="Also write JUnit XML to this file.")] = None,
    markdown: MarkdownOption = None,
    send: SendOption = False,
    agent_version: VersionOption = "",
) -> None:
    """Run a suite against an agent, with no server."""
    from regressions.runner.agents import AgentOptions, SetupError, open_agent
    from regressions.runner.plans import Plan, select
    from regressions.runner.reports.summary import one_line
    from regressions.runner.running import run_suite

    suite, workbench = read_suite(folder), open_workbench() if send else None
    filters = {"family": family or (), "category": category or (), "kind": kind or (), "split": split or ()}
    options = AgentOptions(
        timeout=timeout, interpreter=python, base_url=base_url, model_options=_model_options(model_option or [])
    )
    # Emptied now: a bad path is found before any paid call, and a run that stops leaves no stale report.
    write_report(junit, b"")
    write_report(markdown, b"")
    # A cancelled CI job must end its agents as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with ExitStack() as stack:
            cases = select(suite.cases, ids=case or (), skip=skip or (), critical=critical, **filters)
            if opened := open_agent(agent, options) if agent else None:
                stack.callback(opened.close)
            plan = Plan(
                agent=opened,
                current=_current(system_prompt, tools),
                concurrency=concurrency,
                repeat=repeat,
                need=need,
                retries=retries,
                prices=prices,
                folder_agent=folder_agent,
                folder_timeout=folder_timeout,
                repository=repository,
                allow_commands=allow_commands,
            )
            results = run_suite(suite, plan, cases, _progress(len(cases)))
    except SetupError as error:
        refuse(one_line(str(error)))
    except KeyboardInterrupt:
        _wind_down()
        raise
    _report(results, json, junit, markdown)
    if workbench:
        deliver(lambda: workbench.send_results(results, agent_version))
    standings = {result.standing for result in results}
    raise typer.Exit(Exit.UNREACHABLE if "error" in standings else Exit.FAILED if "fail" in standings else Exit.FINE)


def _wind_down() -> None:
    """An attempt that is inside a C++ library when the interpreter shuts down aborts the process."""
    deadline = time.monotonic() + GRACE_SECONDS
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join(max(0, deadline - time.monotonic()))
    if threading.active_count() > 1:
        os._exit(128 + signal.SIGINT)


def _model_options(pairs: list[str]) -> dict[str, Any]:
    options = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():
            refuse(f"--model-option takes NAME=VALUE, not {pair!r}")
        try:
            options[name.strip()] = json_text.loads(value)
        except ValueError:
            options[name.strip()] = value
    return options


def _current(system_prompt: Path | None, tools: Path | None) -> "Current":
    from ingest.messages import openai
    from regressions.runner.requests import Current

    try:
        prompt = system_prompt.read_text("utf-8-sig") if system_prompt else None
    except UnicodeDecodeError:
        refuse(f"{system_prompt}: the file is not UTF-8 text")
    try:
        listed = msgspec.convert(json_text.loads(tools.read_bytes()), list[dict[str, Any]]) if tools else None
    except (ValueError, RecursionError) as error:
        refuse(f"{tools}: expected a JSON list of tool definitions: {error}")
    for index, raw in enumerate(listed or ()):
        if not openai.tool(raw).name:
            refuse(f"{tools}: the tool at `$[{index}]` has no name")
    return Current(system_prompt=prompt, tools=listed)


def _progress(total: int) -> "Callable[[CaseResult], None]":
    done, red, last_shown = 0, 0, time.monotonic()

    def show(result: "CaseResult") -> None:
        nonlocal done, red, last_shown
        done, red = done + 1, red + result.is_red
        line = f"{done:,} of {total:,} cases done, {red:,} red"
        if sys.stderr.isatty():
            typer.echo(f"\r{line if done < total else ' ' * len(line)}\r", nl=False, err=True)
        elif time.monotonic() - last_shown > PROGRESS_SECONDS:
            last_shown = time.monotonic()
            warn(line)

    return show


def _report(results: "list[CaseResult]", json: bool, junit: Path | None, markdown: Path | None) -> None:
    from regressions.runner.reports.junit import junit_report
    from regressions.runner.reports.markdown import markdown_report
    from regressions.runner.reports.terminal import terminal_report

    if json:
        for result in results:
            print_json(result)
    # With --json redirected to a file, the log still says what failed.
    typer.echo(terminal_report(results), err=json)
    if junit:
        write_report(junit, junit_report(results))
    if markdown:
        write_report(markdown, markdown_report(results).encode())
