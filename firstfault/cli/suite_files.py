"""The suite that a command reads and the reports that it writes. A bad path ends the command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from firstfault.cli.output import refuse

if TYPE_CHECKING:
    from regressions.cases import Suite

SuiteFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A suite: the folder that holds cases/.")]
MarkdownOption = Annotated[Path | None, Option(dir_okay=False, help="Also write a Markdown report to this file.")]


def read_suite(folder: Path) -> "Suite":
    from regressions.cases import CaseError, load_suite
    from regressions.runner.reports.summary import one_line

    try:
        return load_suite(folder)
    except CaseError as error:
        refuse("\nerror: ".join(map(one_line, str(error).splitlines())))


def write_report(path: Path | None, content: bytes) -> None:
    try:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        refuse(f"{path} cannot be written: {error.strerror}")
