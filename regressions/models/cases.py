"""The workbench's cases."""

import json

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse

from attribution.models import Attribution
from ingest.models import label
from regressions.cases import Case, load_case
from workspace.models import Project


class StoredCase(models.Model):
    class Status(models.TextChoices):
        DRAFT = "draft"
        ACTIVE = "active"
        RETIRED = "retired"

    project = models.ForeignKey(Project, models.CASCADE, related_name="cases", db_index=False)
    key = models.CharField(max_length=200)
    attribution = models.ForeignKey(Attribution, models.PROTECT, null=True, related_name="cases")
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT)
    # The case file. Text, because jsonb would reorder the keys that a model sees. Empty once its run is deleted.
    document = models.TextField(blank=True)
    # What drafting had to infer or could not find.
    notes = models.JSONField(default=list)
    updated_at = models.DateTimeField(auto_now=True)

    # Copied from the document, for lists.
    version = models.PositiveIntegerField(default=0)
    title = label()
    kind = models.CharField(max_length=10)
    family = label()
    category = models.CharField(max_length=30, blank=True)
    source_run = models.TextField(blank=True)
    split = models.CharField(max_length=10, default="train")
    critical = models.BooleanField(default=False)
    safety = models.BooleanField(default=False)
    known_failing = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_case_per_id")]

    def __str__(self) -> str:
        return self.key

    def get_absolute_url(self) -> str:
        return reverse("case", args=[self.project.slug, self.pk])

    @property
    def case(self) -> Case:
        return load_case(json.loads(self.document))


class CaseVersion(models.Model):
    case = models.ForeignKey(StoredCase, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    key = models.CharField(max_length=200)
    document = models.TextField()
    # None for an import by command.
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    is_imported = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["case", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"{self.case} v{self.number}"

    @property
    def content(self) -> Case:
        return load_case(json.loads(self.document))
