"""How long pages and the API take over HTTP, at rest and during an ingest."""

import math
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import takewhile

import httpx2

from benchmarks.scale_records import DAYS, endless
from tests.processes import Installation
from workspace.permissions import Permission

SAMPLES = 20
BUSY_SECONDS = 10
RUNS_A_REQUEST = 500
OLD_DAY = (datetime.now(UTC) - timedelta(days=DAYS - 10)).date()
# The hard filters match little or nothing, or only what comes last in the list's order.
FACTS = [
    *("family=family-1", "family=family-30", "family=none", "version=v2", "version=none", "model=none"),
    *("task_id=none", "outcome=blocked", f"until={OLD_DAY}", "family=family-2&version=v3&model=model-3"),
    *("q=order", "q=nowhere", "q=订单", "q=不存在", "q=沙漠"),
]
FOUND = [
    *("rule=test-tampering", "rule=none", "category=misreport", "category=nonfunctional-regression"),
    *("source=correction", "assignee=reviewer-1", "state=reviewed", "cluster={cluster}"),
    *("state=represented&q=nowhere", "state=represented&family=none"),
]
PAGES = {
    "queue/": ["", "page=100", *FACTS, *FOUND],
    "runs/": ["", "page=100", *FACTS, "q={key}"],
    "runs/{run}/": [""],
    "rules/": [""],
    "reviews/": ["", "q=nowhere", "family=none", "category=misreport"],
    "imports/": [""],
    "clusters/": ["", "all"],
    "clusters/{cluster}/": [""],
    "overview/": ["", "period=all"],
    "overview/runs/": ["result=failed", "model=none", "category=misreport", "kind=unknown-tool"],
}
API = {
    "status/": [""],
    "runs/": ["", "version=v2", "family=none", f"until={OLD_DAY}", "q=nowhere"],
    "runs/{key}/": [""],
    "candidates/": ["", "q=nowhere"],
    "clusters/{cluster}/runs/": [""],
    **{f"{name}/": [""] for name in ("pools", "attributions", "rules", "imports", "clusters", "cases", "overview")},
}


@contextmanager
def connected(installed: Installation) -> Iterator[httpx2.Client]:
    server, headers = installed.serve(), {"Authorization": f"Bearer {installed.token(*Permission.values)}"}
    with httpx2.Client(base_url=server.url, headers=headers, trust_env=False, timeout=120) as client:
        client.get(server.sign_in_link, follow_redirects=True)
        yield client
    server.kill()


def addresses(project: str, run: int, key: str, cluster: int) -> list[str]:
    return [
        f"{root}{path}?{query}".rstrip("?").format(run=run, key=key, cluster=cluster)
        for root, table in ((f"/p/{project}/", PAGES), ("/api/", API))
        for path, queries in table.items()
        for query in queries
    ]


def at_rest(client: httpx2.Client) -> Iterator[str]:
    key = client.get("/api/candidates/?rule=test-tampering").json()["results"][0]["run"]
    run = int(client.get(f"/api/runs/{key}/").json()["url"].split("/")[-2])
    largest = client.get("/api/clusters/").json()["results"][0]["id"]
    for address in addresses("default", run, key, largest):
        yield row(f"`{address.removeprefix('/p/default')}`", _samples(client, address))


def after_the_night(client: httpx2.Client, installed: Installation) -> Iterator[str]:
    """Then a rule has many hits, but hardly any of them is still queued."""
    installed.run("cluster")
    for query in ("rule=test-tampering", "rule=ungrounded-fact", "category=misreport"):
        yield row(f"`/queue/?{query}` after the nightly job", _samples(client, f"/p/default/queue/?{query}"))


def during_ingest(client: httpx2.Client) -> Iterator[str]:
    """One sender posts batches back to back, while the server screens them."""
    stop, stored = threading.Event(), []

    def send() -> None:
        for batch in takewhile(lambda _: not stop.is_set(), endless(0.5, RUNS_A_REQUEST)):
            answer = client.post("/api/imports/", content=batch)
            stored.append(answer.raise_for_status().json()["stored"])

    sender, started, times = threading.Thread(target=send), time.monotonic(), []
    sender.start()
    while time.monotonic() - started < BUSY_SECONDS:
        times.append(_milliseconds(client, "/p/default/queue/"))
        time.sleep(0.1)
    assert sender.is_alive()
    stop.set()
    sender.join()
    yield row(f"`/queue/` while {sum(stored) / (time.monotonic() - started):,.0f} records a second arrive", times)


def _samples(client: httpx2.Client, address: str) -> list[float]:
    """After one request to warm up."""
    _milliseconds(client, address)
    return [_milliseconds(client, address) for _ in range(SAMPLES)]


def _milliseconds(client: httpx2.Client, address: str) -> float:
    # A redirect, such as the one to the sign-in page, raises too.
    return client.get(address).raise_for_status().elapsed.total_seconds() * 1000


def row(name: str, times: list[float]) -> str:
    return f"| {name} | {statistics.median(times):,.0f} | {sorted(times)[math.ceil(len(times) * 0.95) - 1]:,.0f} |"
