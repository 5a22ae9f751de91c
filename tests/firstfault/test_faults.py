"""Real processes, killed and starved. Nothing acknowledged is lost or doubled, and the system recovers alone."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException

import psutil
import psycopg
import pytest
from redis import Redis

from tests.processes import Installation, http, install_rule, wait_for
from tests.support import json_lines
from tests.workbench import clean, false_claim

HELD_RULE = """
import os, pathlib, time
from attribution.rules.protocol import Rule

def check(activity):
    gate = pathlib.Path(__file__).with_name("hold")
    if activity.run.id == "held" and gate.exists():
        gate.with_name("holding").touch()
        time.sleep(600)
    if activity.run.id == "raises":
        raise ValueError
    return []

RULE = Rule("ours", 1, "process", "Stalls or raises on request.", check)
"""


class Api:
    def __init__(self, installed):
        self.installed, self.authorization = installed, f"Bearer {installed.token()}"
        self.restart()

    def restart(self):
        self.server = self.installed.serve()

    def send(self, *records):
        return http(f"{self.server.url}/api/imports/", json_lines(*records), Authorization=self.authorization)[0]

    def status(self):
        code, body = http(f"{self.server.url}/api/status/", Authorization=self.authorization)
        return json.loads(body) if code == 200 else {}

    def settles_at(self, runs, queued=None):
        wait_for(lambda: self.status().get("pending") == 0, "screening")
        status = self.status()
        assert status["runs"] == runs
        assert queued in (None, status["queued"])


def failures(prefix, count):
    return [false_claim(f"{prefix}-{number}", number) for number in range(count)]


def start_celery(team):
    worker = team.start("worker", "--concurrency", 1)
    team.start("beat")
    return worker


@pytest.fixture
def held_rule(tmp_path):
    """An installed rule that stalls on the run `held` while the file `hold` exists, and raises on the run `raises`."""
    site = tmp_path / "site"
    install_rule(site, "ours", HELD_RULE)
    (site / "hold").touch()
    return site


def test_the_server_is_killed_in_the_middle_of_an_import(installation):
    api, records = Api(installation), [clean(f"run-{number}") for number in range(6000)]
    assert api.send(*failures("early", 3)) == 201

    with ThreadPoolExecutor(1) as sender:
        cut_off = sender.submit(api.send, *records)
        wait_for(lambda: api.status()["runs"] > 3, "the import to begin")
        api.server.kill()
        with suppress(OSError, HTTPException):
            assert cut_off.result() != 201, "the import ended before the kill"
    api.restart()

    assert 3 < api.status()["runs"] < 6003
    assert api.send(*records) == 201
    api.settles_at(runs=6003, queued=3)


def test_the_embedded_worker_is_killed_while_it_screens(installation, held_rule):
    installation.env["PYTHONPATH"] = str(held_rule)
    api = Api(installation)
    api.send(false_claim("held"), false_claim("raises"), *failures("beside", 3))
    wait_for((held_rule / "holding").exists, "the worker to stall")

    (held_rule / "hold").unlink()
    for child in psutil.Process(api.server.process.pid).children():
        child.kill()

    api.settles_at(runs=5, queued=5)


@pytest.mark.services
def test_a_celery_worker_is_killed_while_it_screens(team, held_rule):
    team.env["PYTHONPATH"] = str(held_rule)
    api, worker = Api(team), start_celery(team)
    api.send(false_claim("held"), false_claim("raises"), *failures("beside", 3))
    wait_for((held_rule / "holding").exists, "the worker to stall")

    (held_rule / "hold").unlink()
    worker.kill()
    team.start("worker", "--concurrency", 1)

    api.send(*failures("later", 2))
    wait_for(lambda: api.status()["queued"] >= 2, "the rest of the work to go on")
    api.settles_at(runs=7, queued=7)


@pytest.mark.services
def test_redis_is_flushed_and_stopped_and_postgresql_restarted(team, redis, postgres):
    api = Api(team)
    start_celery(team)
    assert api.send(*failures("first", 3)) == 201
    with Redis.from_url(redis.url) as client:
        client.flushall()
    api.settles_at(runs=3, queued=3)

    redis.stop()
    assert api.send(*failures("without-redis", 3)) == 201
    redis.start()
    api.settles_at(runs=6, queued=6)

    postgres.stop()
    assert api.send(*failures("without-postgres", 3)) == 503
    postgres.start()
    assert api.send(*failures("without-postgres", 3)) == 201
    api.settles_at(runs=9, queued=9)


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("only root can mount a small disk")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_the_disk_fills_up(tmp_path, small_disk):
    with Installation(tmp_path, FIRSTFAULT_HOME=str(small_disk)) as installed:
        api = Api(installed)
        assert api.send(*failures("before", 3)) == 201
        api.settles_at(runs=3)
        with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
            while filler.write(bytes(4096)):
                pass

        # Random text, so that compression cannot fit it into pages that the database already has.
        bulky = [false_claim(f"bulky-{number}", os.urandom(100_000).hex()) for number in range(10)]
        assert api.send(*bulky) == 503
        assert api.status()["runs"] == 3

        (small_disk / "filler").unlink()
        assert api.send(*bulky) == 201
        api.settles_at(runs=13)


@pytest.mark.services
def test_a_celery_worker_is_killed_while_it_clusters(team, postgres):
    details = ("timed out after {} ms", "order {} is locked", "HTTP 401 from shard {}")
    events = [
        {"event": "agent.problem", "taskId": f"run-{n}", "kind": "plan-rejected", "detail": details[n % 3].format(n)}
        for n in range(60)
    ]
    team.run("ingest", "-", input=json_lines(*events).decode())

    with psycopg.connect(postgres.url, autocommit=True) as database, psycopg.connect(postgres.url) as blocker:

        def nights():
            return [status for (status,) in database.execute("SELECT status FROM attribution_nightlyrun ORDER BY id")]

        def ask_for_a_night():
            send = "from firstfault.celery import run_job; run_job.delay('nightly')"
            subprocess.run([sys.executable, "-P", "-c", send], env=team.env, check=True)

        def is_stalled():
            return database.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0]

        database.execute("UPDATE workspace_project SET created_at = '2020-01-01'")
        # The job stalls on its first write to a candidate.
        blocker.execute("LOCK attribution_candidate IN SHARE MODE")
        worker = team.start("worker", "--concurrency", 1)
        ask_for_a_night()
        wait_for(is_stalled, "the night to stall")
        worker.kill()
        blocker.rollback()

        start_celery(team)
        ask_for_a_night()
        wait_for(lambda: nights() == ["interrupted", "done"], "the night to be run again")

    assert [len(cluster["runs"]) for cluster in team.json("cluster")] == [20, 20, 20]
