"""Look-ups that every batch of live spans makes. The ORM spends ten times as long building them as they take to run."""

from collections.abc import Collection
from typing import Any, TypeVar

from django.db.models import Model

M = TypeVar("M", bound=Model)


def rows_where(model: type[M], **columns: Collection[Any]) -> list[M]:
    """The rows in which each column has one of its values."""
    if not all(columns.values()):
        return []
    tests = " AND ".join(f'"{name}" IN ({", ".join(["%s"] * len(values))})' for name, values in columns.items())
    parameters = [value for values in columns.values() for value in values]
    return list(model._default_manager.raw(f'SELECT * FROM "{model._meta.db_table}" WHERE {tests}', parameters))
