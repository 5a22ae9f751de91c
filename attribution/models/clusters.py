"""What the nightly job keeps."""

from datetime import timedelta

from django.db import models
from django.urls import reverse

from ingest.models import label
from workspace.models import Project

NEW_FOR = timedelta(days=3)
BACK_FOR = timedelta(days=7)


class Cluster(models.Model):
    """Runs that failed in the same way. `attribution.clusters.trends.listed` adds `state` and `trend`."""

    class State(models.TextChoices):
        NEW = "new"
        ACTIVE = "active"
        COVERED = "covered", "Covered by a case"
        RESOLVED = "resolved"
        IGNORED = "ignored"

    class Trend(models.TextChoices):
        BACK = "back"
        NEW = "new"
        GROWING = "growing"

    project = models.ForeignKey(Project, models.CASCADE, related_name="clusters", db_index=False)
    created_at = models.DateTimeField(auto_now_add=True)
    # Its id then leads there.
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    # Counts the changes to its members that the figures below do not yet reflect.
    changes = models.PositiveIntegerField(default=1)

    # What people have said. The job never takes a pattern away from a curated cluster.
    is_curated = models.BooleanField(default=False)
    name = label()
    # Active, resolved, ignored, or empty while nobody has said.
    decision = models.CharField(max_length=10, choices=State, blank=True)
    decided_at = models.DateTimeField(null=True)
    # The first version that should no longer fail like this.
    fixed_in = label()
    # The versions that it had been seen in when it was resolved.
    resolved_versions = models.JSONField(default=list)
    reopened_at = models.DateTimeField(null=True)
    reopened_in = label()

    # Derived from the members.
    title = label()
    category = models.CharField(max_length=30, blank=True)
    # Its members share only a guess at the cause.
    is_loose = models.BooleanField(default=False)
    size = models.PositiveIntegerField(default=0)
    duplicates = models.PositiveIntegerField(default=0)
    first_seen = models.DateTimeField(null=True)
    last_seen = models.DateTimeField(null=True)
    # Ids of runs.
    representatives = models.JSONField(default=list)
    # Runs by ISO date, for the last days on which it had any.
    daily = models.JSONField(default=dict)
    # For version, model and family: [value, runs] pairs, largest first. An empty value is unknown.
    breakdowns = models.JSONField(default=dict)
    # Runs in the last seven days.
    recent = models.PositiveIntegerField(default=0)
    # How many times its usual rate it has now. Null unless that is more than chance.
    growth = models.FloatField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "-size", "id"], name="clusters_by_size"),
            models.Index(fields=["project"], condition=models.Q(changes__gt=0), name="clusters_changed"),
        ]

    def __str__(self) -> str:
        return self.name or self.title

    def get_absolute_url(self) -> str:
        return reverse("cluster", args=[self.project.slug, self.pk])

    @property
    def is_closed(self) -> bool:
        return self.decision in (self.State.RESOLVED, self.State.IGNORED)


class Pattern(models.Model):
    """A symptom and a wording that lead to a cluster. Merges and splits move patterns, so they hold for later runs."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="patterns", db_index=False)
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="patterns")
    symptom = label()
    wording = label()
    size = models.PositiveIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["project", "symptom"], name="patterns_by_symptom")]

    def __str__(self) -> str:
        return f"{self.symptom}: {self.wording}" if self.wording else self.symptom


class NightlyRun(models.Model):
    class Status(models.TextChoices):
        REQUESTED = "requested", "Waiting to start"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        INTERRUPTED = "interrupted"

    project = models.ForeignKey(Project, models.CASCADE, related_name="nightly_runs")
    status = models.CharField(max_length=12, choices=Status, default=Status.REQUESTED)
    requested_by = models.CharField(max_length=150, blank=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    # Runs put into a cluster, and those of all runs that became duplicates.
    placed = models.PositiveIntegerField(default=0)
    folded = models.PositiveIntegerField(default=0)
    created = models.PositiveIntegerField(default=0)
    reopened = models.PositiveIntegerField(default=0)
    # The kind of error and where it was raised. Its message may quote content, so it is left out.
    error = label()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Nightly job {self.pk}"

    @property
    def milliseconds(self) -> float | None:
        return (
            (self.finished_at - self.started_at).total_seconds() * 1000
            if self.finished_at and self.started_at
            else None
        )
