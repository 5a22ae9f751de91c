"""Runs that have a reason to be looked at."""

from django.contrib.auth.models import User
from django.db import models

from attribution.models.clusters import Cluster, Pattern
from ingest.models import StoredRun, label
from workspace.models import Project

UNPLACED = models.Q(pattern__isnull=True, symptom__gt="")


class Candidate(models.Model):
    """One per run, however many reasons it has."""

    class State(models.TextChoices):
        QUEUED = "queued", "Queued"
        SECOND_LOOK = "second-look", "Needs a second look"
        REPRESENTED = "represented", "Another run stands for it"
        REVIEWED = "reviewed", "Reviewed"
        QUIET = "quiet", "Too weak to queue"

    run = models.OneToOneField(StoredRun, models.CASCADE, primary_key=True, related_name="candidate")
    project = models.ForeignKey(Project, models.CASCADE, related_name="candidates", db_index=False)
    state = models.CharField(max_length=12, choices=State)
    suspicion = models.FloatField(default=0)
    # Whether its reasons are strong enough for the queue.
    is_suspect = models.BooleanField(default=False)
    # A bit for each `Reason.Source`, so that pools are counted without a join.
    sources = models.PositiveSmallIntegerField(default=0)
    # The suggested first error.
    step = models.PositiveIntegerField(null=True)
    category = models.CharField(max_length=30, blank=True)
    failure_type = label()
    headline = label()
    search_text = models.TextField(blank=True)
    assignee = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    leased_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    leased_until = models.DateTimeField(null=True)

    # An `attribution.clusters.signatures.Signature`. With no symptom, the run is not one to cluster.
    symptom = label()
    wording = label()
    symptom_step = models.PositiveIntegerField(null=True)
    is_explained = models.BooleanField(default=False)
    likeness = models.CharField(max_length=24, blank=True)
    # The id of the review that the signature takes into account; 0 if the run has changed since.
    signed_review = models.BigIntegerField(null=True)
    # A run with a symptom and no pattern waits for the nightly job.
    pattern = models.ForeignKey(Pattern, models.SET_NULL, null=True, related_name="members")
    cluster = models.ForeignKey(Cluster, models.SET_NULL, null=True, related_name="members", db_index=False)
    # Split off by hand from runs whose signature is the same.
    is_set_apart = models.BooleanField(default=False)
    duplicate_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="duplicates")

    class Meta:
        indexes = [
            models.Index(fields=["project", "state", "-suspicion", "run"], name="queue_order"),
            models.Index(fields=["project", "state", "sources"], name="pool_counts"),
            models.Index(fields=["cluster", "-suspicion", "run"], name="cluster_members"),
            models.Index(fields=["project", "run"], condition=UNPLACED, name="candidates_unplaced"),
            models.Index(fields=["project"], condition=models.Q(signed_review__isnull=False), name="candidates_signed"),
        ]

    def __str__(self) -> str:
        return self.headline


class Reason(models.Model):
    """The strongest finding of one rule, or the latest signal of one kind."""

    class Source(models.TextChoices):
        # `Candidate.sources` depends on this order: add to the end.
        RULE = "rule", "Rules"
        PROBLEM_EVENT = "problem-event", "Problem events"
        CORRECTION = "correction", "Corrections"
        THUMBS_DOWN = "thumbs-down", "Thumbs-down"
        COMPLAINT = "complaint", "Complaints"
        VERIFIER = "verifier", "Failed a check"

        @property
        def bit(self) -> int:
            return 1 << type(self).values.index(self.value)

    candidate = models.ForeignKey(Candidate, models.CASCADE, related_name="reasons")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    source = models.CharField(max_length=20, choices=Source)
    # A rule's id, or else the source again.
    name = label()
    version = models.PositiveIntegerField(null=True)
    category = models.CharField(max_length=30, blank=True)
    step = models.PositiveIntegerField(null=True)
    kind = label()
    summary = models.TextField()
    evidence = models.TextField(blank=True)
    weight = models.FloatField()

    class Meta:
        ordering = ["-weight", "id"]
        indexes = [models.Index(fields=["name", "project", "candidate"], name="reasons_by_name")]

    def __str__(self) -> str:
        return self.summary


class Pool(models.Model):
    """A filter over candidates that someone saved."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="pools")
    name = models.CharField(max_length=60)
    filters = models.JSONField()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_pool_per_name")]

    def __str__(self) -> str:
        return self.name
