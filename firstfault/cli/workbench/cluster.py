"""`firstfault cluster`."""

import time

import typer

from firstfault.cli.output import JsonOption, count, plain, print_json, warn
from firstfault.cli.workbench.database import DEFAULT, ProjectOption, open_project

PAUSE_SECONDS = 0.2


def cluster(project: ProjectOption = DEFAULT, json: JsonOption = False) -> None:
    """Run the nightly job now, and list every cluster."""
    with open_project(project) as opened:
        from attribution.clusters.nightly import run_nightly
        from attribution.clusters.trends import listed
        from attribution.pools.due import CLAIM, due_runs, screen_due

        screen_due(opened)
        # A running server may have claimed the last few.
        patience = time.monotonic() + CLAIM.total_seconds()
        while due_runs(opened).exists() and time.monotonic() < patience:
            time.sleep(PAUSE_SECONDS)
            screen_due(opened)
        night = run_nightly(opened)
        for found in listed(opened):
            facts = {name: getattr(found, name) for name in ("state", "trend", "category", "is_loose")}
            if json:
                runs = list(found.members.order_by("pk").values_list("run__key", flat=True))
                print_json({"id": found.pk, "title": str(found), **facts, "runs": runs})
            else:
                typer.echo(
                    plain(
                        f"{found.pk:>6}  {count(found.size, 'run'):>12}  {facts['trend'] or facts['state']:<8}  {found}"
                    )
                )
        warn(
            f"Clustered {count(night.placed, 'run')}: {count(night.created, 'new cluster')}, {night.reopened} reopened."
        )
