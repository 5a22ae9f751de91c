"""Commands for attribution records and locators."""

import typer

app = typer.Typer()
