"""The project's failures by kind, as clustering would group them, with where each kind has been seen."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import Count, Min, Q

from attribution.clusters.recognising import recognise
from attribution.models import Candidate
from firstfault.canary.sides import belongs_to
from firstfault.canary.unreviewed import unreviewed_twins
from firstfault.models import Watch
from regressions.models import StoredCase

COUNTED = "run__counted__"


@dataclass
class Kind:
    cluster: int | None = None
    # Runs of any other version, at any time.
    elsewhere: int = 0
    # Only a review sets it apart from a kind that other versions have had.
    is_familiar: bool = False
    # Of each side: runs whose cause is more than a guess, and runs that drew a complaint.
    canary: int = 0
    baseline: int = 0
    canary_complaints: int = 0
    baseline_complaints: int = 0
    confirmed: int = 0
    # The first of `canary`, and of `canary_complaints`.
    example: int | None = None
    complaint_example: int | None = None
    critical_cases: list[int] = field(default_factory=list)


class Kinds(NamedTuple):
    kinds: list[Kind]
    # Active critical cases that can be watched for, and those that have no run with a known cause to compare with.
    watched_cases: int
    unwatched_cases: int


def failure_kinds(watch: Watch) -> Kinds:
    project = watch.project
    cases = project.cases.filter(status=StoredCase.Status.ACTIVE, critical=True, known_failing=False)
    origins = dict(cases.values_list("pk", "attribution__run"))
    sources = project.candidates.filter(pk__in=origins.values(), is_explained=True).in_bulk()
    counts, firsts = _measures(watch)
    clustered = project.candidates.filter(cluster__isnull=False).values("cluster_id")
    waiting = project.candidates.filter(cluster=None, symptom__gt="").values("symptom", "wording")
    groups: list[Any] = [
        group for rows in (clustered, waiting) for group in rows.annotate(first=Min("pk"), **counts, **firsts)
    ]
    stand_ins = {
        group["first"]: Candidate(
            pk=group["first"], **{name: group[name] for name in ("cluster_id", "symptom", "wording") if name in group}
        )
        for group in groups
    }
    seemingly_new = [group["example"] for group in groups if group["confirmed"] and not group["elsewhere"]]
    twins = unreviewed_twins(project, [*sources, *seemingly_new])
    explained_twins = [twin for twin in twins.values() if twin.is_explained]
    recognised = recognise(project, [*(sources | stand_ins).values(), *explained_twins])
    twin_kinds = {run: recognised[twin.pk].kind for run, twin in twins.items() if twin.pk in recognised}
    kinds: dict[str, Kind] = defaultdict(Kind)
    for group in groups:
        kind = kinds[recognised[group["first"]].kind]
        kind.cluster = recognised[group["first"]].cluster_id
        for name in counts:
            setattr(kind, name, getattr(kind, name) + group[name])
        for name in firsts:
            setattr(kind, name, min(filter(None, (getattr(kind, name), group[name])), default=None))
    for kind in list(kinds.values()):
        kind.is_familiar = kind.example in twin_kinds and bool(kinds[twin_kinds[kind.example]].elsewhere)
    watched = 0
    for case, run in origins.items():
        if run in sources and run in recognised:
            own = recognised[run].kind
            for name in {own, twin_kinds.get(run, own)}:
                kinds[name].critical_cases.append(case)
            # Where only a reviewer knew the cause, a recurrence would go unnoticed until it was reviewed too.
            watched += run in twin_kinds or run not in twins
    return Kinds(list(kinds.values()), watched, len(origins) - watched)


def _measures(watch: Watch) -> tuple[dict[str, Any], dict[str, Any]]:
    canary, baseline = belongs_to(watch, "canary", COUNTED), belongs_to(watch, "baseline", COUNTED)
    is_confirmed, complained = Q(run__counted__is_confirmed=True), Q(run__counted__has_complaint=True)
    is_failure = (Q(run__counted__is_flagged=True) | is_confirmed) & Q(is_explained=True)
    tests = {
        "elsewhere": ~Q(run__counted__version=watch.version) & Q(run__counted__isnull=False),
        "canary": canary & is_failure,
        "baseline": baseline & is_failure,
        "canary_complaints": canary & complained,
        "baseline_complaints": baseline & complained,
        "confirmed": canary & is_failure & is_confirmed,
    }
    firsts = {"example": tests["canary"], "complaint_example": tests["canary_complaints"]}
    return (
        {name: Count("pk", filter=test) for name, test in tests.items()},
        {name: Min("pk", filter=test) for name, test in firsts.items()},
    )
