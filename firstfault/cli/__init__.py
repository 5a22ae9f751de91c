"""The `firstfault` command. Commands import what they need when they run, so that each starts fast."""

import typer

from firstfault.cli import gate, grade, run, scan, workbench

app = typer.Typer(
    help="Turn an AI agent's production failures into regression tests.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


app.add_typer(workbench.app)
app.command()(scan.scan)
app.command()(run.run)
app.command()(grade.grade)
app.command()(gate.gate)
app.command()(gate.drill)


def main() -> None:
    app(prog_name="firstfault")
