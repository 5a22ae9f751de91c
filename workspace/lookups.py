"""Look-ups that every batch of live spans makes. The ORM spends ten times as long building them as they take to run."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

M = TypeVar("M", bound=Model)


def rows_where(model: type[M], **columns: Collection[Any]) -> list[M]:
    """The rows in which each column has one of its values."""
    if not all(columns.values()):
        return []
    tests = " AND ".join(f'"{name}" IN ({", ".join(["%s"] * len(values))})' for name, values in columns.items())
    return select(model, f"WHERE {tests}", [value for values in columns.values() for value in values])


def select(model: type[M], clauses: str, parameters: Sequence[Any], **extra: str) -> list[M]:
    """The rows that the clauses after `FROM` give, with the `extra` expressions as attributes.

    Unlike `raw()`, it works out a model's columns and their converters only once.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    names, columns, converters = _reading(model)
    with connection.cursor() as cursor:
        listed = ", ".join([columns, *extra.values()])
        cursor.execute(f'SELECT {listed} FROM "{model._meta.db_table}" {clauses}', parameters)
        found = cursor.fetchall()
    rows = []
    for values in map(list, found):
        for place, convert, column in converters:
            values[place] = convert(values[place], column, connection)
        rows.append(row := model.from_db(DEFAULT_DB_ALIAS, names, values[: len(names)]))
        vars(row).update(zip(extra, values[len(names) :], strict=True))
    return rows


@cache
def _reading(model: type[Model]) -> tuple[list[str], str, list[tuple[int, Any, Any]]]:
    connection, table, fields = connections[DEFAULT_DB_ALIAS], model._meta.db_table, model._meta.concrete_fields
    converters = [
        (place, convert, column)
        for place, column in enumerate(field.get_col(table) for field in fields)
        for convert in (*connection.ops.get_db_converters(column), *column.get_db_converters(connection))
    ]
    return [field.attname for field in fields], ", ".join(f'"{table}"."{field.column}"' for field in fields), converters
