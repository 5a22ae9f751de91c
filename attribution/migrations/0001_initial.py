import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("ingest", "0001_initial"),
        ("workspace", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Advisor",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="workspace.project",
                    ),
                ),
                ("is_on", models.BooleanField(default=False)),
                ("day", models.DateField(default=django.utils.timezone.localdate)),
                ("tokens_spent", models.BigIntegerField(default=0)),
                ("idle_from", models.DateTimeField(default=django.utils.timezone.now)),
                ("problem", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Attribution",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_imported", models.BooleanField(default=False)),
                ("credit", models.CharField(blank=True, default="", max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("is_current", models.BooleanField(default=True)),
                ("undone_at", models.DateTimeField(null=True)),
                ("needs_second_look", models.BooleanField(default=False)),
                ("task_id", models.CharField(blank=True, default="", max_length=255)),
                ("version", models.CharField(blank=True, default="", max_length=255)),
                ("outcome", models.CharField(default="unknown", max_length=10)),
                ("suggested_step", models.PositiveIntegerField(null=True)),
                ("suggested_category", models.CharField(blank=True, max_length=30)),
                ("suggested_confidence", models.FloatField(null=True)),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("attributed", "First error confirmed"),
                            ("not-a-failure", "Not a failure"),
                            ("cannot-tell", "Cannot tell"),
                        ],
                        default="attributed",
                        max_length=15,
                    ),
                ),
                ("step", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "category",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("requirement", "Requirement"),
                            ("process", "Process"),
                            ("tool-call", "Tool call"),
                            ("verification-hack", "Verification hack"),
                            ("incomplete-change", "Incomplete change"),
                            ("misreport", "Misreport"),
                            ("nonfunctional-regression", "Non-functional regression"),
                            ("execution-anomaly", "Execution anomaly"),
                            ("premature-stop", "Premature stop"),
                        ],
                        max_length=30,
                    ),
                ),
                ("action", models.CharField(blank=True, default="", max_length=255)),
                ("evidence", models.TextField(blank=True)),
                ("evidence_step", models.PositiveIntegerField(blank=True, null=True)),
                ("confidence", models.FloatField(blank=True, null=True)),
                ("secondary_causes", models.JSONField(blank=True, default=list)),
                ("consequences", models.JSONField(blank=True, default=list)),
                ("recoverable", models.BooleanField(blank=True, null=True)),
                (
                    "layer",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("model", "Model"),
                            ("prompt", "Prompt"),
                            ("tool-description", "Tool description"),
                            ("permissions", "Permissions"),
                            ("observation-channel", "Observation channel"),
                            ("runtime", "Runtime"),
                            ("provider", "Provider"),
                        ],
                        max_length=20,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attributions",
                        to="workspace.project",
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attributions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="attributions", to="ingest.storedrun"
                    ),
                ),
                (
                    "snapshot",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="ingest.snapshot"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="KeptReading",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ingest.storedrun",
                    ),
                ),
                ("revision", models.PositiveIntegerField()),
                ("rules_epoch", models.PositiveIntegerField()),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Cluster",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("changes", models.PositiveIntegerField(default=1)),
                ("is_curated", models.BooleanField(default=False)),
                ("name", models.CharField(blank=True, default="", max_length=255)),
                (
                    "decision",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("new", "New"),
                            ("active", "Active"),
                            ("covered", "Covered by a case"),
                            ("resolved", "Resolved"),
                            ("ignored", "Ignored"),
                        ],
                        max_length=10,
                    ),
                ),
                ("decided_at", models.DateTimeField(null=True)),
                ("fixed_in", models.CharField(blank=True, default="", max_length=255)),
                ("resolved_versions", models.JSONField(default=list)),
                ("reopened_at", models.DateTimeField(null=True)),
                ("reopened_in", models.CharField(blank=True, default="", max_length=255)),
                ("title", models.CharField(blank=True, default="", max_length=255)),
                ("category", models.CharField(blank=True, max_length=30)),
                ("is_loose", models.BooleanField(default=False)),
                ("size", models.PositiveIntegerField(default=0)),
                ("duplicates", models.PositiveIntegerField(default=0)),
                ("first_seen", models.DateTimeField(null=True)),
                ("last_seen", models.DateTimeField(null=True)),
                ("representatives", models.JSONField(default=list)),
                ("daily", models.JSONField(default=dict)),
                ("breakdowns", models.JSONField(default=dict)),
                ("recent", models.PositiveIntegerField(default=0)),
                ("growth", models.FloatField(null=True)),
                (
                    "merged_into",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="attribution.cluster",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="clusters",
                        to="workspace.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="NightlyRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("requested", "Waiting to start"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("interrupted", "Interrupted"),
                        ],
                        default="requested",
                        max_length=12,
                    ),
                ),
                ("requested_by", models.CharField(blank=True, max_length=150)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("placed", models.PositiveIntegerField(default=0)),
                ("folded", models.PositiveIntegerField(default=0)),
                ("created", models.PositiveIntegerField(default=0)),
                ("reopened", models.PositiveIntegerField(default=0)),
                ("error", models.CharField(blank=True, default="", max_length=255)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="nightly_runs", to="workspace.project"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Pattern",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("symptom", models.CharField(blank=True, default="", max_length=255)),
                ("wording", models.CharField(blank=True, default="", max_length=255)),
                ("size", models.PositiveIntegerField(default=0)),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="patterns", to="attribution.cluster"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="patterns",
                        to="workspace.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Candidate",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="candidate",
                        serialize=False,
                        to="ingest.storedrun",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("second-look", "Needs a second look"),
                            ("represented", "Another run stands for it"),
                            ("reviewed", "Reviewed"),
                            ("quiet", "Too weak to queue"),
                        ],
                        max_length=12,
                    ),
                ),
                ("suspicion", models.FloatField(default=0)),
                ("is_suspect", models.BooleanField(default=False)),
                ("sources", models.PositiveSmallIntegerField(default=0)),
                ("step", models.PositiveIntegerField(null=True)),
                ("category", models.CharField(blank=True, max_length=30)),
                ("failure_type", models.CharField(blank=True, default="", max_length=255)),
                ("headline", models.CharField(blank=True, default="", max_length=255)),
                ("search_text", models.TextField(blank=True)),
                ("leased_until", models.DateTimeField(null=True)),
                ("symptom", models.CharField(blank=True, default="", max_length=255)),
                ("wording", models.CharField(blank=True, default="", max_length=255)),
                ("symptom_step", models.PositiveIntegerField(null=True)),
                ("is_explained", models.BooleanField(default=False)),
                ("likeness", models.CharField(blank=True, max_length=24)),
                ("signed_review", models.BigIntegerField(null=True)),
                ("is_set_apart", models.BooleanField(default=False)),
                (
                    "assignee",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "duplicate_of",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="duplicates",
                        to="attribution.candidate",
                    ),
                ),
                (
                    "leased_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="candidates",
                        to="workspace.project",
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="members",
                        to="attribution.cluster",
                    ),
                ),
                (
                    "pattern",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="members",
                        to="attribution.pattern",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pool",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=60)),
                ("filters", models.JSONField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pools", to="workspace.project"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Reason",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("rule", "Rules"),
                            ("problem-event", "Problem events"),
                            ("correction", "Corrections"),
                            ("thumbs-down", "Thumbs-down"),
                            ("complaint", "Complaints"),
                            ("verifier", "Failed a check"),
                        ],
                        max_length=20,
                    ),
                ),
                ("name", models.CharField(blank=True, default="", max_length=255)),
                ("version", models.PositiveIntegerField(null=True)),
                ("category", models.CharField(blank=True, max_length=30)),
                ("step", models.PositiveIntegerField(null=True)),
                ("kind", models.CharField(blank=True, default="", max_length=255)),
                ("summary", models.TextField()),
                ("evidence", models.TextField(blank=True)),
                ("weight", models.FloatField()),
                (
                    "candidate",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reasons", to="attribution.candidate"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workspace.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-weight", "id"],
            },
        ),
        migrations.CreateModel(
            name="Advice",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="advice",
                        serialize=False,
                        to="ingest.storedrun",
                    ),
                ),
                ("revision", models.PositiveIntegerField()),
                ("model", models.CharField(blank=True, default="", max_length=255)),
                ("digest", models.CharField(max_length=32)),
                ("failures", models.PositiveSmallIntegerField(default=0)),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("suggested", "Suggested a step"),
                            ("abstained", "Abstained"),
                            ("void", "Void: its quote is not in the step that it cited"),
                            ("malformed", "Gave no readable answer"),
                            ("failed", "The request failed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("step", models.PositiveIntegerField(null=True)),
                (
                    "category",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("requirement", "Requirement"),
                            ("process", "Process"),
                            ("tool-call", "Tool call"),
                            ("verification-hack", "Verification hack"),
                            ("incomplete-change", "Incomplete change"),
                            ("misreport", "Misreport"),
                            ("nonfunctional-regression", "Non-functional regression"),
                            ("execution-anomaly", "Execution anomaly"),
                            ("premature-stop", "Premature stop"),
                        ],
                        max_length=30,
                    ),
                ),
                ("evidence", models.TextField(blank=True)),
                ("confidence", models.FloatField(help_text="The model's own figure.", null=True)),
                ("reason", models.TextField(blank=True)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workspace.project",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["project", "digest"], name="advice_by_digest")],
            },
        ),
        migrations.CreateModel(
            name="Precedent",
            fields=[
                (
                    "attribution",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="precedent",
                        serialize=False,
                        to="attribution.attribution",
                    ),
                ),
                ("features", models.JSONField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workspace.project",
                    ),
                ),
                (
                    "snapshot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="ingest.snapshot"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="attribution",
            index=models.Index(fields=["project", "is_current", "verdict"], name="reviews_by_verdict"),
        ),
        migrations.AddConstraint(
            model_name="attribution",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_current", True)), fields=("run",), name="one_current_review"
            ),
        ),
        migrations.AddConstraint(
            model_name="attribution",
            constraint=models.CheckConstraint(
                condition=models.Q(("category", ""), ("step__isnull", False), _connector="OR"),
                name="category_needs_step",
            ),
        ),
        migrations.AddIndex(
            model_name="cluster",
            index=models.Index(fields=["project", "-size", "id"], name="clusters_by_size"),
        ),
        migrations.AddIndex(
            model_name="cluster",
            index=models.Index(condition=models.Q(("changes__gt", 0)), fields=["project"], name="clusters_changed"),
        ),
        migrations.AddIndex(
            model_name="pattern",
            index=models.Index(fields=["project", "symptom"], name="patterns_by_symptom"),
        ),
        migrations.AddIndex(
            model_name="candidate",
            index=models.Index(fields=["project", "state", "-suspicion", "run"], name="queue_order"),
        ),
        migrations.AddIndex(
            model_name="candidate",
            index=models.Index(fields=["project", "state", "sources"], name="pool_counts"),
        ),
        migrations.AddIndex(
            model_name="candidate",
            index=models.Index(fields=["cluster", "-suspicion", "run"], name="cluster_members"),
        ),
        migrations.AddIndex(
            model_name="candidate",
            index=models.Index(
                condition=models.Q(("pattern__isnull", True), ("symptom__gt", "")),
                fields=["project", "run"],
                name="candidates_unplaced",
            ),
        ),
        migrations.AddIndex(
            model_name="candidate",
            index=models.Index(
                condition=models.Q(("signed_review__isnull", False)), fields=["project"], name="candidates_signed"
            ),
        ),
        migrations.AddConstraint(
            model_name="pool",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_pool_per_name"),
        ),
        migrations.AddIndex(
            model_name="reason",
            index=models.Index(fields=["project", "name", "candidate"], name="reasons_by_name"),
        ),
        migrations.AddIndex(
            model_name="precedent",
            index=models.Index(fields=["project", "-attribution"], name="precedents_by_age"),
        ),
    ]
