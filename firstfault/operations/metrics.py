"""The backlog, as Prometheus gauges. They are read from the database, so every process gives the same ones."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from django.db.models import Sum
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily

from attribution.clusters.nightly import last_good_night
from attribution.models import Candidate
from attribution.pools.due import due_runs
from workspace.models import Project

# A run's row starts at 1, and storing its content counts as a change.
FIRST_REVISION = 2


def _longest_wait(project: Project) -> float:
    # A run that was changed, or that a new rule made due, has not been waiting since it arrived.
    new = project.runs.filter(screened_epoch=0, revision__lte=FIRST_REVISION).order_by("pk")
    arrived = new.values_list("received_at", flat=True).first()
    return (timezone.now() - arrived).total_seconds() if arrived else 0


class Gauge(NamedTuple):
    meaning: str
    read: Callable[[Project], float]


GAUGES = {
    "runs_pending": Gauge("Runs waiting to be screened.", lambda project: due_runs(project).count()),
    "oldest_pending_run_seconds": Gauge("How long the oldest new run has waited to be screened.", _longest_wait),
    "runs_queued": Gauge(
        "Runs waiting for a reviewer.", lambda project: project.candidates.filter(state=Candidate.State.QUEUED).count()
    ),
    "records_rejected": Gauge(
        "Records rejected so far.", lambda project: project.imports.aggregate(all=Sum("rejected", default=0))["all"]
    ),
    "seconds_since_nightly": Gauge(
        "Time since the nightly job last succeeded, or else since the project was made.",
        lambda project: (timezone.now() - (last_good_night(project) or project.created_at)).total_seconds(),
    ),
}


class Backlog(NamedTuple):
    projects: Sequence[Project]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for name, gauge in GAUGES.items():
            family = GaugeMetricFamily(f"firstfault_{name}", gauge.meaning, labels=["project"])
            for project in self.projects:
                family.add_metric([project.slug], gauge.read(project))
            yield family
