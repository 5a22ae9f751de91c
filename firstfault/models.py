"""The overview's totals and the canary watches. None of these rows holds trajectory content."""

from datetime import datetime, timedelta

from django.db import models
from django.urls import reverse

from ingest.models import StoredRun, label
from workspace.models import Project


class CountedRun(models.Model):
    """What one run has added to the totals, so that a change can take it out again and a figure can list it."""

    class Result(models.TextChoices):
        FAILED = "failed", "Failed"
        SUCCEEDED = "succeeded", "Succeeded"
        SUSPECT = "suspect", "Unknown, flagged"
        UNKNOWN = "unknown", "Unknown"

    run = models.OneToOneField(StoredRun, models.CASCADE, primary_key=True, related_name="counted")
    project = models.ForeignKey(Project, models.CASCADE, related_name="counted_runs", db_index=False)
    day = models.DateField()
    occurred_at = models.DateTimeField()
    version = label()
    family = label()
    model = label()
    result = models.CharField(max_length=10, choices=Result)
    # The result as the run or a verifier recorded it, whatever a reviewer made of it.
    outcome = models.CharField(max_length=10)
    category = models.CharField(max_length=30, blank=True)
    review_id = models.BigIntegerField(null=True)
    is_confirmed = models.BooleanField()
    # Strong enough for the queue, and not dismissed.
    is_flagged = models.BooleanField()
    has_complaint = models.BooleanField()
    blocker = label()
    cost_usd = models.FloatField(null=True)
    latency_ms = models.FloatField(null=True)
    # JSON: how many problem events and completed requests it has of each sort.
    logged = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "day", "run"], name="counted_by_day"),
            *(
                models.Index(fields=["project", name, "day", "run"], name=f"counted_by_{name}")
                for name in ("version", "family", "result")
            ),
            # There are few models, so only a rare one needs an index, and that may be a tiny one with no order.
            models.Index(fields=["model", "project"], name="counted_by_model"),
            models.Index(
                fields=["project", "blocker", "day", "run"], condition=models.Q(blocker__gt=""), name="counted_blocked"
            ),
        ]

    def __str__(self) -> str:
        return f"Run {self.pk}: {self.result}"


class Total(models.Model):
    """The runs of one day, or one month, that share some values."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="totals", db_index=False)
    # Of the next four fields, which together may be too long for an index.
    digest = models.BigIntegerField()
    topic = models.CharField(max_length=20)
    # JSON: a value for each of the topic's fields.
    key = models.TextField()
    is_month = models.BooleanField()
    day = models.DateField()
    runs = models.BigIntegerField()
    # Events, requests, dollars or milliseconds, by topic.
    amount = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="total_once")]
        indexes = [models.Index(fields=["project", "topic", "is_month", "day"], name="totals_by_topic")]

    def __str__(self) -> str:
        return f"{self.day} {self.topic} {self.key}"


class CountingProgress(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    # Goes up with each write. Whoever read under an earlier turn has been overtaken, and writes nothing.
    turn = models.BigIntegerField(default=0)
    last_review_id = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"Turn {self.turn}"


class Watch(models.Model):
    class Decision(models.TextChoices):
        TOO_LITTLE_DATA = "too-little-data", "Too little data"
        WATCHING = "watching", "Clear so far"
        PASSED = "passed", "Passed"
        ROLL_BACK = "roll-back", "Roll back"

    project = models.ForeignKey(Project, models.CASCADE, related_name="watches")
    version = models.CharField(max_length=255)
    baseline = models.CharField(max_length=255)
    share = models.FloatField(null=True, blank=True, help_text="Percent of the traffic that the version gets.")
    families = models.JSONField(default=list, blank=True)
    starts_at = models.DateTimeField()
    hours = models.FloatField(help_text="The watch time.")
    threshold = models.FloatField(default=5, help_text="Percentage points by which the failure rate may rise.")
    rollback_target = label()
    rehearsed_on = models.DateField(null=True, blank=True, help_text="When the rollback was last rehearsed.")
    closed_at = models.DateTimeField(null=True)

    decision = models.CharField(max_length=20, choices=Decision, default=Decision.TOO_LITTLE_DATA)
    # A `canary.evaluating.Evaluation`.
    evaluation = models.JSONField(default=dict)
    evaluated_at = models.DateTimeField(null=True)
    next_evaluation_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "version"], condition=models.Q(closed_at=None), name="one_open_watch_per_version"
            )
        ]

    def __str__(self) -> str:
        return f"{self.version} against {self.baseline}"

    def get_absolute_url(self) -> str:
        return reverse("watch", args=[self.project.slug, self.pk])

    @property
    def ends_at(self) -> datetime:
        return self.starts_at + timedelta(hours=self.hours)


class DecisionChange(models.Model):
    """A watch's history, and what its webhook has still to be told."""

    class Delivery(models.TextChoices):
        NONE = "none", "No webhook"
        PENDING = "pending"
        SENT = "sent"
        FAILED = "failed", "Given up"
        OVERTAKEN = "overtaken", "Overtaken by a later decision"

    watch = models.ForeignKey(Watch, models.CASCADE, related_name="changes")
    at = models.DateTimeField()
    previous = models.CharField(max_length=20, choices=Watch.Decision)
    decision = models.CharField(max_length=20, choices=Watch.Decision)
    body = models.TextField()
    delivery = models.CharField(max_length=10, choices=Delivery)
    attempts = models.PositiveSmallIntegerField(default=0)
    next_attempt_at = models.DateTimeField()
    last_answer = label()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.previous} to {self.decision}"


class Webhook(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    url = models.CharField(max_length=2000)
    secret = models.CharField(max_length=100)

    def __str__(self) -> str:
        return f"Webhook of {self.project}"
