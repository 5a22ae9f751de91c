"""The commands that use the database."""

import typer

from firstfault.cli.workbench import access, cluster, processes, runs, suite

app = typer.Typer()

app.command()(processes.serve)
app.command()(runs.ingest)
app.command()(runs.status)
app.command()(cluster.cluster)
app.command()(suite.export)
app.command()(runs.delete)
app.add_typer(access.token, name="token")
app.command()(access.sign_in_link)
app.command()(processes.worker)
app.command()(processes.beat)
