import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0003_runs_by_words"),
        ("workspace", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="WaitingTrace",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=255)),
                ("until", models.DateTimeField()),
                ("data", models.BinaryField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="waiting_traces",
                        to="workspace.project",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["project", "until"], name="waiting_until")],
                "constraints": [models.UniqueConstraint(fields=("project", "key"), name="trace_waits_once")],
            },
        ),
    ]
