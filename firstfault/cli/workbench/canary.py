"""`firstfault canary`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from firstfault.cli.output import Exit, JsonOption, plain, print_json, refuse, warn
from firstfault.cli.workbench.database import DEFAULT, ProjectOption, open_project

if TYPE_CHECKING:
    from firstfault.models import Watch

app = typer.Typer()
canary = typer.Typer()
app.add_typer(canary, name="canary")

# Neither passed nor failed. It is not 0, so that `firstfault canary && promote` waits.
UNDECIDED = 4
CATCH_UP_SECONDS = 30
DELIVERY_SECONDS = 10
Version = Annotated[str, typer.Argument(help="The version under watch.")]
RollbackTarget = Annotated[str | None, typer.Option(help="What to roll back to.")]
RehearsedOn = Annotated[str | None, typer.Option(metavar="DATE", help="When the rollback was last rehearsed.")]


@canary.callback(invoke_without_command=True)
def check(
    context: typer.Context,
    version: Annotated[str | None, typer.Option(help="Only the watch of this version.")] = None,
    project: ProjectOption = DEFAULT,
    json: JsonOption = False,
) -> None:
    """Evaluate the open canary watches now. Exits 0 if all passed, 1 to roll back, 4 if it is too early to say."""
    if context.invoked_subcommand:
        if any(getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE" for name in context.params):
            refuse(f"options go after `{context.invoked_subcommand}`")
        return
    with open_project(project) as opened:
        from firstfault.canary.evaluating import catch_up, evaluate, watch_due
        from firstfault.canary.watches import open_watch

        found = [open_watch(opened, version)] if version is not None else list(opened.watches.filter(closed_at=None))
        if not found:
            refuse(f"the project {project} has no open watch. Start one with `firstfault canary start`")
        catch_up(opened, CATCH_UP_SECONDS)
        for watch in found:
            evaluate(watch)
            _show(watch, json=json)
        watch_due(opened, DELIVERY_SECONDS)
    decisions = {watch.decision for watch in found}
    raise typer.Exit(Exit.FAILED if "roll-back" in decisions else Exit.FINE if decisions == {"passed"} else UNDECIDED)


@canary.command()
def start(
    version: Version,
    baseline: Annotated[str, typer.Option(help="The version to compare it with.")],
    hours: Annotated[float, typer.Option(help="The watch time.")],
    share: Annotated[float | None, typer.Option(help="Percent of the traffic that it gets.")] = None,
    family: Annotated[list[str] | None, typer.Option(help="A family that it gets. Repeat it for more.")] = None,
    starts_at: Annotated[str | None, typer.Option(metavar="TIME", help="ISO 8601. By default, now.")] = None,
    threshold: Annotated[float | None, typer.Option(help="Points by which the failure rate may rise (5).")] = None,
    rollback_target: RollbackTarget = None,
    rehearsed_on: RehearsedOn = None,
    project: ProjectOption = DEFAULT,
    json: JsonOption = False,
) -> None:
    """Start watching a version against its baseline."""
    given = _given(version=version, baseline=baseline, hours=hours, share=share, families=family, starts_at=starts_at)
    given |= _given(threshold=threshold, rollback_target=rollback_target, rehearsed_on=rehearsed_on)
    with open_project(project) as opened:
        from firstfault.canary import watches
        from firstfault.canary.evaluating import catch_up
        from firstfault.overview.validating import checked

        fields = checked(watches.WatchSerializer, given)
        catch_up(opened, CATCH_UP_SECONDS)
        _show(watches.start(opened, None, fields), json=json)


@canary.command()
def plan(
    version: Version,
    rollback_target: RollbackTarget = None,
    rehearsed_on: RehearsedOn = None,
    project: ProjectOption = DEFAULT,
    json: JsonOption = False,
) -> None:
    """Record a watch's rollback target, or when the rollback was rehearsed."""
    if not (given := _given(rollback_target=rollback_target, rehearsed_on=rehearsed_on)):
        refuse("give --rollback-target, --rehearsed-on or both")
    with open_project(project) as opened:
        from firstfault.canary import watches
        from firstfault.overview.validating import checked

        watch = watches.open_watch(opened, version)
        watches.set_rollback(watch, None, checked(watches.RollbackSerializer, given))
        _show(watch, json=json)


@canary.command()
def close(version: Version, project: ProjectOption = DEFAULT, json: JsonOption = False) -> None:
    """Stop evaluating a watch, once its version is promoted or rolled back."""
    with open_project(project) as opened:
        from firstfault.canary import watches

        watch = watches.open_watch(opened, version)
        watches.close(watch, None)
        _show(watch, json=json)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _show(watch: "Watch", *, json: bool) -> None:
    from django.utils.timezone import localtime

    from firstfault.canary.watches import WatchSerializer

    described = WatchSerializer(watch).data
    if json:
        print_json(dict(described))
        return
    time = "closed" if watch.closed_at else f"watched until {localtime(watch.ends_at):%Y-%m-%d %H:%M %Z}"
    lines = [f"{watch}: {watch.get_decision_display().lower()} ({time})"]
    for trigger in watch.evaluation.get("triggers", ()):
        lines += [f"  {trigger['state'].replace('-', ' '):<16} {trigger['name']}", f"{'':19}{trigger['summary']}"]
    if watch.rollback_target:
        lines.append(f"  Rollback target: {watch.rollback_target}")
    if watch.rehearsed_on:
        lines.append(f"  Last rehearsed: {watch.rehearsed_on}")
    typer.echo(plain("\n".join(lines)))
    for warning in described["warnings"]:
        warn(f"warning: {warning}")
