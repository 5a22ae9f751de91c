"""The databases to measure on. Each is made once and kept; every measurement works on a copy."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.processes import Installation, Postgres, free_port, program
from tests.support import EXAMPLES, ROOT

# Runs, and the share of them that have content.
SIZES = {"small": (5000, 0.5), "SQLite": (100_000, 0.5), "PostgreSQL": (1_000_000, 0.1)}


class KeptPostgres(Postgres):
    """A server with the default settings, whose files outlast it."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self.port = folder, free_port()
        self.user = "nobody" if os.geteuid() == 0 else None
        self.bin = Path(program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin")))).resolve().parent

    def __enter__(self) -> "KeptPostgres":
        if not (self.folder / "data").exists():
            if self.user:
                shutil.chown(self.folder, self.user)
            self._call("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C.UTF-8")
        self.start()
        self.callback(self._call, "pg_ctl", "stop", "--wait", "--timeout=600")
        return self

    def url_of(self, name: str) -> str:
        return f"postgres://postgres@127.0.0.1:{self.port}/{name}"

    def create(self, name: str, template: str = "template0") -> None:
        with psycopg.connect(self.url_of("postgres"), autocommit=True) as connection:
            connection.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")


@contextmanager
def scratch(**variables: str) -> Iterator[Installation]:
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder), **variables) as installed:
        yield installed


@contextmanager
def filled(root: Path, database: str) -> Iterator[Installation]:
    folder = root.resolve() / database.lower()
    folder.mkdir(parents=True, exist_ok=True)
    if database != "PostgreSQL":
        kept = Installation(folder)
        _prepare(kept, database)
        with scratch() as copy:
            shutil.copytree(kept.home, copy.home)
            yield copy
        return
    with KeptPostgres(folder) as server:
        if not (folder / "made").exists():
            server.create("kept")
        _prepare(Installation(folder, DATABASE_URL=server.url_of("kept")), database)
        server.create("copy", template="kept")
        with scratch(DATABASE_URL=server.url_of("copy")) as copy:
            yield copy


@contextmanager
def emptied(installed: Installation) -> Iterator[Installation]:
    """Another installation, with a new database on the same server."""
    variables = {}
    if url := installed.env.get("DATABASE_URL"):
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("DROP DATABASE IF EXISTS empty")
            connection.execute("CREATE DATABASE empty")
        variables["DATABASE_URL"] = f"{url.rpartition('/')[0]}/empty"
    with scratch(**variables) as empty:
        yield empty


def _prepare(kept: Installation, database: str) -> None:
    if not (made := kept.folder / "made").exists():
        shutil.rmtree(kept.home, ignore_errors=True)
        code = f"from benchmarks.scale_data import fill; fill(*{SIZES[database]})"
        command = [sys.executable, "manage.py", "shell", "--no-imports", "--command", code]
        subprocess.run(command, env=kept.env, cwd=ROOT, check=True)
        kept.run("import-cases", EXAMPLES / "suite")
        made.touch()
    # Applies any migration that is newer than the data.
    kept.run("status")
