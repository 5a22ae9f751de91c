"""`--send`, for `run` and `gate`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from firstfault.cli.output import refuse, warn

if TYPE_CHECKING:
    from regressions.runner.sending import Workbench

SendOption = Annotated[
    bool, Option("--send", help="Send the outcome to the workbench at $FIRSTFAULT_URL, with $FIRSTFAULT_TOKEN.")
]
VersionOption = Annotated[
    str, Option(envvar="FIRSTFAULT_AGENT_VERSION", help="With --send: the version of the agent under test.")
]


def open_workbench() -> "Workbench":
    from regressions.runner.agents import SetupError
    from regressions.runner.sending import Workbench

    try:
        return Workbench()
    except SetupError as error:
        refuse(str(error))


def deliver(send: Callable[[], dict[str, Any]]) -> None:
    """A workbench that is down neither blocks a release nor lets one through, so the exit code stays as it is."""
    from attribution.endpoints import EndpointError
    from regressions.runner.reports.summary import one_line

    try:
        warn(one_line(f"Sent: {send()['url']}"))
    except EndpointError as error:
        warn(one_line(f"warning: not sent. The workbench {error}"))
