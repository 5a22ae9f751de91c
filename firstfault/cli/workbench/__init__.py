"""The commands that use the database."""

import typer

from firstfault.cli.workbench import access, canary, cluster, labels, operations, processes, runs, suite

app = typer.Typer()

app.command()(processes.serve)
app.command()(runs.ingest)
app.command()(runs.status)
app.command()(cluster.cluster)
app.add_typer(suite.app)
app.add_typer(canary.app)
app.add_typer(labels.app)
app.command()(runs.delete)
app.add_typer(access.app)
app.add_typer(operations.app)
app.command()(processes.worker)
app.command()(processes.beat)
