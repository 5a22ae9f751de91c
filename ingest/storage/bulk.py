"""Writing many rows at once. Django's bulk methods spend longer building the SQL than the database running it."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from django.db import connections, models

# Both databases take this many parameters in one statement.
MAX_PARAMETERS = 32_000
# Values of these fields go to either database as they are.
PLAIN_FIELDS = (
    models.CharField,
    models.TextField,
    models.IntegerField,
    models.FloatField,
    models.BooleanField,
    models.ForeignKey,
    models.BinaryField,
)


def insert_rows(rows: Sequence[models.Model]) -> None:
    """Sets each row's id. Related rows must be given by id, or be saved before they are assigned."""
    if not rows:
        return
    meta = rows[0]._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns, slots = ", ".join(map(_column, fields)), f"({', '.join(['%s'] * len(fields))})"
    head, tail = f'INSERT INTO "{meta.db_table}" ({columns}) VALUES', f"RETURNING {_column(meta.pk)}"
    at_once = MAX_PARAMETERS // len(fields)
    with connections["default"].cursor() as cursor:
        for first in range(0, len(rows), at_once):
            some = rows[first : first + at_once]
            cursor.execute(
                f"{head} {', '.join([slots] * len(some))} {tail}",
                [value for values in _values(some, fields) for value in values],
            )
            for row, (row_id,) in zip(some, cursor.fetchall(), strict=True):
                row.pk, row._state.adding, row._state.db = row_id, False, "default"


def update_rows(rows: Sequence[models.Model], names: Sequence[str]) -> None:
    if not rows:
        return
    meta = rows[0]._meta
    fields = [field for field in meta.concrete_fields if field.name in names]
    assignments = ", ".join(f"{_column(field)} = %s" for field in fields)
    with connections["default"].cursor() as cursor:
        statement = f'UPDATE "{meta.db_table}" SET {assignments} WHERE {_column(meta.pk)} = %s'
        table = _values(rows, [*fields, meta.pk])
        if len(table) == 1:
            # psycopg opens a pipeline for `executemany`, which costs more than one statement does.
            cursor.execute(statement, table[0])
        else:
            cursor.executemany(statement, table)


def _column(field: "models.Field[Any, Any]") -> str:
    return f'"{field.column}"'


def _values(rows: Sequence[models.Model], fields: "Sequence[models.Field[Any, Any]]") -> list[list[Any]]:
    connection, read = connections["default"], attrgetter(*(field.attname for field in fields))
    table = [list(read(row)) for row in rows]
    for place, field in enumerate(fields):
        if not isinstance(field, PLAIN_FIELDS):
            for values in table:
                values[place] = field.get_db_prep_save(values[place], connection)
    return table
