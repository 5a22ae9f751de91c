"""The list of runs, and one run with its steps."""

import base64
import binascii
import re
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from attribution import chains
from attribution.categories import CATEGORIES
from attribution.event_findings import PROBLEM_KINDS
from attribution.models import Attribution, Candidate, Reason
from attribution.pools.filters import OUTCOME_CHOICES, RUN_ORDER, RunFilter, apply, known_filters
from attribution.review import leases, markup, recording, timeline, viewing
from attribution.review.minimap import minimap
from attribution.review.viewing import Viewing
from attribution.views.filtering import filter_row, given_filters
from ingest.models import Snapshot, StoredRun
from workspace.access import ProjectRequest, project_page
from workspace.errors import RefusalError
from workspace.paging import page_of, whole_number
from workspace.permissions import Permission

# Never SVG, which can carry script.
INLINE_IMAGE = re.compile(r"data:(image/(?:png|jpeg|gif|webp));base64,")
PROBLEMS_SHOWN = 100
GOAL_SHOWN, PROMPT_SHOWN = 6000, 100_000
# (value, name, key)
CONFIDENCES = ((0.9, "High", "h"), (0.7, "Medium", "m"), (0.3, "Low", "l"))


@project_page()
def runs(request: ProjectRequest) -> HttpResponse:
    rows = request.project.runs.defer(*StoredRun.HEAVY_FIELDS).order_by(*RUN_ORDER)
    try:
        rows, problem = apply(RunFilter(request.GET, rows)), None
    except RefusalError as refusal:
        rows, problem = rows.none(), refusal
    context = {
        "page": page_of(rows.select_related("candidate"), request),
        "problem": problem,
        "outcomes": OUTCOME_CHOICES,
        **filter_row(given_filters(request, RunFilter), ("outcome",)),
    }
    return render(request, "attribution/runs.html", context)


@project_page()
def run(request: ProjectRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(request.project.runs, pk=pk)
    history = list(row.attributions.select_related("reviewer").prefetch_related("cases"))
    review = next((entry for entry in history if entry.is_current), None)
    seen = viewing.as_reviewed(row, review) if review and "latest" not in request.GET else viewing.view(row)
    candidate = Candidate.objects.filter(run=row).select_related("assignee", "cluster", "duplicate_of__run").first()
    is_open = bool(candidate and candidate.state != Candidate.State.REVIEWED and Permission.REVIEW in request.may)
    suggestions = seen.suggestions
    opening: Any = review if review and review.step else next(iter(suggestions), None)
    focus = whole_number(request.GET.get("step")) or (opening and opening.step)
    context = {
        "seen": seen,
        "candidate": candidate,
        "review": review,
        "history": history,
        "opening": opening,
        "focus": focus if focus and focus <= len(seen.run.steps) else None,
        "suggestions": [
            (found, [like for like in seen.ranking.similar if like.step == found.step]) for found in suggestions
        ],
        "is_opening": True,
        "holds_lease": is_open and leases.take(row.pk, request.user),
        "lease_holder": leases.holder(row.pk, request.user),
        "minimap": minimap(seen),
        "goal": timeline.excerpt(markup.request_in(seen.run.goal), GOAL_SHOWN, markup.prose),
        "later_requests": timeline.later_requests(seen.run),
        "reasons": _reasons(seen),
        "system_prompts": [
            (thread, timeline.excerpt(text, PROMPT_SHOWN)) for thread, text in seen.run.system_prompts.items()
        ],
        "problems": [(problem, PROBLEM_KINDS.get(problem.kind)) for problem in seen.heard.problems[:PROBLEMS_SHOWN]],
        "facts": list(filter(None, (row.family, row.version, row.model, row.environment, row.format))),
        "marks": sorted(
            {best.step for best in suggestions} | {hit.step for hit in seen.examination.findings if hit.step}
        ),
        "confidences": CONFIDENCES,
        "confidence": _opening_confidence(review),
        "stages": chains.stages(seen.run),
        "gaps": chains.gaps(seen.run),
        "categories": CATEGORIES,
        "layers": Attribution.Layer.choices,
        "query": urlencode(known_filters(request.GET)),
        "just_reviewed": recording.own_review(request.project, request.user, whole_number(request.GET.get("done"))),
    }
    return render(request, "attribution/run.html", context | _window(seen, timeline.window_around(seen.run, focus)))


@project_page()
def steps(request: ProjectRequest, pk: int) -> HttpResponse:
    """More of the timeline: `after`, `before` or `around` a step, or one step in `full`."""
    seen = viewing.view(*requested_state(request, pk))
    after, before, around, full = (
        whole_number(request.GET.get(name)) for name in ("after", "before", "around", "full")
    )
    if full:
        context = _window(seen, timeline.window_from(seen.run, full, full), expanded=True) | {"earlier": 0, "later": 0}
    elif after:
        context = _window(seen, timeline.window_from(seen.run, after + 1)) | {"earlier": 0}
    elif before:
        context = _window(seen, timeline.window_from(seen.run, before - timeline.WINDOW, before - 1)) | {"later": 0}
    else:
        context = _window(seen, timeline.window_around(seen.run, around)) | {"is_opening": True}
    return render(request, "attribution/steps.html", {"seen": seen, "is_opening": False} | context)


@project_page()
def image(request: ProjectRequest, pk: int, step: int, index: int) -> HttpResponse:
    """Only an image that the trajectory itself holds. A URL or a path in it is never followed."""
    try:
        media = viewing.view(*requested_state(request, pk)).run.step(step).media[index]
        if not (header := INLINE_IMAGE.match(media)):
            raise Http404
        return HttpResponse(base64.b64decode(media[header.end() :]), header[1])
    except (IndexError, binascii.Error, ValueError) as error:
        raise Http404 from error


def requested_state(request: ProjectRequest, pk: int) -> tuple[StoredRun, Snapshot | None]:
    row = get_object_or_404(request.project.runs, pk=pk)
    snapshot_id = whole_number(request.POST.get("snapshot") or request.GET.get("snapshot"))
    return row, get_object_or_404(row.snapshots, pk=snapshot_id, pinned=True) if snapshot_id else None


def _reasons(seen: Viewing) -> list[Reason]:
    """The heading gives the outcome, so it is a reason only where a verifier reported it."""
    has_verifier = any(signal.kind == Reason.Source.VERIFIER for signal in seen.heard.signals)
    return [reason for reason in seen.examination.reasons if has_verifier or reason.source != Reason.Source.VERIFIER]


def _opening_confidence(review: Attribution | None) -> float:
    given = review.confidence if review and review.confidence is not None and not review.needs_second_look else 1
    return min((value for value, _, _ in CONFIDENCES), key=lambda value: abs(value - given))


def _window(seen: Viewing, numbers: range, *, expanded: bool = False) -> dict[str, Any]:
    address = reverse("steps", args=[seen.row.project.slug, seen.row.pk])
    return {
        "steps": timeline.step_views(seen, numbers, expanded=expanded),
        "numbers": numbers,
        "steps_url": f"{address}?snapshot={seen.snapshot.pk}&" if seen.snapshot else f"{address}?",
        "earlier": numbers.start - 1 if numbers else 0,
        "later": len(seen.run.steps) - numbers[-1] if numbers else 0,
    }
