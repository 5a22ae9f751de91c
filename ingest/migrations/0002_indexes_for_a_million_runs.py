from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0001_initial"),
        ("workspace", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="storedrun",
            name="runs_by_time",
        ),
        migrations.AddIndex(
            model_name="storedrun",
            index=models.Index(
                fields=["project", "occurred_at", "id", "version", "family", "model", "outcome"], name="runs_by_time"
            ),
        ),
        migrations.AddIndex(
            model_name="storedrun",
            index=models.Index(
                fields=["project", "is_counted", "step_count", "call_count", "outcome"], name="runs_by_size"
            ),
        ),
    ]
