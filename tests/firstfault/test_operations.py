import json
import logging
import secrets
import shutil
from datetime import timedelta
from types import SimpleNamespace

import pytest
from celery import Celery
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from firstfault.logs import ContentFreeFormatter
from firstfault.operations import doctor
from firstfault.operations.variables import origin
from tests.processes import Installation, http
from tests.workbench import Workbench, false_claim, run_nights
from workspace.credentials import create_sign_in_path, create_token
from workspace.errors import RefusalError
from workspace.models import Project


def scrape(token):
    response = Client().get("/metrics", headers={"Authorization": f"Bearer {token}"})
    if response.status_code != 200:
        return response.status_code
    samples = (sample for family in text_string_to_metric_families(response.text) for sample in family.samples)
    return {(sample.name.removeprefix("firstfault_"), sample.labels["project"]): sample.value for sample in samples}


def test_metrics_show_the_backlog(bench):
    bench.send(false_claim("screened"))
    bench.send(false_claim("a"), false_claim("b"), screen=False)
    bench.project.runs.update(received_at=timezone.now() - timedelta(minutes=10))
    found = scrape(bench.token)
    assert (found["runs_pending", "shop"], found["runs_queued", "shop"]) == (2, 1)
    assert 600 <= found["oldest_pending_run_seconds", "shop"] < 660


def test_metrics_are_not_public(bench, settings):
    Workbench("bank")
    assert scrape("") == scrape(create_token(bench.project, bench.user, "agent", ["ingest"])) == 401
    assert {project for _, project in scrape(bench.token)} == {"shop"}
    settings.FIRSTFAULT_METRICS_TOKEN = "for-prometheus"
    assert {project for _, project in scrape("for-prometheus")} == {"shop", "bank"}
    assert scrape("for-prometheu") == 401


def problems():
    return {result.check: result.status for result in doctor.examine() if result.status != "ok"}


def test_migrations_decide_readiness(bench):
    assert Client().get("/readyz").status_code == 200
    recorder = MigrationRecorder(connection)
    recorder.record_unapplied("sessions", "0001_initial")
    assert Client().get("/readyz").status_code == 503
    assert problems() == {"migrations": "warning"}
    recorder.record_applied("ingest", "9999_later")
    assert problems() == {"migrations": "failed"}


def test_the_doctor_sees_work_left_undone(bench, monkeypatch):
    monkeypatch.setattr(doctor, "WATCH_SECONDS", 0.1)
    assert problems() == {}
    bench.send(false_claim(), screen=False)
    Project.objects.update(created_at=timezone.now() - timedelta(days=2))
    assert problems() == {"screening": "failed", "nightly": "failed"}
    bench.project.runs.update(claimed_until=timezone.now() + timedelta(seconds=30))
    run_nights()
    assert problems() == {}
    bench.project.nightly_runs.update(status="failed")
    assert problems() == {"nightly": "failed"}


def test_the_doctor_sees_risky_settings_and_a_full_disk(bench, settings, monkeypatch):
    settings.FIRSTFAULT_URL, settings.SECRET_KEY = "http://firstfault.example", "secret"
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    found = [(result.check, result.status) for result in doctor.examine() if result.status != "ok"]
    assert found == [("settings", "warning"), ("settings", "warning"), ("disk", "failed")]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("FIRSTFAULT_NIGHTLY_HOUR", "24"),
        ("FIRSTFAULT_URL", "firstfault.example"),
        ("FIRSTFAULT_TIME_ZONE", "Mars"),
        ("FIRSTFAULT_WEBHOOK_HOSTS", "localhost:9000"),
        ("DATABASE_URL", "firstfault.sqlite3"),
    ],
)
def test_a_bad_variable_is_named(tmp_path, name, value):
    assert Installation(tmp_path, **{name: value}).run("doctor", expect=2).stderr.startswith(f"error: {name} must")


@pytest.mark.parametrize(
    "value", ["https://me:hunter2@firstfault.example/path", "https://[hunter2", "https://me:hunter2@firstfault.example"]
)
def test_a_bad_address_is_refused_without_being_shown(monkeypatch, value):
    monkeypatch.setenv("FIRSTFAULT_URL", value)
    with pytest.raises(RefusalError, match="FIRSTFAULT_URL must") as raised:
        origin("FIRSTFAULT_URL")
    assert "hunter" not in str(raised.value)


def test_the_doctor_shows_no_part_of_a_redis_password(bench, settings):
    settings.REDIS_URL = "redis://:hunter/2@127.0.0.1/0"
    (result,) = (result for result in doctor.examine() if result.check == "redis")
    assert (result.status, "hunter" in result.detail) == ("failed", False)


@pytest.mark.services
def test_readiness_and_the_doctor_follow_the_services(team, postgres, redis):
    def failed():
        return [result["check"] for result in team.json("doctor", expect=1) if result["status"] == "failed"]

    server = team.serve()
    team.run("doctor")
    redis.stop()
    assert http(f"{server.url}/readyz")[0] == 200
    postgres.stop()
    assert failed() == ["redis", "database"]
    assert [http(url)[0] for url in (f"{server.url}/healthz", f"{server.url}/readyz")] == [200, 503]
    postgres.start()
    assert http(f"{server.url}/readyz")[0] == 200


def test_the_deployment_check_is_clean_and_probes_need_no_https(tmp_path):
    variables = {"FIRSTFAULT_URL": "https://firstfault.example", "FIRSTFAULT_SECRET_KEY": secrets.token_hex(32)}
    script = """
from django.core.management import call_command
from django.test import Client
call_command("check", deploy=True, fail_level="WARNING")
print([Client(SERVER_NAME="127.0.0.1").get(path).status_code for path in ("/healthz", "/metrics", "/sign-in/")])
"""
    assert Installation(tmp_path, **variables).manage("shell", "-c", script).endswith("[200, 401, 301]\n")


@pytest.fixture
def logged(caplog):
    caplog.handler.setFormatter(ContentFreeFormatter())
    return lambda: [json.loads(line) for line in caplog.text.splitlines()]


def test_django_logs_a_route_and_never_a_path(bench, logged, monkeypatch):
    link = create_sign_in_path(bench.user)
    headers = {"Referer": "https://other.example/?q=private"}
    Client(enforce_csrf_checks=True).post(link, secure=True, headers=headers)
    monkeypatch.setattr("firstfault.api.OneRun.get_object", lambda _: int("private words"))
    Client(raise_request_exception=False).get(
        "/api/runs/private id/", headers={"Authorization": f"Bearer {bench.token}"}
    )
    refused, crashed = logged()
    assert (refused["route"], refused["status"]) == ("sign-in/<slug:secret>/", 403)
    assert (crashed["route"], crashed["error"]) == ("api/runs/<path:key>/", "ValueError")
    assert "private" not in str(logged())
    assert link not in str(logged())


def test_celery_and_waitress_log_no_content_and_no_secret(bench, logged):
    def failing():
        int("private words")

    with Celery(set_as_current=False, fixups=[]) as app:
        app.task(failing, shared=False).apply()
    logging.getLogger("waitress").error("Exception while serving /api/runs/private id/")
    logging.getLogger("celery").error("No answer from %s: %r", "redis://:private@redis/0", OSError("private"))
    logging.getLogger("any").error("Sent %s", bench.token)
    assert logged()[0]["error"] == "ValueError"
    assert len(logged()) == 4
    assert "private" not in str(logged())
    assert bench.token not in str(logged())
