"""Builders for the tests of clusters."""

from datetime import timedelta

from django.utils import timezone

from tests.support import calls, chat, says, user

NAMES = ["ada", "bruno", "chidi", "dmitri", "esra", "farah"]


def event(run_id, detail, days_ago=0, **fields):
    at = (timezone.now() - timedelta(days=days_ago)).isoformat()
    line = {"event": "agent.problem", "taskId": run_id, "kind": "plan-rejected", "code": "UPSTREAM", "step": 2}
    return line | {"operation": "fetch", "detail": detail, "timestamp": at} | fields


def status(code, count, prefix="", **fields):
    return [event(f"{prefix}{code}-{n}", f"order {n} gave HTTP {code} after {n} ms", **fields) for n in range(count)]


def unexplained(run_id, request):
    found = calls("look_up", {"text": request}, "Here it is.")
    return chat(user(request), found, says("Have a good day."), id=run_id, outcome="failed")


def night(bench):
    return bench.api("POST", "nightly-runs/", expect=200)


def clusters(bench, query=""):
    return bench.get(f"clusters/{query}")["results"]


def runs_of(bench, cluster_id):
    return {member["run"] for member in bench.get(f"clusters/{cluster_id}/runs/?limit=500")["results"]}


def cluster_of(bench, run_id):
    return bench.get(f"clusters/membership/?run={run_id}")["cluster"]
