from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("firstfault", "0001_initial"),
        ("ingest", "0001_initial"),
        ("workspace", "0001_initial"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="countedrun",
            index=models.Index(fields=["model", "project"], name="counted_by_model"),
        ),
    ]
