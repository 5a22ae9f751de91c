import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("ingest", "0001_initial"),
        ("workspace", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="CountingProgress",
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
                ("turn", models.BigIntegerField(default=0)),
                ("last_review_id", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Webhook",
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
                ("url", models.CharField(max_length=2000)),
                ("secret", models.CharField(max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="Watch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.CharField(max_length=255)),
                ("baseline", models.CharField(max_length=255)),
                (
                    "share",
                    models.FloatField(blank=True, help_text="Percent of the traffic that the version gets.", null=True),
                ),
                ("families", models.JSONField(blank=True, default=list)),
                ("starts_at", models.DateTimeField()),
                ("hours", models.FloatField(help_text="The watch time.")),
                (
                    "threshold",
                    models.FloatField(default=5, help_text="Percentage points by which the failure rate may rise."),
                ),
                ("rollback_target", models.CharField(blank=True, default="", max_length=255)),
                (
                    "rehearsed_on",
                    models.DateField(blank=True, help_text="When the rollback was last rehearsed.", null=True),
                ),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "decision",
                    models.CharField(
                        choices=[
                            ("too-little-data", "Too little data"),
                            ("watching", "Clear so far"),
                            ("passed", "Passed"),
                            ("roll-back", "Roll back"),
                        ],
                        default="too-little-data",
                        max_length=20,
                    ),
                ),
                ("evaluation", models.JSONField(default=dict)),
                ("evaluated_at", models.DateTimeField(null=True)),
                ("next_evaluation_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="watches", to="workspace.project"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="DecisionChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                (
                    "previous",
                    models.CharField(
                        choices=[
                            ("too-little-data", "Too little data"),
                            ("watching", "Clear so far"),
                            ("passed", "Passed"),
                            ("roll-back", "Roll back"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "decision",
                    models.CharField(
                        choices=[
                            ("too-little-data", "Too little data"),
                            ("watching", "Clear so far"),
                            ("passed", "Passed"),
                            ("roll-back", "Roll back"),
                        ],
                        max_length=20,
                    ),
                ),
                ("body", models.TextField()),
                (
                    "delivery",
                    models.CharField(
                        choices=[
                            ("none", "No webhook"),
                            ("pending", "Pending"),
                            ("sent", "Sent"),
                            ("failed", "Given up"),
                            ("overtaken", "Overtaken by a later decision"),
                        ],
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("next_attempt_at", models.DateTimeField()),
                ("last_answer", models.CharField(blank=True, default="", max_length=255)),
                (
                    "watch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="changes", to="firstfault.watch"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="CountedRun",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="counted",
                        serialize=False,
                        to="ingest.storedrun",
                    ),
                ),
                ("day", models.DateField()),
                ("occurred_at", models.DateTimeField()),
                ("version", models.CharField(blank=True, default="", max_length=255)),
                ("family", models.CharField(blank=True, default="", max_length=255)),
                ("model", models.CharField(blank=True, default="", max_length=255)),
                (
                    "result",
                    models.CharField(
                        choices=[
                            ("failed", "Failed"),
                            ("succeeded", "Succeeded"),
                            ("suspect", "Unknown, flagged"),
                            ("unknown", "Unknown"),
                        ],
                        max_length=10,
                    ),
                ),
                ("outcome", models.CharField(max_length=10)),
                ("category", models.CharField(blank=True, max_length=30)),
                ("review_id", models.BigIntegerField(null=True)),
                ("is_confirmed", models.BooleanField()),
                ("is_flagged", models.BooleanField()),
                ("has_complaint", models.BooleanField()),
                ("blocker", models.CharField(blank=True, default="", max_length=255)),
                ("cost_usd", models.FloatField(null=True)),
                ("latency_ms", models.FloatField(null=True)),
                ("logged", models.TextField(blank=True)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="counted_runs",
                        to="workspace.project",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["project", "day", "run"], name="counted_by_day"),
                    models.Index(fields=["project", "version", "day", "run"], name="counted_by_version"),
                    models.Index(fields=["project", "family", "day", "run"], name="counted_by_family"),
                    models.Index(fields=["project", "result", "day", "run"], name="counted_by_result"),
                    models.Index(
                        condition=models.Q(("blocker__gt", "")),
                        fields=["project", "blocker", "day", "run"],
                        name="counted_blocked",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Total",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.BigIntegerField()),
                ("topic", models.CharField(max_length=20)),
                ("key", models.TextField()),
                ("is_month", models.BooleanField()),
                ("day", models.DateField()),
                ("runs", models.BigIntegerField()),
                ("amount", models.FloatField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="totals",
                        to="workspace.project",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["project", "topic", "is_month", "day"], name="totals_by_topic")],
                "constraints": [models.UniqueConstraint(fields=("project", "digest"), name="total_once")],
            },
        ),
        migrations.AddConstraint(
            model_name="watch",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None)),
                fields=("project", "version"),
                name="one_open_watch_per_version",
            ),
        ),
    ]
