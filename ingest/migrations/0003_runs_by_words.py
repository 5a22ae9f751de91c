"""A trigram index for the run search, on PostgreSQL. SQLite has none, and is fast enough without at its sizes."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def add(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
        # A row is rewritten several times before it is counted. Left out until then, it costs ingest nothing.
        editor.execute(
            "CREATE INDEX runs_by_words ON ingest_storedrun"
            " USING gin (key gin_trgm_ops, goal gin_trgm_ops) WHERE is_counted"
        )


def remove(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    editor.execute("DROP INDEX IF EXISTS runs_by_words")


class Migration(migrations.Migration):
    dependencies = [("ingest", "0002_indexes_for_a_million_runs")]
    operations = [migrations.RunPython(add, remove)]
