"""docker-compose.yml's own start commands and health checks, run without Docker."""

import json
import subprocess
import sys
from datetime import UTC, datetime

import psycopg
import pytest
import yaml

from tests.processes import free_port, http, wait_for
from tests.support import ROOT, json_lines
from tests.workbench import clean, false_claim

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
OURS = ("web", "worker", "beat")


def test_every_service_has_a_health_check_and_only_the_web_is_published():
    assert SERVICES.keys() == {*OURS, "postgres", "redis"}
    assert all("test" in service["healthcheck"] for service in SERVICES.values())
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["web"]
    secrets = [
        value
        for service in SERVICES.values()
        for key, value in service.get("environment", {}).items()
        if "PASSWORD" in key or "SECRET" in key
    ]
    assert secrets
    assert all(":?" in value for value in secrets)


@pytest.mark.services
def test_ingest_screening_and_the_night_go_through_a_real_worker(team, postgres):
    port = free_port()

    def here(words):
        return [word.replace("8000", str(port)).replace("0.0.0.0", "127.0.0.1") for word in words]

    def is_healthy(name):
        _, program, *arguments = here(SERVICES[name]["healthcheck"]["test"])
        command = [{"python": sys.executable, "firstfault": team.command}[program], *arguments]
        return subprocess.run(command, env=team.env, capture_output=True).returncode == 0

    def get(path):
        return json.loads(http(f"http://127.0.0.1:{port}/api/{path}", Authorization=authorization)[1])

    # The user's own modules must not be taken for ours.
    (team.folder / "ingest.py").write_text("raise SystemExit('the wrong ingest')")
    assert not any(map(is_healthy, OURS))
    processes = {name: team.start(*here(SERVICES[name]["command"])[1:]) for name in ("web", "worker")}
    wait_for(lambda: is_healthy("web") and is_healthy("worker"), "the web and the worker")
    authorization = f"Bearer {team.token()}"

    copies = [false_claim(f"refund-{order}", order) for order in range(5000, 5020)]
    status, _ = http(f"http://127.0.0.1:{port}/api/imports/", json_lines(*copies, clean()), Authorization=authorization)
    assert (status, get("status/")["pending"]) == (201, 21)

    beat = team.start(*SERVICES["beat"]["command"][1:])
    wait_for(lambda: is_healthy("beat"), "beat")
    wait_for(lambda: get("status/")["pending"] == 0, "screening")
    assert get("status/")["queued"] == 20

    # A project older than the last night has missed one, which the nightly task catches up on.
    with psycopg.connect(postgres.url) as database:
        database.execute("UPDATE workspace_project SET created_at = %s", [datetime(2020, 1, 1, tzinfo=UTC)])
    send = "from firstfault.celery import run_job; run_job.delay('nightly')"
    subprocess.run([sys.executable, "-P", "-c", send], env=team.env, cwd=ROOT, check=True)
    wait_for(lambda: get("status/")["queued"] <= 3, "the nightly task")
    assert get("status/")["runs"] == 21
    assert all('"error"' not in process.output for process in (*processes.values(), beat))
