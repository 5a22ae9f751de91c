"""Writing many rows at once."""

from collections.abc import Sequence

from django.db import connections, models


def insert_rows(rows: Sequence[models.Model]) -> None:
    if rows:
        type(rows[0])._default_manager.bulk_create(rows)


def update_rows(rows: Sequence[models.Model], names: Sequence[str]) -> None:
    """`bulk_update` builds a CASE for every field of every row, which costs more than the writing."""
    if not rows:
        return
    meta, connection = rows[0]._meta, connections["default"]
    fields = [field for field in meta.concrete_fields if field.name in names]
    quote = connection.ops.quote_name
    assignments = ", ".join(f"{quote(str(field.column))} = %s" for field in fields)
    values = [
        [*(field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields), row.pk] for row in rows
    ]
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {quote(meta.db_table)} SET {assignments} WHERE {quote(str(meta.pk.column))} = %s", values
        )
