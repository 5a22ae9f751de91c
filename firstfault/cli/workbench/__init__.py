"""The commands that use the database."""

import typer

app = typer.Typer()
