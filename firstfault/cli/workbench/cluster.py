"""`firstfault cluster`."""

import typer

from firstfault.cli.output import JsonOption, count, plain, print_json
from firstfault.cli.workbench.database import DEFAULT, ProjectOption, open_project


def cluster(project: ProjectOption = DEFAULT, json: JsonOption = False) -> None:
    """Run the nightly job now, and list every cluster."""
    with open_project(project) as opened:
        from attribution.clusters.nightly import run_nightly
        from attribution.pools.due import screen_due

        screen_due(opened)
        run_nightly(opened)
        firsts = opened.candidates.filter(is_suspect=True, duplicate_of=None).order_by("pk")
        for first in firsts.select_related("run").prefetch_related("duplicates__run"):
            runs = [first.run.key, *(copy.run.key for copy in first.duplicates.all())]
            line = plain(f"{first.pk:>6}  {count(len(runs), 'run'):>11}  {first.headline}")
            print_json({"id": first.pk, "title": first.headline, "runs": runs}) if json else typer.echo(line)
