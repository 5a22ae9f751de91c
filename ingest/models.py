"""Diagnostic rows hold ids, states, codes and short summaries. Full text lives in snapshots and span packs."""

from collections.abc import Iterable
from datetime import timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone

from workspace.models import Project

LABEL_LENGTH = 255
# Room for a label in Chinese, and for three labels in the 2,704 bytes of a PostgreSQL index entry.
LABEL_BYTES = 3 * LABEL_LENGTH
# They ride along in the index by time, so that the run list's filters need not read each row.
INDEXED_FACTS = ("version", "family", "model", "outcome")
# Not so a live trace that has just arrived.
DESCRIBED = models.Q(version__gt="") | models.Q(family__gt="") | models.Q(model__gt="") | ~models.Q(outcome="unknown")
# An unfinished import that has been silent for this long is taken to have died.
SILENCE = timedelta(minutes=5)


def label() -> "models.CharField[str, str]":
    """Empty where unknown."""
    return models.CharField(max_length=LABEL_LENGTH, blank=True, default="")


class StoredRun(models.Model):
    class Content(models.TextChoices):
        NONE = "none", "Only events have arrived"
        SNAPSHOT = "snapshot"
        SPANS = "spans"
        WITHHELD = "withheld", "Not kept, since the project is metadata-only"
        EXPIRED = "expired", "Removed by retention"
        DELETED = "deleted", "Deleted on request"

    ERASED = (Content.EXPIRED, Content.DELETED)
    # No list shows these.
    HEAVY_FIELDS = ("fingerprint", "span_index", "arrival_screening")

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs", db_index=False)
    # The id that users know the run by.
    key = models.CharField(max_length=LABEL_LENGTH + 10)
    # The run whose id this different run came with.
    namesake = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+", db_index=False)
    content = models.CharField(max_length=10, choices=Content, default=Content.NONE)
    fingerprint = models.BinaryField(default=b"")
    # Of a live trace: the spans and texts that its packs hold, so that neither is stored twice.
    span_index = models.BinaryField(default=b"")
    format = label()
    task_id = label()
    family = label()
    version = label()
    model = label()
    session = label()
    environment = label()
    goal = label()
    outcome = models.CharField(max_length=10, default="unknown")
    received_at = models.DateTimeField(default=timezone.now)
    # When it started, or else when it arrived.
    occurred_at = models.DateTimeField(default=timezone.now)
    step_count = models.PositiveIntegerField(default=0)
    call_count = models.PositiveIntegerField(default=0)
    latency_ms = models.FloatField(null=True)
    cost_usd = models.FloatField(null=True)
    # The stage at which it stopped, as screening diagnosed it. Empty when nothing blocked it.
    terminal_blocker = label()

    # Goes up with each change, so that a screening of an earlier state is not saved over a later one.
    revision = models.PositiveIntegerField(default=1)
    # The run is due while this is below its project's `rules_epoch`. A change sets it to 0.
    screened_epoch = models.PositiveIntegerField(default=0)
    claimed_until = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    # In a metadata-only project, what the rules saw before the content was dropped.
    arrival_screening = models.BinaryField(null=True)
    # Whether the overview's totals have taken in its latest screening and review.
    is_counted = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_run_per_id")]
        indexes = [
            models.Index(fields=["project", "screened_epoch", "id"], name="runs_due"),
            models.Index(fields=["project", "occurred_at", "id", *INDEXED_FACTS], name="runs_by_time"),
            # For rare values. Its entries repeat, so PostgreSQL keeps it tiny.
            models.Index(fields=INDEXED_FACTS, condition=DESCRIBED, name="runs_by_facts"),
            # As tiny. It gives a project's counts, and the runs that are not yet in PostgreSQL's `runs_by_words`.
            models.Index(fields=["project", "is_counted", "step_count", "call_count", "outcome"], name="runs_by_size"),
            models.Index(fields=["project", "task_id"], condition=models.Q(task_id__gt=""), name="runs_by_task"),
            models.Index(fields=["namesake"], condition=models.Q(namesake__isnull=False), name="runs_by_namesake"),
            models.Index(
                fields=["project", "screened_epoch", "id"],
                condition=models.Q(is_counted=False, screened_epoch__gt=0, claimed_until=None),
                name="runs_to_count",
            ),
        ]

    def __str__(self) -> str:
        return self.key

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.project.slug, self.pk])

    @property
    def is_erased(self) -> bool:
        return self.content in self.ERASED


class SharedContent(models.Model):
    """System prompts and tool definitions, stored once for all the runs that repeat them."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=32)
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="shared_content_once")]

    def __str__(self) -> str:
        return self.digest

    @classmethod
    def delete_unused(cls, ids: Iterable[int | None]) -> None:
        # A join would read every run that shares one. This stops at the first.
        users = (table.objects.filter(shared=models.OuterRef("pk")) for table in (Snapshot, SpanPack))
        cls.objects.filter(*(~models.Exists(rows) for rows in users), pk__in=ids).delete()


class RunContent(models.Model):
    run = models.ForeignKey(StoredRun, models.CASCADE, related_name="%(class)ss")
    digest = models.CharField(max_length=32)
    shared = models.ForeignKey(SharedContent, models.PROTECT, null=True, related_name="%(class)ss")
    data = models.BinaryField()

    class Meta:
        abstract = True


class Snapshot(RunContent):
    """One state of a run. The newest is current; an older one stays only while it is pinned as evidence."""

    pinned = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.digest


class SpanPack(RunContent):
    """Spans of a live trace. More may always come, so the run is assembled from its packs when it is read."""

    def __str__(self) -> str:
        return self.digest


class WaitingTrace(models.Model):
    """Live spans that become a run only if an agent's spans follow."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="waiting_traces", db_index=False)
    key = models.CharField(max_length=LABEL_LENGTH)
    until = models.DateTimeField()
    # An `ingest.storage.waiting.Waiting`.
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="trace_waits_once")]
        indexes = [models.Index(fields=["project", "until"], name="waiting_until")]

    def __str__(self) -> str:
        return self.key


class LogLine(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    run = models.ForeignKey(StoredRun, models.CASCADE, related_name="%(class)ss", db_index=False)
    digest = models.CharField(max_length=32)
    request_id = label()
    model = label()
    version = label()
    at = models.DateTimeField()

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["run", "digest"], name="%(class)s_once")]
        indexes = [models.Index(fields=["project", "at"], name="%(class)s_by_time")]


class Problem(LogLine):
    kind = label()
    code = label()
    step = models.BigIntegerField(null=True)
    operation = label()
    detail = label()

    def __str__(self) -> str:
        return f"{self.kind} {self.code}"


class Completion(LogLine):
    steps = models.BigIntegerField(null=True)
    error_code = label()
    stop_reason = label()

    def __str__(self) -> str:
        return self.request_id


class StoredSignal(models.Model):
    """Tied to its run by id rather than by key, since it may arrive first."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="signals", db_index=False)
    run_key = models.CharField(max_length=LABEL_LENGTH)
    digest = models.CharField(max_length=32)
    kind = models.CharField(max_length=20)
    text = models.TextField(blank=True)
    outcome = models.CharField(max_length=10, blank=True)
    step = models.BigIntegerField(null=True)
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "run_key", "digest"], name="signal_once")]

    def __str__(self) -> str:
        return f"{self.kind} on {self.run_key}"


class Import(models.Model):
    """One command, upload or request, or an hour of live spans. Its counts add up to the records that were sent."""

    class Channel(models.TextChoices):
        COMMAND = "command"
        UPLOAD = "upload"
        API = "api", "API"
        OTLP = "otlp", "OTLP"

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    channel = models.CharField(max_length=10, choices=Channel)
    name = label()
    started_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    finished = models.BooleanField(default=False)
    stored = models.PositiveBigIntegerField(default=0)
    updated = models.PositiveBigIntegerField(default=0)
    duplicate = models.PositiveBigIntegerField(default=0)
    skipped = models.PositiveBigIntegerField(default=0)
    rejected = models.PositiveBigIntegerField(default=0)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def total(self) -> int:
        return self.stored + self.updated + self.duplicate + self.skipped + self.rejected

    @property
    def is_running(self) -> bool:
        return not self.finished and timezone.now() - self.updated_at < SILENCE


class ImportNote(models.Model):
    """Why a record was rejected, skipped or renamed. It never holds the record."""

    class Kind(models.TextChoices):
        REJECTED = "rejected"
        SKIPPED = "skipped"
        RENAMED = "renamed"

    batch = models.ForeignKey(Import, models.CASCADE, related_name="notes")
    kind = models.CharField(max_length=10, choices=Kind)
    file = models.TextField()
    line = models.PositiveBigIntegerField(null=True)
    cause = models.TextField()
    # Skips with one cause, and rejections past the first thousand, share a note.
    count = models.PositiveBigIntegerField(default=1)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file
