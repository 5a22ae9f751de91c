"""The four reasons to roll back. What they say is made of counts, so it can be stored and sent anywhere."""

from collections.abc import Callable
from typing import NamedTuple, TypedDict

from django.template.defaultfilters import pluralize

from firstfault.canary.kinds import Kind, Kinds
from firstfault.canary.sides import Side
from firstfault.canary.statistics import MIN_RUNS, Count, State, is_concentrated, is_really_new, judge_rate

SIGHTINGS_KEPT = 10
# While more than this share of the other versions' runs waits to be screened, nothing can be called never seen.
UNSCREENED_SHARE = 0.1


class Sighting(TypedDict):
    """A kind of failure that a trigger has noticed."""

    runs: int
    baseline_runs: int
    example_run: int | None
    cluster: int | None
    cases: list[int]
    fired: bool


class Trigger(TypedDict):
    id: str
    name: str
    state: State
    summary: str
    sightings: list[Sighting]


class Observed(NamedTuple):
    canary: Side
    baseline: Side
    failures: Kinds
    # Runs of every other version, at any time.
    history: int
    waiting: int
    # As a fraction.
    threshold: float


class Verdict(NamedTuple):
    state: State
    summary: str
    sightings: tuple[Sighting, ...] = ()


def judge(seen: Observed, previous: dict[str, State]) -> list[Trigger]:
    triggers: list[Trigger] = []
    for trigger_id, (name, test) in TRIGGERS.items():
        state, summary, sightings = test(seen, previous.get(trigger_id))
        kept = sorted(sightings, key=lambda one: (not one["fired"], -one["runs"]))[:SIGHTINGS_KEPT]
        triggers.append({"id": trigger_id, "name": name, "state": state, "summary": summary, "sightings": kept})
    return triggers


def _critical_recurrence(seen: Observed, previous: State | None) -> Verdict:
    """One run is enough: the release gate said that this failure was gone."""
    kinds, watched, unwatched = seen.failures
    blind = f" {_count(unwatched, 'critical case')} cannot be watched for: no run with a known cause." * bool(unwatched)
    if back := [kind for kind in kinds if kind.critical_cases and kind.canary]:
        summary = f"{_count(sum(kind.canary for kind in back), 'run')} failed in the way that a critical case records."
        return Verdict("fired", summary + blind, tuple(_sighting(kind, fired=True) for kind in back))
    if not watched:
        return Verdict("clear", f"There is no critical case to watch for.{blind}")
    if seen.canary["runs"] < MIN_RUNS:
        return Verdict("too-little-data", _too_few(seen.canary["runs"], "The canary") + blind)
    return Verdict("clear", f"No run failed like the {_count(watched, 'critical case')} watched for.{blind}")


def _failure_rate(seen: Observed, previous: State | None) -> Verdict:
    """Many runs never get an outcome, so the share that screening flags is tested as well."""
    sides = (seen.canary, seen.baseline)
    if not all(side["runs"] for side in sides):
        return Verdict("too-little-data", f"The {'baseline' if seen.canary['runs'] else 'canary'} has no runs yet.")
    measures = {
        "Failed": [Count(side["failed"], side["known"]) for side in sides],
        "Flagged": [Count(side["flagged"], side["runs"]) for side in sides],
    }
    states = {name: judge_rate(new, old, seen.threshold, previous) for name, (new, old) in measures.items()}
    rates = " ".join(
        f"{name}: {canary.rate:.1%} against {baseline.rate:.1%}."
        for name, (canary, baseline) in measures.items()
        if canary.runs and baseline.runs
    )
    limit = f"{seen.threshold * 100:g} percentage points"
    if "fired" in states.values():
        return Verdict("fired", f"{rates} The rise went past {limit}, by more than chance explains.")
    has_outcomes = all(2 * side["known"] >= side["runs"] for side in sides)
    if states["Flagged"] == "clear" and (states["Failed"] == "clear" or not has_outcomes):
        note = "" if has_outcomes else " Most runs have no outcome, so this rests on the flagged share."
        return Verdict("clear", f"{rates} That is within {limit}.{note}")
    return Verdict("too-little-data", f"{rates} Too few runs to show a rise of {limit}, or to rule one out.")


def _new_failure_type(seen: Observed, previous: State | None) -> Verdict:
    if seen.history < MIN_RUNS:
        return Verdict("too-little-data", _too_few(seen.history, "The record of other versions"))
    share = seen.canary["runs"] / (seen.canary["runs"] + seen.history)
    known = [kind.elsewhere + kind.canary for kind in seen.failures.kinds if kind.elsewhere]
    new = [kind for kind in seen.failures.kinds if kind.canary and not kind.elsewhere]
    if new and previous != "fired" and seen.waiting > seen.history * UNSCREENED_SHARE:
        return Verdict("too-little-data", "Too many runs are still being screened to say what was never seen.")
    sizes = {kind.canary for kind in new}
    telling = {size for size in sizes if is_really_new(size, share, known, has_fired=previous == "fired")}
    sightings = tuple(_sighting(kind, fired=bool(kind.confirmed) or kind.canary in telling) for kind in new)
    if fired := sum(one["fired"] for one in sightings):
        return Verdict("fired", f"{_count(fired, 'failure type')} that no other version has had.", sightings)
    if sightings:
        summary = (
            f"{_count(len(new), 'failure type')} that no other version has had, but so rare that it could be chance. "
            "Review the runs: confirming one fires this trigger, and dismissing them clears it."
        )
        return Verdict("too-little-data", summary, sightings)
    if seen.canary["runs"] < MIN_RUNS:
        return Verdict("too-little-data", _too_few(seen.canary["runs"], "The canary"))
    return Verdict("clear", "Every failure with a known cause is of a type that other versions have had.")


def _complaints(seen: Observed, previous: State | None) -> Verdict:
    behaviours = [kind for kind in seen.failures.kinds if kind.canary_complaints or kind.baseline_complaints]
    sightings: list[Sighting] = []
    for kind in (kind for kind in behaviours if kind.canary_complaints):
        canary = Count(kind.canary_complaints, seen.canary["runs"])
        baseline = Count(kind.baseline_complaints, seen.baseline["runs"])
        fired = is_concentrated(canary, baseline, len(behaviours), has_fired=previous == "fired")
        own = _sighting(kind, fired=fired)
        sightings.append(
            {**own, "runs": canary.hits, "baseline_runs": baseline.hits, "example_run": kind.complaint_example}
        )
    total = f"{_count(seen.canary['complaints'], 'run')} drew a complaint, a correction or a thumbs-down"
    if most := max((one["runs"] for one in sightings if one["fired"]), default=0):
        summary = f"{total}, {most:,} of them for one behaviour: more than the baseline's rate explains."
        return Verdict("fired", summary, tuple(sightings))
    for name, side in (("The canary", seen.canary), ("The baseline", seen.baseline)):
        if side["runs"] < MIN_RUNS:
            return Verdict("too-little-data", _too_few(side["runs"], name), tuple(sightings))
    return Verdict("clear", f"{total}. No one behaviour stands out from the baseline.", tuple(sightings))


def _sighting(kind: Kind, *, fired: bool) -> Sighting:
    return {
        "runs": kind.canary,
        "baseline_runs": kind.baseline,
        "example_run": kind.example,
        "cluster": kind.cluster,
        "cases": kind.critical_cases,
        "fired": fired,
    }


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}"


def _too_few(runs: int, whose: str) -> str:
    return f"{whose} has {_count(runs, 'run')}, and this needs {MIN_RUNS}."


TRIGGERS: dict[str, tuple[str, Callable[[Observed, State | None], Verdict]]] = {
    "critical-recurrence": ("A critical case's failure recurs", _critical_recurrence),
    "failure-rate": ("The failure rate rises", _failure_rate),
    "new-failure-type": ("A new failure type appears", _new_failure_type),
    "complaints": ("Complaints concentrate on one behaviour", _complaints),
}
