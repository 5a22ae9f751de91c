"""`firstfault canary`."""

import typer

app = typer.Typer()
