"""`firstfault cluster`."""

import typer

from firstfault.cli.output import JsonOption, count, plain, print_json, warn
from firstfault.cli.workbench.database import DEFAULT, ProjectOption, open_project
from firstfault.cli.workbench.screening import screen_all


def cluster(project: ProjectOption = DEFAULT, json: JsonOption = False) -> None:
    """Run the nightly job now, and list every cluster."""
    with open_project(project) as opened:
        from attribution.clusters.nightly import run_nightly
        from attribution.clusters.trends import listed
        from attribution.pools.due import CLAIM

        screen_all(opened, CLAIM.total_seconds())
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
