"""Loading a backup into an empty workspace, in one transaction."""

from collections import Counter, deque
from collections.abc import Iterable
from typing import IO

from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, ProgrammingError, connection, transaction
from django.db.migrations.exceptions import IrreversibleError
from django.db.migrations.executor import MigrationExecutor

from firstfault.operations import archive
from firstfault.operations.backup import LEFT_OUT
from firstfault.operations.tables import Migration, Schema, Table, named, stored_fields
from firstfault.schema import prepare_database
from workspace.errors import RefusalError
from workspace.projects import DEFAULT_PROJECT, OWNER_NAME

# What a workspace holds merely from having been started.
BOOKKEEPING = LEFT_OUT | {
    "auth.permission",
    "contenttypes.contenttype",
    "attribution.nightlyrun",
    "firstfault.countingprogress",
}
FIRST_ROWS = {"workspace.project": {"slug": DEFAULT_PROJECT}, "auth.user": {"username": OWNER_NAME}}
# Each database stores these in a form of its own.
CONVERTED = {"DateTimeField", "DateField", "TimeField", "DurationField", "DecimalField", "UUIDField"}
BAD_VALUE = (DataError, IntegrityError, ProgrammingError, ValidationError, OverflowError, TypeError)


class UnfitError(RefusalError):
    """The file does not suit this release, or else is damaged."""


def restore(file: IO[bytes]) -> Counter[str]:
    """The rows go into the tables of their own release, which is then upgraded as any would be."""
    header, batches = archive.read(file)
    try:
        counts = _load(header, batches)
    except UnfitError:
        # The checksum is at the file's end. If it fails, that is the real cause.
        deque(batches, maxlen=0)
        raise
    prepare_database()
    return counts


def _load(header: archive.Header, batches: Iterable[archive.Rows]) -> Counter[str]:
    counts: Counter[str] = Counter()
    # SQLite changes tables within a transaction only if its checks were switched off before.
    with connection.constraint_checks_disabled(), transaction.atomic():
        schema = Schema()
        if later := (set(header.migrations) - schema.known) | schema.from_a_later_release:
            raise UnfitError(f"this release lacks the migrations {named(later)}. Upgrade first")
        present = schema.tables()
        _claim_empty(present)
        _delete_rows(present)
        _migrate_to(set(header.migrations), schema.applied)
        tables = Schema().tables()
        _delete_rows(tables)
        for rows in batches:
            _insert(tables, rows)
            counts[rows.model] += len(rows.values)
        _settle(tables)
    return counts


def _claim_empty(tables: dict[str, Table]) -> None:
    _refuse_data(tables)
    if tables and connection.vendor == "postgresql":
        # Only now, so that a mistaken restore never holds up a workspace that is in use.
        _execute(f"LOCK TABLE {', '.join(map(_name, tables.values()))}")
        _refuse_data(tables)


def _refuse_data(tables: dict[str, Table]) -> None:
    for label in sorted(tables.keys() - BOOKKEEPING):
        if tables[label]._base_manager.exclude(**FIRST_ROWS.get(label, {})).exists():
            raise RefusalError(
                f"this workspace already holds data ({label}), and nothing was changed. "
                "Restore into a new FIRSTFAULT_HOME or an empty database"
            )


def _delete_rows(tables: dict[str, Table]) -> None:
    _execute(*(f"DELETE FROM {_name(table)}" for table in tables.values()))
    # PostgreSQL alters no table that has checks outstanding.
    connection.check_constraints()


def _migrate_to(wanted: set[Migration], applied: set[Migration]) -> None:
    for keys, backwards in ((applied - wanted, True), (wanted - applied, False)):
        executor = MigrationExecutor(connection)
        everything = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
        plan = [(step, backwards) for step, _ in everything if (step.app_label, step.name) in keys]
        try:
            executor.migrate(None, plan[::-1] if backwards else plan)
        except IrreversibleError as error:
            raise RefusalError("the backup is older than this database. Restore into one never started") from error


def _insert(tables: dict[str, Table], rows: archive.Rows) -> None:
    """Past the ORM, which would stamp `auto_now` fields anew."""
    known = stored_fields(tables[rows.model]) if rows.model in tables else {}
    if known.keys() != set(rows.columns) or any(len(row) != len(known) for row in rows.values):
        raise UnfitError(f"the backup's {rows.model} does not match the migrations that it names")
    fields = [known[name] for name in rows.columns]
    columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
    target = f"{_name(tables[rows.model])} ({columns})"
    try:
        for place, field in enumerate(fields):
            if getattr(field, "target_field", field).get_internal_type() in CONVERTED:
                for row in rows.values:
                    row[place] = field.get_db_prep_save(field.to_python(row[place]), connection)
        with connection.cursor() as cursor, connection.wrap_database_errors:
            if connection.vendor == "postgresql":
                with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in rows.values:
                        copy.write_row(row)
            else:
                cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})", rows.values)
    except BAD_VALUE as error:
        raise UnfitError(f"the database refuses a row of {rows.model}: {str(error).splitlines()[0]}") from error


def _settle(tables: dict[str, Table]) -> None:
    try:
        connection.check_constraints()
    except IntegrityError as error:
        raise RefusalError(f"the backup's rows do not fit together: {str(error).splitlines()[0]}") from error
    _execute(*connection.ops.sequence_reset_sql(no_style(), list(tables.values())))
    if connection.vendor == "postgresql":
        # Until autovacuum came by, queries would be planned for empty tables.
        _execute(f"ANALYZE {', '.join(map(_name, tables.values()))}")


def _name(table: Table) -> str:
    return connection.ops.quote_name(table._meta.db_table)


def _execute(*statements: str) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
