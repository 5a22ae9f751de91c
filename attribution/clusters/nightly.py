"""Folding new failures into the earliest one with their signature."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Count, Min
from django.utils import timezone

from attribution.models import Candidate
from attribution.models.clusters import NightlyRun
from workspace.models import Project


def is_due(project: Project) -> bool:
    """Whether the latest night has gone by without a run, which catches up on a missed one."""
    now = timezone.localtime()
    night = now.replace(hour=settings.FIRSTFAULT_NIGHTLY_HOUR, minute=0, second=0, microsecond=0)
    night -= timedelta(days=night > now)
    return project.created_at < night and not project.nightly_runs.filter(finished_at__gte=night).exists()


def run_nightly(project: Project) -> NightlyRun:
    night = NightlyRun.objects.create(project=project, started_at=timezone.now())
    queued = project.candidates.filter(state=Candidate.State.QUEUED).exclude(signature="")
    groups = queued.values("signature").annotate(first=Min("pk"), size=Count("pk")).filter(size__gt=1)
    for group in groups:
        with project.locked():
            copies = queued.filter(signature=group["signature"]).exclude(pk=group["first"])
            night.folded += copies.update(state=Candidate.State.REPRESENTED, duplicate_of=group["first"])
    night.finished_at = timezone.now()
    night.save()
    return night
