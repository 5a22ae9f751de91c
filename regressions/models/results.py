"""The results that CI sends, and the gate's decisions on them."""

import msgspec
from django.db import models
from django.urls import reverse

from ingest.models import label
from regressions.gate import Decision
from regressions.runner.results import CaseResult
from workspace.models import Project


class ResultSet(models.Model):
    """One results file."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="result_sets")
    agent_version = label()
    suite_version = label()
    # A job sends the same file after the run and again with the gate.
    digest = models.CharField(max_length=32, db_index=True)
    sender = models.CharField(max_length=150)
    created_at = models.DateTimeField(auto_now_add=True)
    passed = models.PositiveIntegerField()
    failed = models.PositiveIntegerField()
    known_failing = models.PositiveIntegerField()
    errors = models.PositiveIntegerField()
    # By family: how many cases passed, and how many had a verdict.
    families = models.JSONField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.agent_version or 'No version'} (#{self.pk})"

    def get_absolute_url(self) -> str:
        return reverse("result-set", args=[self.project.slug, self.pk])

    @property
    def results(self) -> list[CaseResult]:
        return [row.result for row in self.rows.order_by("pk")]


class StoredResult(models.Model):
    """Tied to its case by id, since a suite may hold cases that the workbench does not."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="results", db_index=False)
    result_set = models.ForeignKey(ResultSet, models.CASCADE, related_name="rows")
    key = models.CharField(max_length=200)
    verdict = models.CharField(max_length=5)
    # It quotes the agent, so it goes when the case's run is deleted.
    reason = models.TextField(blank=True)
    case_digest = label()
    # The line's marks and figures.
    facts = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["project", "key", "verdict"], name="results_by_case")]

    def __str__(self) -> str:
        return f"{self.key}: {self.verdict}"

    @property
    def result(self) -> CaseResult:
        line = {"id": self.key, "verdict": self.verdict, "reason": self.reason or None}
        return msgspec.convert(self.facts | line, CaseResult)


class GateDecision(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="gate_decisions")
    results = models.ForeignKey(ResultSet, models.CASCADE, related_name="decisions")
    baseline = models.ForeignKey(ResultSet, models.CASCADE, related_name="+")
    tier = models.PositiveSmallIntegerField()
    verdict = models.CharField(max_length=5)
    # A `regressions.gate.Decision`, as it was reached at the time.
    document = models.JSONField()
    sender = models.CharField(max_length=150)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.results}: {self.verdict}"

    def get_absolute_url(self) -> str:
        return reverse("gate-decision", args=[self.project.slug, self.pk])

    @property
    def decision(self) -> Decision:
        return msgspec.convert(self.document, Decision)


class CheckOutcome(models.Model):
    """Copied from a decision, for counting."""

    decision = models.ForeignKey(GateDecision, models.CASCADE, related_name="outcomes")
    name = models.CharField(max_length=15)
    status = models.CharField(max_length=10)

    def __str__(self) -> str:
        return f"{self.name}: {self.status}"
