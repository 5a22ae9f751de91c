"""What the stored results say over time."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Exists, Max, Min, OuterRef, QuerySet

from attribution.pools.rulebook import settings_of
from regressions.gate.checks import CHECKS, FamilyChange, by_family
from regressions.gate.decisions import compare
from regressions.gate.drills import Drilled, drill
from regressions.models import CheckOutcome, GateDecision, ResultSet, StoredCase, StoredResult
from regressions.runner.results import CaseResult
from workspace.models import Project

VERSIONS_SHOWN = 6
SETS_SEARCHED = 200
MOST_NEVER_PASSED = 500


class NeverPassed(NamedTuple):
    id: str
    failures: int
    since: datetime
    # None for a case that only the repository has.
    row: StoredCase | None


class CheckRecord(NamedTuple):
    name: str
    guards_against: str
    ran: int
    blocked: int
    waived: int
    unknown: int
    last_blocked: datetime | None


def case_history(project: Project, case_id: str) -> QuerySet[StoredResult]:
    """Newest first, under every id that the case has had."""
    ids = {case_id, *project.cases.filter(key=case_id).values_list("versions__key", flat=True)} - {None}
    return project.results.filter(key__in=ids).select_related("result_set").order_by("-pk")


def latest_by_version(project: Project) -> list[ResultSet]:
    """The newest results of each of the latest versions, oldest version first."""
    newest: dict[str | int, int] = {}
    for pk, version in project.result_sets.values_list("pk", "agent_version")[:SETS_SEARCHED]:
        newest.setdefault(version or pk, pk)
    return list(project.result_sets.filter(pk__in=list(newest.values())[:VERSIONS_SHOWN]).order_by("pk"))


def default_baseline(results: ResultSet) -> ResultSet | None:
    """The one that the gate last used, else the latest earlier results of another version."""
    if decided := results.decisions.select_related("baseline").first():
        return decided.baseline
    earlier = results.project.result_sets.filter(pk__lt=results.pk)
    return earlier.exclude(agent_version=results.agent_version).first() or earlier.first()


def family_changes(results: list[CaseResult], baseline: list[CaseResult]) -> list[FamilyChange]:
    return [change for change, _ in by_family(compare(results, baseline).pairs)]


def never_passed(project: Project) -> list[NeverPassed]:
    """Cases that have failed and never passed: those in the workbench, and the others of the latest results."""
    same_case = project.results.filter(key=OuterRef("key"))
    has_passed, has_failed = Exists(same_case.filter(verdict="pass")), Exists(same_case.filter(verdict="fail"))
    stored = project.cases.filter(has_failed, ~has_passed).defer("document", "notes")
    rows = {row.key: row for row in stored}
    latest = StoredResult.objects.filter(~has_passed, result_set=project.result_sets.first(), verdict="fail")
    ids = {*rows, *latest.values_list("key", flat=True)}
    ids -= {row.key for row in stored if row.status == StoredCase.Status.RETIRED}
    failures = project.results.filter(key__in=sorted(ids)[:MOST_NEVER_PASSED], verdict="fail")
    counted = failures.values_list("key").annotate(times=Count("*"), since=Min("result_set__created_at"))
    return [NeverPassed(key, times, since, rows.get(key)) for key, times, since in counted.order_by("-times", "key")]


def check_records(project: Project) -> list[CheckRecord]:
    outcomes = CheckOutcome.objects.filter(decision__project=project).exclude(status="skipped")
    counted = outcomes.values_list("name", "status").annotate(times=Count("*"), last=Max("decision__created_at"))
    times = {(name, status): number for name, status, number, _ in counted}
    last_blocked = {name: last for name, status, _, last in counted if status == "blocked"}
    return [
        CheckRecord(
            name=name,
            guards_against=definition.guards_against,
            ran=sum(number for (check, _), number in times.items() if check == name),
            blocked=times.get((name, "blocked"), 0),
            waived=times.get((name, "waived"), 0),
            unknown=times.get((name, "unknown"), 0),
            last_blocked=last_blocked.get(name),
        )
        for name, definition in CHECKS.items()
    ]


def stopped_by(decisions: QuerySet[GateDecision], check: str) -> QuerySet[GateDecision]:
    """Those in which the check blocked or was waived; with no check, all."""
    stopped = decisions.filter(outcomes__name=check, outcomes__status__in=("blocked", "waived"))
    return stopped if check in CHECKS else decisions


def drill_project(project: Project) -> list[Drilled]:
    rows = project.cases.filter(status=StoredCase.Status.ACTIVE).order_by("key")
    return drill((row.case for row in rows.iterator()), settings_of(project))
