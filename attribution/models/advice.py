"""What the optional model said, and what it may still spend."""

from django.db import models
from django.utils import timezone

from attribution.models.reviews import CATEGORY_CHOICES
from ingest.models import StoredRun, label
from workspace.models import Project


class Advisor(models.Model):
    """A project's use of the model."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    is_on = models.BooleanField(default=False)
    day = models.DateField(default=timezone.localdate)
    tokens_spent = models.BigIntegerField(default=0)
    # Until then a process is asking, or the endpoint is left to recover.
    idle_from = models.DateTimeField(default=timezone.now)
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return "on" if self.is_on else "off"


class Advice(models.Model):
    """The model's latest word on a run. It is also the cache, so erasing a run leaves no copy anywhere."""

    class Verdict(models.TextChoices):
        SUGGESTED = "suggested", "Suggested a step"
        ABSTAINED = "abstained", "Abstained"
        VOID = "void", "Void: its quote is not in the step that it cited"
        MALFORMED = "malformed", "Gave no readable answer"
        FAILED = "failed", "The request failed"

    run = models.OneToOneField(StoredRun, models.CASCADE, primary_key=True, related_name="advice")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    # Of the run, when the model was asked.
    revision = models.PositiveIntegerField()
    model = label()
    # Of the model, the instructions and the run's content.
    digest = models.CharField(max_length=32)
    failures = models.PositiveSmallIntegerField(default=0)
    verdict = models.CharField(max_length=10, choices=Verdict)
    step = models.PositiveIntegerField(null=True)
    category = models.CharField(max_length=30, choices=CATEGORY_CHOICES, blank=True)
    evidence = models.TextField(blank=True)
    confidence = models.FloatField(null=True, help_text="The model's own figure.")
    reason = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["project", "digest"], name="advice_by_digest")]

    def __str__(self) -> str:
        return self.get_verdict_display()
