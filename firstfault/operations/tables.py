"""The database's tables as its applied migrations define them, which may be older than the code."""

from typing import Any

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader

Migration = tuple[str, str]
Table = type[models.Model]


class Schema:
    def __init__(self) -> None:
        self.loader = MigrationLoader(connection)
        self.known: set[Migration] = set(self.loader.graph.nodes)
        self.applied: set[Migration] = self.known & set(self.loader.applied_migrations)

    @property
    def pending(self) -> set[Migration]:
        return self.known - self.applied

    @property
    def from_a_later_release(self) -> set[Migration]:
        replaced = {key for squashed in self.loader.replacements.values() for key in squashed.replaces}
        ours = {key for key in self.loader.applied_migrations if key[0] in self.loader.migrated_apps}
        return ours - self.known - replaced

    def tables(self) -> dict[str, Table]:
        state = self.loader.graph.make_state(sorted(self.applied))
        found = state.apps.get_models(include_auto_created=True)
        return {table._meta.label_lower: table for table in found if table._meta.managed and not table._meta.proxy}


def stored_fields(table: Table) -> dict[str, "models.Field[Any, Any]"]:
    return {field.attname: field for field in table._meta.local_concrete_fields if not field.generated}


def named(migrations: set[Migration]) -> str:
    return ", ".join(".".join(key) for key in sorted(migrations))
