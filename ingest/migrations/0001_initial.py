import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workspace", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "channel",
                    models.CharField(
                        choices=[("command", "Command"), ("upload", "Upload"), ("api", "API"), ("otlp", "OTLP")],
                        max_length=10,
                    ),
                ),
                ("name", models.CharField(blank=True, default="", max_length=255)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished", models.BooleanField(default=False)),
                ("stored", models.PositiveBigIntegerField(default=0)),
                ("updated", models.PositiveBigIntegerField(default=0)),
                ("duplicate", models.PositiveBigIntegerField(default=0)),
                ("skipped", models.PositiveBigIntegerField(default=0)),
                ("rejected", models.PositiveBigIntegerField(default=0)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="imports", to="workspace.project"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="ImportNote",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("rejected", "Rejected"), ("skipped", "Skipped"), ("renamed", "Renamed")],
                        max_length=10,
                    ),
                ),
                ("file", models.TextField()),
                ("line", models.PositiveBigIntegerField(null=True)),
                ("cause", models.TextField()),
                ("count", models.PositiveBigIntegerField(default=1)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notes", to="ingest.import"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="SharedContent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=32)),
                ("data", models.BinaryField()),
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
        ),
        migrations.CreateModel(
            name="StoredRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=265)),
                (
                    "content",
                    models.CharField(
                        choices=[
                            ("none", "Only events have arrived"),
                            ("snapshot", "Snapshot"),
                            ("spans", "Spans"),
                            ("withheld", "Not kept, since the project is metadata-only"),
                            ("expired", "Removed by retention"),
                            ("deleted", "Deleted on request"),
                        ],
                        default="none",
                        max_length=10,
                    ),
                ),
                ("fingerprint", models.BinaryField(default=b"")),
                ("span_index", models.BinaryField(default=b"")),
                ("format", models.CharField(blank=True, default="", max_length=255)),
                ("task_id", models.CharField(blank=True, default="", max_length=255)),
                ("family", models.CharField(blank=True, default="", max_length=255)),
                ("version", models.CharField(blank=True, default="", max_length=255)),
                ("model", models.CharField(blank=True, default="", max_length=255)),
                ("session", models.CharField(blank=True, default="", max_length=255)),
                ("environment", models.CharField(blank=True, default="", max_length=255)),
                ("goal", models.CharField(blank=True, default="", max_length=255)),
                ("outcome", models.CharField(default="unknown", max_length=10)),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("occurred_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("step_count", models.PositiveIntegerField(default=0)),
                ("call_count", models.PositiveIntegerField(default=0)),
                ("latency_ms", models.FloatField(null=True)),
                ("cost_usd", models.FloatField(null=True)),
                ("terminal_blocker", models.CharField(blank=True, default="", max_length=255)),
                ("revision", models.PositiveIntegerField(default=1)),
                ("screened_epoch", models.PositiveIntegerField(default=0)),
                ("claimed_until", models.DateTimeField(null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("arrival_screening", models.BinaryField(null=True)),
                ("is_counted", models.BooleanField(default=False)),
                (
                    "namesake",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="ingest.storedrun",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="workspace.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SpanPack",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=32)),
                ("data", models.BinaryField()),
                (
                    "shared",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)ss",
                        to="ingest.sharedcontent",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="%(class)ss", to="ingest.storedrun"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=32)),
                ("data", models.BinaryField()),
                ("pinned", models.BooleanField(default=False)),
                (
                    "shared",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)ss",
                        to="ingest.sharedcontent",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="%(class)ss", to="ingest.storedrun"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Problem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=32)),
                ("request_id", models.CharField(blank=True, default="", max_length=255)),
                ("model", models.CharField(blank=True, default="", max_length=255)),
                ("version", models.CharField(blank=True, default="", max_length=255)),
                ("at", models.DateTimeField()),
                ("kind", models.CharField(blank=True, default="", max_length=255)),
                ("code", models.CharField(blank=True, default="", max_length=255)),
                ("step", models.BigIntegerField(null=True)),
                ("operation", models.CharField(blank=True, default="", max_length=255)),
                ("detail", models.CharField(blank=True, default="", max_length=255)),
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
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="ingest.storedrun",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Completion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=32)),
                ("request_id", models.CharField(blank=True, default="", max_length=255)),
                ("model", models.CharField(blank=True, default="", max_length=255)),
                ("version", models.CharField(blank=True, default="", max_length=255)),
                ("at", models.DateTimeField()),
                ("steps", models.BigIntegerField(null=True)),
                ("error_code", models.CharField(blank=True, default="", max_length=255)),
                ("stop_reason", models.CharField(blank=True, default="", max_length=255)),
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
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="ingest.storedrun",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="StoredSignal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("run_key", models.CharField(max_length=255)),
                ("digest", models.CharField(max_length=32)),
                ("kind", models.CharField(max_length=20)),
                ("text", models.TextField(blank=True)),
                ("outcome", models.CharField(blank=True, max_length=10)),
                ("step", models.BigIntegerField(null=True)),
                ("at", models.DateTimeField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="signals",
                        to="workspace.project",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="sharedcontent",
            constraint=models.UniqueConstraint(fields=("project", "digest"), name="shared_content_once"),
        ),
        migrations.AddIndex(
            model_name="storedrun",
            index=models.Index(fields=["project", "screened_epoch", "id"], name="runs_due"),
        ),
        migrations.AddIndex(
            model_name="storedrun",
            index=models.Index(
                fields=[
                    "project",
                    "occurred_at",
                    "id",
                    "version",
                    "family",
                    "model",
                    "outcome",
                    "step_count",
                    "call_count",
                ],
                name="runs_by_time",
            ),
        ),
        migrations.AddIndex(
            model_name="storedrun",
            index=models.Index(
                condition=models.Q(
                    ("version__gt", ""),
                    ("family__gt", ""),
                    ("model__gt", ""),
                    models.Q(("outcome", "unknown"), _negated=True),
                    _connector="OR",
                ),
                fields=["version", "family", "model", "outcome"],
                name="runs_by_facts",
            ),
        ),
        migrations.AddIndex(
            model_name="storedrun",
            index=models.Index(
                condition=models.Q(("task_id__gt", "")), fields=["project", "task_id"], name="runs_by_task"
            ),
        ),
        migrations.AddIndex(
            model_name="storedrun",
            index=models.Index(
                condition=models.Q(("namesake__isnull", False)), fields=["namesake"], name="runs_by_namesake"
            ),
        ),
        migrations.AddIndex(
            model_name="storedrun",
            index=models.Index(
                condition=models.Q(("claimed_until", None), ("is_counted", False), ("screened_epoch__gt", 0)),
                fields=["project", "screened_epoch", "id"],
                name="runs_to_count",
            ),
        ),
        migrations.AddConstraint(
            model_name="storedrun",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_run_per_id"),
        ),
        migrations.AddIndex(
            model_name="problem",
            index=models.Index(fields=["project", "at"], name="problem_by_time"),
        ),
        migrations.AddConstraint(
            model_name="problem",
            constraint=models.UniqueConstraint(fields=("run", "digest"), name="problem_once"),
        ),
        migrations.AddIndex(
            model_name="completion",
            index=models.Index(fields=["project", "at"], name="completion_by_time"),
        ),
        migrations.AddConstraint(
            model_name="completion",
            constraint=models.UniqueConstraint(fields=("run", "digest"), name="completion_once"),
        ),
        migrations.AddConstraint(
            model_name="storedsignal",
            constraint=models.UniqueConstraint(fields=("project", "run_key", "digest"), name="signal_once"),
        ),
    ]
