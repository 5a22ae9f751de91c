"""What reviewers decided."""

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext

from attribution.categories import CATEGORIES
from ingest.models import Snapshot, StoredRun, label
from workspace.models import Project

CATEGORY_CHOICES = [(category_id, category.name) for category_id, category in CATEGORIES.items()]


class Attribution(models.Model):
    """One review of a run. A change is a new row, so a run's rows are its history."""

    class Verdict(models.TextChoices):
        ATTRIBUTED = "attributed", "First error confirmed"
        NOT_A_FAILURE = "not-a-failure", "Not a failure"
        CANNOT_TELL = "cannot-tell", "Cannot tell"

    class Layer(models.TextChoices):
        MODEL = "model"
        PROMPT = "prompt"
        TOOL_DESCRIPTION = "tool-description", "Tool description"
        PERMISSIONS = "permissions"
        OBSERVATION_CHANNEL = "observation-channel", "Observation channel"
        RUNTIME = "runtime"
        PROVIDER = "provider"

    # The rows that stand as labels.
    CONFIRMED = models.Q(is_current=True, verdict="attributed", needs_second_look=False)

    project = models.ForeignKey(Project, models.CASCADE, related_name="attributions", db_index=False)
    run = models.ForeignKey(StoredRun, models.CASCADE, related_name="attributions")
    snapshot = models.ForeignKey(Snapshot, models.SET_NULL, null=True, related_name="+")
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="attributions")
    # `reviewer` is then whoever imported it, and `credit` the reviewer that the record names.
    is_imported = models.BooleanField(default=False)
    credit = label()
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    is_current = models.BooleanField(default=True)
    undone_at = models.DateTimeField(null=True)
    needs_second_look = models.BooleanField(default=False)

    # As they stood at the time.
    task_id = label()
    version = label()
    outcome = models.CharField(max_length=10, default="unknown")
    suggested_step = models.PositiveIntegerField(null=True)
    suggested_category = models.CharField(max_length=30, blank=True)
    suggested_confidence = models.FloatField(null=True)

    verdict = models.CharField(max_length=15, choices=Verdict, default=Verdict.ATTRIBUTED)
    step = models.PositiveIntegerField(null=True, blank=True)
    category = models.CharField(max_length=30, choices=CATEGORY_CHOICES, blank=True)
    action = label()
    evidence = models.TextField(blank=True)
    evidence_step = models.PositiveIntegerField(null=True, blank=True)
    confidence = models.FloatField(null=True, blank=True)
    # Lists of {step, category, note}. A secondary cause stands on its own; a consequence follows from the first error.
    secondary_causes = models.JSONField(default=list, blank=True)
    consequences = models.JSONField(default=list, blank=True)
    recoverable = models.BooleanField(null=True, blank=True)
    layer = models.CharField(max_length=20, choices=Layer, blank=True)
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["run"], condition=models.Q(is_current=True), name="one_current_review"),
            models.CheckConstraint(
                condition=models.Q(category="") | models.Q(step__isnull=False), name="category_needs_step"
            ),
        ]
        indexes = [models.Index(fields=["project", "is_current", "verdict"], name="reviews_by_verdict")]

    def __str__(self) -> str:
        if self.verdict == self.Verdict.ATTRIBUTED:
            return gettext("{category} at step {step}").format(
                category=gettext(self.get_category_display()), step=self.step
            )
        return gettext(self.get_verdict_display())

    @property
    def author(self) -> str:
        return self.credit or self.reviewer.username

    @property
    def is_confirmed(self) -> bool:
        return self.verdict == self.Verdict.ATTRIBUTED and not self.needs_second_look


class Precedent(models.Model):
    """What a confirmed first error was like. It hangs on the pinned snapshot, and so goes when the content goes."""

    attribution = models.OneToOneField(Attribution, models.CASCADE, primary_key=True, related_name="precedent")
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    # From `attribution.locator.describe`.
    features = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["project", "-attribution"], name="precedents_by_age")]

    def __str__(self) -> str:
        return str(self.attribution)
