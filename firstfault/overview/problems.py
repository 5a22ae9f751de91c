"""Problem events, for each hundred completed requests."""

from typing import Any, TypedDict

from attribution.event_findings import OTHER_KIND, PROBLEM_KINDS
from firstfault.overview.topics import PROBLEM, REQUEST
from firstfault.overview.totals import Figure, Totals, per_hundred

MODELS_OF_A_CODE = 3


class Logged(Figure):
    """Log lines, and the runs that have them."""

    lines: int


class EventRate(TypedDict):
    name: str
    events: Logged
    requests: Logged
    per_hundred: float | None


class KindRate(EventRate):
    meaning: str
    fixed_in: str


class CodeRate(EventRate):
    kind: str
    fixed_in: str
    models: list[EventRate]


class Problems(TypedDict):
    overall: EventRate
    kinds: list[KindRate]
    codes: list[CodeRate]
    codes_left_out: int
    models: list[EventRate]


def logged(totals: Totals, topic: str, *key: Any) -> Logged:
    return {**totals.figure(topic, *key), "lines": round(totals.sums(topic, *key).amount)}


def event_rate(name: str, events: Logged, requests: Logged) -> EventRate:
    rate = per_hundred(events["lines"], requests["lines"])
    return {"name": name, "events": events, "requests": requests, "per_hundred": rate}


def problems(totals: Totals, limit: int) -> Problems:
    requests = logged(totals, "requests", REQUEST)
    codes, codes_by_model = totals.largest("code"), totals.largest("code-model")

    def of_model(topic: str, *key: str) -> EventRate:
        return event_rate(key[-1], logged(totals, topic, *key), logged(totals, "requests-model", REQUEST, key[-1]))

    def of_kind(kind: str) -> KindRate:
        known = PROBLEM_KINDS.get(kind, OTHER_KIND)
        rate = event_rate(kind, logged(totals, "kind", PROBLEM, kind), requests)
        return {**rate, "meaning": known.meaning, "fixed_in": known.fixed_in}

    def of_code(kind: str, code: str) -> CodeRate:
        models = [key for key in codes_by_model if key[1:3] == (kind, code)][:MODELS_OF_A_CODE]
        rate = event_rate(code, logged(totals, "code", PROBLEM, kind, code), requests)
        fixed_in = PROBLEM_KINDS.get(kind, OTHER_KIND).fixed_in
        return {**rate, "kind": kind, "fixed_in": fixed_in, "models": [of_model("code-model", *key) for key in models]}

    # A model with requests and no problem is what the others are compared with.
    models = dict.fromkeys(key[1] for topic in ("problems-model", "requests-model") for key in totals.largest(topic))
    return {
        "overall": event_rate("", logged(totals, "problems", PROBLEM), requests),
        "kinds": [of_kind(kind) for _, kind in totals.largest("kind")[:limit]],
        "codes": [of_code(kind, code) for _, kind, code in codes[:limit]],
        "codes_left_out": len(codes[limit:]),
        "models": [of_model("problems-model", PROBLEM, model) for model in list(models)[:limit]],
    }
