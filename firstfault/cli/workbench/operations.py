"""Commands for looking after an installation."""

import typer

app = typer.Typer()
