"""The pages of results, the gate's decisions and the drill."""

from collections import Counter
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext, gettext_lazy

from regressions.gate import Decision, Waiver, decide
from regressions.gate.checks import CHECKS
from regressions.gate.reports import CASE_LISTS, HEADLINES
from regressions.models import ResultSet
from regressions.releases import history
from regressions.releases.recording import record_decision
from regressions.runner.reports.summary import means, noteworthy
from workspace.access import ProjectRequest, project_page
from workspace.errors import RefusalError
from workspace.paging import page_of, whole_number
from workspace.permissions import Permission

TIERS = {
    1: gettext_lazy("Tier 1: prompts, skills"),
    2: gettext_lazy("Tier 2: tool descriptions, parameters"),
    3: gettext_lazy("Tier 3: docs, comments, logs"),
}
BASELINES_OFFERED = 50


@project_page()
def results(request: ProjectRequest) -> HttpResponse:
    versions = history.latest_by_version(request.project)
    families = sorted({family for version in versions for family in version.families})
    context = {
        "page": page_of(request.project.result_sets.defer("families").prefetch_related("decisions"), request),
        "versions": versions,
        "families": [(family, [version.families.get(family) for version in versions]) for family in families],
    }
    return render(request, "regressions/results.html", context)


@project_page(post=Permission.CI)
def result_set(request: ProjectRequest, pk: int) -> HttpResponse:
    sets, asked = request.project.result_sets, request.POST or request.GET
    shown, chosen = get_object_or_404(sets, pk=pk), whole_number(asked.get("baseline"))
    baseline = get_object_or_404(sets, pk=chosen) if chosen else history.default_baseline(shown)
    tier = number if (number := whole_number(asked.get("tier")) or 1) in TIERS else 1
    if request.method == "POST":
        return _record(request, shown, baseline, tier)
    now, before = shown.results, baseline.results if baseline else []
    was = {result.id: result for result in before}
    notable = noteworthy(now)
    ordered = notable + [result for result in now if result.standing == "pass" and not result.flaky]
    offered = list(sets.exclude(pk=pk).defer("families")[:BASELINES_OFFERED])
    context = {
        "shown": shown,
        "baseline": baseline,
        "baselines": offered if baseline is None or baseline in offered else [*offered, baseline],
        "tier": tier,
        "tiers": TIERS.items(),
        "means": means(now),
        "families": history.family_changes(now, before),
        "decisions": shown.decisions.select_related("baseline"),
        "page": page_of([(result, was.get(result.id)) for result in ordered], request),  # type: ignore[arg-type]
    }
    return render(
        request, "regressions/result_set.html", context | (_told(decide(now, before, tier)) if baseline else {})
    )


@project_page()
def gate(request: ProjectRequest) -> HttpResponse:
    rows, check = request.project.gate_decisions.select_related("results", "baseline"), request.GET.get("check")
    check = check if check in CHECKS else ""
    rows = history.stopped_by(rows, check)
    context = {"checks": history.check_records(request.project), "check": check, "page": page_of(rows, request)}
    return render(request, "regressions/gate.html", context)


@project_page()
def gate_decision(request: ProjectRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(request.project.gate_decisions.select_related("results", "baseline"), pk=pk)
    return render(
        request, "regressions/gate_decision.html", {"row": row, "tier": TIERS[row.tier]} | _told(row.decision)
    )


@project_page()
def case_history(request: ProjectRequest) -> HttpResponse:
    case_id = request.GET.get("id", "").replace("\x00", "")
    context = {
        "case_id": case_id,
        "row": request.project.cases.filter(key=case_id).defer("document").first(),
        "page": page_of(history.case_history(request.project, case_id), request),
    }
    return render(request, "regressions/case_history.html", context)


@project_page()
def never_passed(request: ProjectRequest) -> HttpResponse:
    return render(request, "regressions/never_passed.html", {"cases": history.never_passed(request.project)})


@project_page(post=Permission.READ)
def drill(request: ProjectRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "regressions/drill.html")
    rows = sorted(history.drill_project(request.project), key=lambda row: (not row.is_broken, row.outcome == "caught"))
    context = {"has_run": True, "rows": rows, "outcomes": Counter(row.outcome for row in rows).most_common()}
    return render(request, "regressions/drill.html", context)


def _record(request: ProjectRequest, shown: ResultSet, baseline: ResultSet | None, tier: int) -> HttpResponse:
    if baseline is None:
        raise RefusalError(gettext("The gate needs other results as its baseline."))
    reason, approver = (request.POST.get(name, "").replace("\x00", "") for name in ("reason", "approver"))
    waiver = Waiver(reason=reason, approver=approver) if reason or approver else None
    return redirect(record_decision(shown, baseline, tier, waiver, request.user))


def _told(decision: Decision) -> dict[str, Any]:
    blocked = [check for check in decision.checks if check.status == "blocked"]
    return {
        "decision": decision,
        "headline": HEADLINES[decision.verdict][0],
        "remarks": [(label, ids) for name, label in CASE_LISTS.items() if (ids := getattr(decision, name))],
        "is_waivable": any(all(problem.waivable for problem in check.problems) for check in blocked),
    }
