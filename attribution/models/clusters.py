"""What the nightly job keeps."""

from django.db import models

from workspace.models import Project


class NightlyRun(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="nightly_runs")
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)
    folded = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"Night of {self.started_at:%Y-%m-%d}"
