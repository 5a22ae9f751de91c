from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("attribution", "0001_initial"),
        ("workspace", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="reason",
            name="reasons_by_name",
        ),
        migrations.AddIndex(
            model_name="reason",
            index=models.Index(fields=["name", "project", "candidate"], name="reasons_by_name"),
        ),
    ]
