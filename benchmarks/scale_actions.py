"""How long it takes to change things: the road from a queued run to a gate decision, and the rest of the API."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import httpx2

from benchmarks.scale_pages import row
from benchmarks.scale_records import DAYS, DAYS_A_VERSION
from tests.support import chat, says, user

ROUNDS = 5
CASES_IN_RESULTS = 1000
LATEST = DAYS // DAYS_A_VERSION


class Timer:
    """Keeps the times of each address. `{name}` in one is filled from `ids`, and stays in its row's title."""

    def __init__(self, client: httpx2.Client) -> None:
        self.client = client
        self.ids: dict[str, Any] = {}
        self.times: dict[str, list[float]] = defaultdict(list)

    def __call__(self, request: str, **body: Any) -> Any:
        method, address = request.split()
        path = address if address.startswith(("/api/", "/readyz", "/metrics")) else f"/p/default{address}"
        answer = self.client.request(method, path.format(**self.ids), json=body or None)
        assert answer.is_success, f"{request}: {answer.status_code} {answer.text[:500]}"
        self.times[request].append(answer.elapsed.total_seconds() * 1000)
        return answer.json() if answer.headers.get("content-type") == "application/json" else None

    def read(self, *addresses: str) -> None:
        for address in addresses:
            self(f"GET {address}")


def actions(client: httpx2.Client) -> Iterator[str]:
    timed = Timer(client)
    for number in range(ROUNDS):
        for part in (_review, _case, _release, _canary, _clusters, _housekeeping):
            part(timed, number)
    return (row(f"`{request}`", times) for request, times in timed.times.items())


def _review(timed: Timer, number: int) -> None:
    timed("POST /api/imports/", **chat(user("Hello."), says("Hello."), id=f"single-{number}"))
    timed("POST /api/signals/", run_id=f"single-{number}", signal="thumbs-down")
    others = [each["run"] for each in timed("GET /api/candidates/?source=thumbs-down")["results"]]
    timed("POST /api/candidates/assign/", runs=others, assignee="")
    timed("POST /api/candidates/dismiss/", runs=others)
    found = timed("POST /api/candidates/next/?rule=unsupported-claim")
    timed.ids["run"] = found["run"]
    timed("POST /api/candidates/lease/", run=found["run"])
    verdict = {name: found[name] for name in ("run", "step", "category")}
    timed.ids["review"] = timed("POST /api/attributions/", **verdict)["id"]
    timed("POST /api/attributions/{review}/undo/")
    timed.ids["review"] = timed("POST /api/attributions/", **verdict)["id"]
    timed.read("/api/attributions/{review}/", "/api/attributions/figures/", "/api/attributions/export/")
    timed.read("/api/signals/", "/api/model/", "/api/rules/settings/", "/api/overview/runs/")


def _case(timed: Timer, number: int) -> None:
    timed.ids["case"] = timed("POST /api/cases/", attribution=timed.ids["review"])["id"]
    timed("POST /api/cases/{case}/try/", changes={})
    timed("PUT /api/cases/{case}/", version=1, changes={"critical": True})
    timed.read("/api/cases/{case}/", "/api/cases/{case}/versions/1/", "/api/suite/", "/api/drill/")
    timed.read("/cases/", "/cases/1/", "/cases/export/", "/results/drill/")


def _release(timed: Timer, number: int) -> None:
    results = [{"id": f"case-{case}", "verdict": "pass", "reason": ""} for case in range(CASES_IN_RESULTS)]
    for side in ("baseline", "results"):
        timed.ids[side] = timed("POST /api/results/", agent_version=f"{side}-{number}", results=results)["id"]
    timed.ids["gate"] = timed("POST /api/gates/", results=timed.ids["results"], baseline=timed.ids["baseline"])["id"]
    timed.read("/api/results/", "/api/results/{results}/", "/api/results/{results}/families/?baseline={baseline}")
    timed.read("/api/results/never-passed/", "/api/gates/", "/api/gates/checks/", "/api/cases/{case}/results/")
    timed.read("/results/", "/results/{results}/", "/results/never-passed/", "/results/gate/", "/results/gate/{gate}/")


def _canary(timed: Timer, number: int) -> None:
    """A whole release against the one before: each has a fifteenth of the runs."""
    started = (datetime.now(UTC) - timedelta(days=DAYS_A_VERSION + 1)).isoformat()
    watch = {"version": f"v{LATEST}", "baseline": f"v{LATEST - 1}", "starts_at": started}
    timed.ids["watch"] = timed("POST /api/watches/", hours=240, share=50, **watch)["id"]
    timed.read("/api/watches/", "/api/watches/{watch}/", "/api/watches/{watch}/canary/failed/")
    timed.read("/canary/", "/canary/{watch}/", "/canary/{watch}/baseline/complaints/")
    timed("POST /api/watches/{watch}/close/")


def _clusters(timed: Timer, number: int) -> None:
    """On the largest cluster."""
    timed.ids["cluster"] = timed("GET /api/clusters/")["results"][0]["id"]
    members = timed("GET /api/clusters/{cluster}/runs/")["results"]
    timed.ids["member"] = members[0]["run"]
    timed.read("/api/clusters/{cluster}/", "/api/clusters/membership/?run={member}", "/api/nightly-runs/")
    timed("PATCH /api/clusters/{cluster}/", name=f"Largest {number}")
    timed("PATCH /api/clusters/{cluster}/?decision", decision="active" if number % 2 else "ignored")
    part = timed("POST /api/clusters/{cluster}/split/", runs=[timed.ids["member"]])["id"]
    timed("POST /api/clusters/{cluster}/merge/", clusters=[part])


def _housekeeping(timed: Timer, number: int) -> None:
    timed("POST /api/pools/", name="Mine", filters={"family": f"family-{number + 1}"})
    timed("DELETE /api/runs/{run}/?retire_cases=true")
    timed.read("/api/members/", "/api/tokens/", "/api/invitations/", "/api/audit/", "/api/privacy/", "/api/schema/")
    timed.read("/settings/members/", "/settings/tokens/", "/settings/audit/", "/settings/privacy/", "/imports/1/")
    timed.read("/readyz", "/metrics")
