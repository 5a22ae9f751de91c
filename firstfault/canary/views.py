"""The list of watches, and one watch."""

from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.translation import get_language, gettext, gettext_lazy

from firstfault.canary import destinations, sides, watches, webhooks
from firstfault.canary.warnings import warnings
from firstfault.canary.watches import RollbackSerializer, WatchSerializer
from firstfault.models import Watch
from firstfault.overview.listing import for_listing
from firstfault.overview.totals import runs_by_version
from firstfault.overview.validating import checked
from workspace.access import ProjectRequest, project_page
from workspace.errors import RefusalError
from workspace.paging import page_of
from workspace.permissions import Permission

VERSIONS_OFFERED = 200
CHANGES_SHOWN = 20
COUNT_NAMES = {
    "runs": gettext_lazy("Runs"),
    "known": gettext_lazy("With an outcome"),
    "failed": gettext_lazy("Failed"),
    "flagged": gettext_lazy("Flagged"),
    "complaints": gettext_lazy("Drew a complaint"),
}


@project_page(post=Permission.CI)
def canary(request: ProjectRequest) -> HttpResponse:
    if request.method != "POST":
        return _list(request)
    given: dict[str, Any] = {name: value for name, value in request.POST.dict().items() if value.strip()}
    given["families"] = [name for name in given.get("families", "").replace("，", ",").split(",") if name.strip()]
    try:
        return redirect(watches.start(request.project, request.user, checked(WatchSerializer, given)))
    except RefusalError as refusal:
        return _list(request, problem=refusal)


@project_page(post=Permission.CI)
def watch(request: ProjectRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(request.project.watches, pk=pk)
    if request.method == "POST":
        given = request.POST.dict() | {"rehearsed_on": request.POST.get("rehearsed_on") or None}
        watches.set_rollback(found, request.user, checked(RollbackSerializer, given))
        messages.success(request, gettext("The rollback plan is saved."))
        return redirect(found)
    elapsed = ((found.closed_at or timezone.now()) - found.starts_at) / timedelta(hours=1) / found.hours
    context = {
        "watch": found,
        "warnings": warnings(found),
        "elapsed": min(max(elapsed, 0), 1),
        "triggers": _with_titles(found),
        "counts": _counts(found) if found.evaluation else [],
        "changes": found.changes.defer("body")[:CHANGES_SHOWN],
    }
    return render(request, "canary/watch.html", context)


@project_page()
def runs(request: ProjectRequest, pk: int, side: str, subset: str) -> HttpResponse:
    found = get_object_or_404(request.project.watches, pk=pk)
    page = page_of(for_listing(sides.runs_of(found, side, subset)), request)
    return render(
        request, "canary/runs.html", {"watch": found, "side": side, "name": COUNT_NAMES[subset], "page": page}
    )


@project_page(get=None, post=Permission.CI)
def close(request: ProjectRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(request.project.watches, pk=pk)
    watches.close(found, request.user)
    return redirect(found)


@project_page(get=None, post=Permission.ADMIN)
def webhook(request: ProjectRequest) -> HttpResponse:
    if "remove" in request.POST:
        webhooks.remove_webhook(request.project, request.user)
        messages.success(request, gettext("The webhook is removed."))
        return redirect("canary", request.project.slug)
    saved = webhooks.set_webhook(request.project, request.user, request.POST.get("url", ""))
    response = _list(request, secret=saved.secret)
    add_never_cache_headers(response)
    return response


def _list(request: ProjectRequest, **extra: Any) -> HttpResponse:
    project = request.project
    context = {
        "page": page_of(project.watches.all(), request),
        "versions": sorted(filter(None, runs_by_version(project)), reverse=True)[:VERSIONS_OFFERED],
        "webhook": webhooks.webhook_of(project),
        "is_single_user": destinations.is_single_user(),
        "threshold": Watch().threshold,
    }
    return render(request, "canary/watches.html", context | extra)


def _counts(found: Watch) -> list[dict[str, Any]]:
    rows = []
    for subset, name in COUNT_NAMES.items():
        cells = []
        for side in sides.SIDES:
            counts = found.evaluation[side]
            whole = counts["known" if subset == "failed" else "runs"]
            cells.append((side, counts[subset], f"{counts[subset] / whole:.1%}" if whole and subset != "runs" else ""))
        rows.append({"subset": subset, "name": name, "cells": cells})
    return rows


def _with_titles(found: Watch) -> list[dict[str, Any]]:
    """Looked up on each visit, so that a watch stores no word of a run that may be deleted."""
    triggers: list[dict[str, Any]] = found.evaluation.get("triggers", [])
    sightings = [sighting for trigger in triggers for sighting in trigger["sightings"]]
    examples = found.project.candidates.filter(pk__in=[sighting["example_run"] for sighting in sightings])
    titles = {pk: ": ".join(filter(None, words)) for pk, *words in examples.values_list("pk", "symptom", "wording")}
    cases = found.project.cases.filter(pk__in=[case for sighting in sightings for case in sighting["cases"]])
    keys = dict(cases.values_list("pk", "key"))
    for trigger in triggers:
        trigger["summary"] = trigger.get("translations", {}).get(get_language(), trigger["summary"])
    for sighting in sightings:
        sighting["title"] = titles.get(sighting["example_run"])
        sighting["case_keys"] = [(case, keys[case]) for case in sighting["cases"] if case in keys]
    return triggers
