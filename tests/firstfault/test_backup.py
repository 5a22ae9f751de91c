import io
import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing
from itertools import count
from threading import Event, Thread

import msgspec
import pytest

from firstfault.operations import archive
from firstfault.operations.backup import LEFT_OUT
from tests.processes import Installation, http, wait_for
from tests.support import json_lines
from tests.workbench import false_claim
from tests.workspace.furnishing import project_models
from workspace.errors import RefusalError

FURNISH = """
from django.test.utils import setup_test_environment
from firstfault.schema import prepare_database
from tests.workbench import Workbench
from tests.workspace.furnishing import furnish
setup_test_environment(), prepare_database(), furnish(Workbench("shop"))
"""
# Through the ORM, so that the backup's own code has no say in the comparison.
LIST_ROWS = f"""
from django.apps import apps
import json
for model in apps.get_models(include_auto_created=True):
    if model._meta.label_lower not in {LEFT_OUT!r}:
        rows = sorted(json.dumps(row, default=repr, sort_keys=True) for row in model._base_manager.values())
        print(*(f"{{model._meta.label_lower}} {{row}}" for row in rows), sep="\\n")
"""


def contents(installation):
    return installation.manage("shell", "-v0", "-c", LIST_ROWS).splitlines()


def read(file):
    header, batches = archive.read(io.BytesIO(file.read_bytes()))
    return header, list(batches)


def written(file, header, batches):
    with file.open("wb") as opened:
        archive.write(opened, header, batches)
    return file


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A workspace on SQLite with a row in every table, and its backup."""
    with Installation(tmp_path_factory.mktemp("original")) as installed:
        installed.rows = installed.manage("shell", "-v0", "-c", FURNISH + LIST_ROWS).splitlines()
        installed.file = installed.folder / "all.backup"
        installed.run("backup", installed.file)
        yield installed


@pytest.mark.services
def test_everything_moves_to_postgresql_and_back(original, installation, postgres):
    expected = original.rows
    assert {model._meta.label_lower for model in project_models()} - LEFT_OUT <= {
        line.split(" ")[0] for line in expected
    }
    on_postgres = Installation(installation.folder, DATABASE_URL=postgres.url)
    on_postgres.run("status")
    on_postgres.run("restore", original.file)
    assert contents(on_postgres) == expected
    with (installation.folder / "piped").open("w+b") as pipe:
        subprocess.run([on_postgres.command, "backup", "-"], env=on_postgres.env, stdout=pipe, check=True)
        pipe.seek(0)
        installation.run("restore", "-", stdin=pipe)
    assert contents(installation) == expected
    # New rows get ids of their own.
    added = on_postgres.json("ingest", "--project=shop", "-", input=json_lines(false_claim("new")).decode())
    assert added[0]["stored"] == 1


def test_the_file_is_private_and_names_its_format_and_migrations(original):
    header, batches = read(original.file)
    assert stat.S_IMODE(original.file.stat().st_mode) == 0o600
    assert header.format == "firstfault.backup/1"
    assert ("workspace", "0001_initial") in header.migrations
    assert "sessions.session" not in {rows.model for rows in batches}


def test_data_is_never_overwritten(original):
    database = original.home / "firstfault.sqlite3"
    assert "already holds data" in original.run("restore", original.file, expect=2).stderr
    assert "is not a backup" in original.run("backup", database, expect=2).stderr
    assert "3 runs" in original.run("backup", original.file).stderr


def test_a_workspace_whose_server_is_running_takes_a_restore(original, installation):
    installation.serve()
    with closing(sqlite3.connect(installation.home / "firstfault.sqlite3")) as database:
        wait_for(lambda: database.execute("SELECT * FROM firstfault_countingprogress").fetchall(), "the worker")
    assert "3 runs" in installation.run("restore", original.file).stderr


def test_a_failed_restore_leaves_nothing(original, installation):
    shutil.rmtree(installation.home)
    header, batches = read(original.file)
    later = msgspec.structs.replace(header, migrations=[*header.migrations, ("ingest", "9999_later")])
    orphans = [rows for rows in read(original.file)[1] if rows.model != "ingest.storedrun"]
    (cut := installation.folder / "cut").write_bytes(original.file.read_bytes()[:-40])
    project = next(rows for rows in batches if rows.model == "workspace.project")
    project.values[0][project.columns.index("created_at")] = "never"
    odd = written(installation.folder / "odd", header, [project])
    (odd_and_cut := installation.folder / "odd-and-cut").write_bytes(odd.read_bytes()[:-10])
    for file, cause in [
        (odd, "refuses a row of workspace.project"),
        (odd_and_cut, "cut short or damaged"),
        (cut, "cut short"),
        (written(installation.folder / "later", later, batches), "ingest.9999_later. Upgrade first"),
        (written(installation.folder / "orphans", header, orphans), "do not fit together"),
    ]:
        assert cause in installation.run("restore", file, expect=2).stderr
    with closing(sqlite3.connect(installation.home / "firstfault.sqlite3")) as database:
        assert database.execute("SELECT name FROM sqlite_master").fetchall() == []


def test_a_cut_or_a_flipped_bit_never_gives_other_rows(original):
    whole, expected = original.file.read_bytes(), read(original.file)
    for place in [*range(0, len(whole), 97), *range(len(whole) - 50, len(whole))]:
        flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        for damaged in (whole[:place], flipped):
            try:
                header, batches = archive.read(io.BytesIO(damaged))
                found = header, list(batches)
            except RefusalError:
                continue
            assert found == expected


def test_a_backup_of_an_earlier_schema_is_upgraded(original, installation, tmp_path):
    earlier = Installation(tmp_path, FIRSTFAULT_HOME=str(shutil.copytree(original.home, tmp_path / "earlier")))
    earlier.manage("migrate", "sessions", "zero", "--skip-checks")
    earlier.run("backup", "earlier.backup")
    assert ("sessions", "0001_initial") not in read(tmp_path / "earlier.backup")[0].migrations
    installation.run("token", "list")
    assert "3 runs" in installation.run("restore", "earlier.backup").stderr
    with closing(sqlite3.connect(installation.home / "firstfault.sqlite3")) as database:
        assert database.execute("SELECT count(*) FROM django_session").fetchone() == (0,)


@pytest.mark.parametrize("fixture", ["installation", pytest.param("team", marks=pytest.mark.services)])
def test_a_backup_is_of_one_moment_while_the_server_writes(fixture, request):
    installed = request.getfixturevalue(fixture)
    server, token = installed.serve(), installed.token("ingest")
    statuses, is_over = [], Event()

    def send():
        for number in count():
            body = json_lines(false_claim(f"run-{number}", order=number))
            statuses.append(http(f"{server.url}/api/imports/", body, Authorization=f"Bearer {token}")[0])
            if is_over.wait(0.005):
                return

    (sender := Thread(target=send)).start()
    try:
        acknowledged = wait_for(lambda: len(statuses), "the first run")
        installed.run("backup", "live.backup")
    finally:
        is_over.set()
        sender.join()
    assert max(statuses) < 300
    batches = read(installed.folder / "live.backup")[1]

    def column(model, name):
        return [row[rows.columns.index(name)] for rows in batches if rows.model == model for row in rows.values]

    runs = column("ingest.storedrun", "id")
    assert acknowledged <= len(runs) < len(statuses)
    assert sorted(column("ingest.snapshot", "run_id")) == runs
