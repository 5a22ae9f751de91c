"""Writing every table, as it stood at one moment, while others go on writing."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from django.db import connection, models, transaction
from django.db.models.functions import Cast
from django.utils import timezone

from firstfault.operations import archive
from firstfault.operations.tables import Schema, Table, named, stored_fields
from ingest.storage.erasing import flush_erased_pages
from workspace.errors import RefusalError

# Restoring these would sign people in again, or lock them out.
LEFT_OUT = {"sessions.session", "workspace.signinlink", "workspace.resetlink", "workspace.attemptcount"}
ROWS_FETCHED = 200
BATCH_ROWS = 2000
BATCH_BYTES = 4 * 2**20


def back_up(file: IO[bytes]) -> Counter[str]:
    """Returns the number of rows of each model."""
    counts: Counter[str] = Counter()

    def batches(tables: dict[str, Table]) -> Iterator[archive.Rows]:
        for label in sorted(tables.keys() - LEFT_OUT):
            for rows in _batches(tables[label]):
                counts[label] += len(rows.values)
                yield rows

    with _one_moment():
        schema = Schema()
        if not schema.applied:
            raise RefusalError("there is no workspace here to back up. Check FIRSTFAULT_HOME and DATABASE_URL")
        if later := schema.from_a_later_release:
            raise RefusalError(f"the database is from a later release ({named(later)}). Back it up with that one")
        header = archive.Header(archive.FORMAT, version("firstfault"), timezone.now(), sorted(schema.applied))
        archive.write(file, header, batches(schema.tables()))
    # What was deleted meanwhile had to stay in the files for this reader.
    flush_erased_pages()
    return counts


@contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """Readable by its owner alone, and in place only once it is whole. It replaces nothing but an earlier backup."""
    if not path.parent.is_dir():
        raise RefusalError(f"there is no folder {path.parent}")
    if path.exists() and not _is_backup(path):
        raise RefusalError(f"{path} exists and is not a backup. Choose another name")
    with tempfile.TemporaryDirectory(prefix=".firstfault-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.touch(0o600)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def _is_backup(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        try:
            archive.read(file)
        except RefusalError:
            return False
    return True


@contextmanager
def _one_moment() -> Iterator[None]:
    # SQLite's usual transaction here is IMMEDIATE, which would hold up every writer.
    begin = "BEGIN DEFERRED" if connection.vendor == "sqlite" else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
    transaction.set_autocommit(False)
    try:
        with connection.cursor() as cursor:
            cursor.execute(begin)
        yield
    finally:
        transaction.rollback()
        transaction.set_autocommit(True)


def _batches(table: Table) -> Iterator[archive.Rows]:
    fields = stored_fields(table)
    # JSON travels as text, which keeps its null apart from SQL's, and its numbers as they are.
    columns = [
        Cast(name, models.TextField()) if isinstance(field, models.JSONField) else name
        for name, field in fields.items()
    ]
    batch: list[list[Any]] = []
    size = 0
    for row in table._base_manager.order_by("pk").values_list(*columns).iterator(ROWS_FETCHED):
        batch.append(list(row))
        size += sum(len(value) for value in row if isinstance(value, str | bytes))
        if len(batch) == BATCH_ROWS or size > BATCH_BYTES:
            yield archive.Rows(table._meta.label_lower, list(fields), batch)
            batch, size = [], 0
    if batch:
        yield archive.Rows(table._meta.label_lower, list(fields), batch)
