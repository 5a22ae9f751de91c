"""The totals that are kept, and what a run adds to each."""

from bisect import bisect_right
from collections import defaultdict
from typing import Any

import msgspec

from firstfault.overview.facts import Facts

Key = tuple[Any, ...]
# Each topic's key, in the words of the run list's filters: a total's key is the filter that lists its runs.
TOPICS: dict[str, tuple[str, ...]] = {
    "result": ("result",),
    "category": ("category", "result", "confirmed"),
    "family": ("family", "result"),
    "version": ("version", "result"),
    "model": ("model", "result"),
    "blocker": ("blocker",),
    "cost": ("cost",),
    "latency": ("latency",),
    "problems": ("logged",),
    "kind": ("logged", "kind"),
    "code": ("logged", "kind", "code"),
    "code-model": ("logged", "kind", "code", "logged_model"),
    "code-version": ("logged", "kind", "code", "logged_version"),
    "problems-model": ("logged", "logged_model"),
    "requests": ("logged",),
    "requests-model": ("logged", "logged_model"),
    "requests-version": ("logged", "logged_version"),
}
PROBLEM, REQUEST = "problem", "request"
UNKNOWN = "unknown"
_ONE_TWO_FIVE = [float(f"{digit}e{power}") for power in range(-3, 8) for digit in (1, 2, 5)]
# Where each band of the histograms starts.
BANDS = {
    "cost": [0.0, *(edge for edge in _ONE_TWO_FIVE if edge <= 100)],
    "latency": [0.0, *(edge for edge in _ONE_TWO_FIVE if 100 <= edge <= 5e6)],
}


def contributions(run: Facts) -> dict[tuple[str, Key], float]:
    """The run counts once in each of these totals, and adds the value to its amount."""
    added: dict[tuple[str, Key], float] = defaultdict(float)
    added["result", (run.result,)] = 0
    added["family", (run.family, run.result)] = 0
    added["version", (run.version, run.result)] = 0
    added["model", (run.model, run.result)] = 0
    for topic, measure in (("cost", run.cost_usd), ("latency", run.latency_ms)):
        band = UNKNOWN if measure is None else str(bisect_right(BANDS[topic], measure) - 1)
        added[topic, (band,)] = measure or 0
    if run.result in ("failed", "suspect"):
        added["category", (run.category, run.result, run.is_confirmed)] = 0
    if run.blocker:
        added["blocker", (run.blocker,)] = 0
    for kind, code, model, version, count in msgspec.json.decode(run.logged) if run.logged else ():
        for total in _problem_totals(kind, code, model, version) if kind else _request_totals(model, version):
            added[total] += count
    return added


def _problem_totals(kind: str, code: str, model: str, version: str) -> list[tuple[str, Key]]:
    return [
        ("problems", (PROBLEM,)),
        ("kind", (PROBLEM, kind)),
        ("code", (PROBLEM, kind, code)),
        ("code-model", (PROBLEM, kind, code, model)),
        ("code-version", (PROBLEM, kind, code, version)),
        ("problems-model", (PROBLEM, model)),
    ]


def _request_totals(model: str, version: str) -> list[tuple[str, Key]]:
    return [("requests", (REQUEST,)), ("requests-model", (REQUEST, model)), ("requests-version", (REQUEST, version))]
