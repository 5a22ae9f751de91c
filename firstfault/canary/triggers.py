"""The four reasons to roll back. What they say is made of counts, so it can be stored and sent anywhere."""

from collections.abc import Callable
from typing import NamedTuple, TypedDict

from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext, ngettext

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


class StoredTrigger(Trigger):
    # The summary in each other language, since a page cannot afford to judge the runs again.
    translations: dict[str, str]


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
    triggers: list[StoredTrigger] = []
    for trigger_id, (name, test) in TRIGGERS.items():
        verdicts = {
            code: translation.override(code)(test)(seen, previous.get(trigger_id)) for code, _ in settings.LANGUAGES
        }
        state, summary, sightings = verdicts.pop(settings.LANGUAGE_CODE)
        kept = sorted(sightings, key=lambda one: (not one["fired"], -one["runs"]))[:SIGHTINGS_KEPT]
        translations = {code: verdict.summary for code, verdict in verdicts.items()}
        triggers.append(
            {
                "id": trigger_id,
                "name": name,
                "state": state,
                "summary": summary,
                "sightings": kept,
                "translations": translations,
            }
        )
    return list(triggers)


def _critical_recurrence(seen: Observed, previous: State | None) -> Verdict:
    """One run is enough: the release gate said that this failure was gone."""
    kinds, watched, unwatched = seen.failures
    unseen = gettext("{cases} cannot be watched for: no run with a known cause.").format(cases=_cases(unwatched))
    blind = f" {unseen}" * bool(unwatched)
    if back := [kind for kind in kinds if kind.critical_cases and kind.canary]:
        runs = _runs(sum(kind.canary for kind in back))
        summary = gettext("{runs} failed in the way that a critical case records.").format(runs=runs)
        return Verdict("fired", summary + blind, tuple(_sighting(kind, fired=True) for kind in back))
    if not watched:
        return Verdict("clear", gettext("There is no critical case to watch for.") + blind)
    if seen.canary["runs"] < MIN_RUNS:
        return Verdict("too-little-data", _too_few(seen.canary["runs"], gettext("The canary")) + blind)
    return Verdict(
        "clear", gettext("No run failed like the {cases} watched for.").format(cases=_cases(watched)) + blind
    )


def _failure_rate(seen: Observed, previous: State | None) -> Verdict:
    """Many runs never get an outcome, so the share that screening flags is tested as well."""
    sides = (seen.canary, seen.baseline)
    if not all(side["runs"] for side in sides):
        lacking = (
            gettext("The baseline has no runs yet.") if seen.canary["runs"] else gettext("The canary has no runs yet.")
        )
        return Verdict("too-little-data", lacking)
    measures = {
        "Failed": [Count(side["failed"], side["known"]) for side in sides],
        "Flagged": [Count(side["flagged"], side["runs"]) for side in sides],
    }
    states = {name: judge_rate(new, old, seen.threshold, previous) for name, (new, old) in measures.items()}
    rates = " ".join(
        gettext("{name}: {canary:.1%} against {baseline:.1%}.").format(
            name=gettext(name), canary=canary.rate, baseline=baseline.rate
        )
        for name, (canary, baseline) in measures.items()
        if canary.runs and baseline.runs
    )
    limit = gettext("{points:g} percentage points").format(points=seen.threshold * 100)
    if "fired" in states.values():
        return Verdict(
            "fired",
            gettext("{rates} The rise went past {limit}, by more than chance explains.").format(
                rates=rates, limit=limit
            ),
        )
    has_outcomes = all(2 * side["known"] >= side["runs"] for side in sides)
    if states["Flagged"] == "clear" and (states["Failed"] == "clear" or not has_outcomes):
        note = "" if has_outcomes else gettext(" Most runs have no outcome, so this rests on the flagged share.")
        return Verdict(
            "clear", gettext("{rates} That is within {limit}.{note}").format(rates=rates, limit=limit, note=note)
        )
    return Verdict(
        "too-little-data",
        gettext("{rates} Too few runs to show a rise of {limit}, or to rule one out.").format(rates=rates, limit=limit),
    )


def _new_failure_type(seen: Observed, previous: State | None) -> Verdict:
    if seen.history < MIN_RUNS:
        return Verdict("too-little-data", _too_few(seen.history, gettext("The record of other versions")))
    share = seen.canary["runs"] / (seen.canary["runs"] + seen.history)
    known = [kind.elsewhere + kind.canary for kind in seen.failures.kinds if kind.elsewhere]
    new = [kind for kind in seen.failures.kinds if kind.canary and not (kind.elsewhere or kind.is_familiar)]
    if new and previous != "fired" and seen.waiting > seen.history * UNSCREENED_SHARE:
        return Verdict("too-little-data", gettext("Too many runs are still being screened to say what was never seen."))
    sizes = {kind.canary for kind in new}
    telling = {size for size in sizes if is_really_new(size, share, known, has_fired=previous == "fired")}
    sightings = tuple(_sighting(kind, fired=bool(kind.confirmed) or kind.canary in telling) for kind in new)
    if fired := sum(one["fired"] for one in sightings):
        return Verdict(
            "fired", gettext("{types} that no other version has had.").format(types=_types(fired)), sightings
        )
    if sightings:
        types = _types(len(new))
        summary = gettext(
            "{types} that no other version has had, but so rare that it could be chance. "
            "Review the runs: confirming one fires this trigger, and dismissing them clears it."
        ).format(types=types)
        return Verdict("too-little-data", summary, sightings)
    if seen.canary["runs"] < MIN_RUNS:
        return Verdict("too-little-data", _too_few(seen.canary["runs"], gettext("The canary")))
    return Verdict("clear", gettext("Every failure with a known cause is of a type that other versions have had."))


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
    total = gettext("{runs} drew a complaint, a correction or a thumbs-down").format(
        runs=_runs(seen.canary["complaints"])
    )
    if most := max((one["runs"] for one in sightings if one["fired"]), default=0):
        summary = gettext(
            "{total}, {most:,} of them for one behaviour: more than the baseline's rate explains."
        ).format(total=total, most=most)
        return Verdict("fired", summary, tuple(sightings))
    for name, side in ((gettext("The canary"), seen.canary), (gettext("The baseline"), seen.baseline)):
        if side["runs"] < MIN_RUNS:
            return Verdict("too-little-data", _too_few(side["runs"], name), tuple(sightings))
    return Verdict(
        "clear",
        gettext("{total}. No one behaviour stands out from the baseline.").format(total=total),
        tuple(sightings),
    )


def _sighting(kind: Kind, *, fired: bool) -> Sighting:
    return {
        "runs": kind.canary,
        "baseline_runs": kind.baseline,
        "example_run": kind.example,
        "cluster": kind.cluster,
        "cases": kind.critical_cases,
        "fired": fired,
    }


def _runs(number: int) -> str:
    return ngettext("{number:,} run", "{number:,} runs", number).format(number=number)


def _cases(number: int) -> str:
    return ngettext("{number:,} critical case", "{number:,} critical cases", number).format(number=number)


def _types(number: int) -> str:
    return ngettext("{number:,} failure type", "{number:,} failure types", number).format(number=number)


def _too_few(runs: int, whose: str) -> str:
    return gettext("{whose} has {runs}, and this needs {least}.").format(whose=whose, runs=_runs(runs), least=MIN_RUNS)


TRIGGERS: dict[str, tuple[str, Callable[[Observed, State | None], Verdict]]] = {
    "critical-recurrence": ("A critical case's failure recurs", _critical_recurrence),
    "failure-rate": ("The failure rate rises", _failure_rate),
    "new-failure-type": ("A new failure type appears", _new_failure_type),
    "complaints": ("Complaints concentrate on one behaviour", _complaints),
}
