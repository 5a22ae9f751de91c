"""The queue, its pools, and what can be done to many candidates at once."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext

from attribution.models import Candidate, Reason
from attribution.models.reviews import CATEGORY_CHOICES
from attribution.pools import listing
from attribution.pools.due import due_runs
from attribution.pools.filters import known_filters, matching
from attribution.review import learning, leases, recording, viewing
from attribution.rules import all_rules
from attribution.views.filtering import filter_row
from workspace.access import ProjectRequest, back, project_page
from workspace.errors import RefusalError
from workspace.paging import page_of, whole_number
from workspace.permissions import Permission
from workspace.projects import members_who_may

LISTED_FIELDS = (
    *("state", "suspicion", "step", "category", "headline", "leased_until", "project_id"),
    *("assignee__username", "leased_by__username"),
    *(f"run__{name}" for name in ("key", "goal", "family", "version", "model", "occurred_at", "step_count")),
)
PENDING_COUNTED = 10_000


@project_page()
def queue(request: ProjectRequest) -> HttpResponse:
    project, filters = request.project, known_filters(request.GET)
    try:
        candidates, problem = matching(project, filters), None
    except RefusalError as refusal:
        candidates, problem = Candidate.objects.none(), refusal
    rows = candidates.select_related("run", "assignee", "leased_by").only(*LISTED_FIELDS).prefetch_related("reasons")
    pools = listing.pools(project, request.user)
    context = {
        "page": page_of(rows, request),
        "problem": problem,
        **filter_row(filters, ("rule", "category", "source", "state")),
        "pools": [(pool, urlencode(pool.filters)) for pool in pools],
        "pool": next((pool for pool in pools if pool.filters == filters), None),
        "queued": next(pool.size for pool in pools if not pool.filters),
        "second_looks": next(pool.size for pool in pools if pool.filters == listing.SECOND_LOOK),
        "pending": due_runs(project).values("pk")[:PENDING_COUNTED].count(),
        "has_runs": project.runs.exists(),
        "rules": all_rules(),
        "categories": CATEGORY_CHOICES,
        "sources": Reason.Source.choices,
        "states": Candidate.State.choices,
        "reviewers": members_who_may(project, Permission.REVIEW),
        "just_reviewed": recording.own_review(project, request.user, whole_number(request.GET.get("done"))),
        "now": timezone.now(),
    }
    return render(request, "attribution/queue.html", context)


@project_page(get=Permission.REVIEW)
def next_run(request: ProjectRequest) -> HttpResponse:
    return go_to_next(request, whole_number(request.GET.get("after")))


@project_page(get=Permission.REVIEW)
def prepare_next(request: ProjectRequest, pk: int) -> HttpResponse:
    """Read the run that would come next while the reviewer is busy with this one. It is not leased."""
    project = request.project
    waiting = matching(project, known_filters(request.GET))
    if run_id := next(leases.in_line(waiting, request.user, project.candidates.filter(pk=pk).first()), None):
        seen = viewing.view(project.runs.get(pk=run_id))
        learning.ranking(seen.row, seen.study)
    return HttpResponse(status=204)


def go_to_next(request: ProjectRequest, after: int | None, done: int | None = None) -> HttpResponse:
    """Open the next free candidate under the filters in the address; or the queue, which says what is left."""
    project, filters = request.project, known_filters(request.GET)
    previous = project.candidates.filter(pk=after).first() if after else None
    waiting = matching(project, filters)
    run_id = leases.take_next(waiting, request.user, previous)
    if not run_id and waiting.exclude(pk=after or 0).exists():
        messages.info(request, gettext("The runs that are left are open or assigned to someone else."))
    place = reverse("run", args=[project.slug, run_id]) if run_id else reverse("queue", args=[project.slug])
    query = urlencode(filters | ({"done": str(done)} if done else {}))
    return redirect(f"{place}?{query}" if query else place)


@project_page(get=None, post=Permission.REVIEW)
def bulk(request: ProjectRequest) -> HttpResponse:
    chosen = [number for number in map(whole_number, request.POST.getlist("run")) if number]
    if not chosen:
        raise RefusalError(gettext("Tick at least one run first."))
    if request.POST.get("do") == "dismiss":
        done = recording.dismiss(request.project, chosen, request.user)
        said = [gettext("Marked {done} as not a failure.").format(done=done)]
        if left := len(chosen) - done:
            said.append(gettext("{left} were already reviewed, or are open in someone else's hands.").format(left=left))
        messages.success(request, " ".join(said))
    else:
        assignee = request.POST.get("assignee", "")
        done = leases.assign(request.project, chosen, assignee)
        messages.success(
            request, gettext("Assigned {done} to {name}.").format(done=done, name=assignee or gettext("nobody"))
        )
    return back(request)


@project_page(get=None, post=Permission.REVIEW)
def save_pool(request: ProjectRequest) -> HttpResponse:
    pool = listing.save_pool(request.project, request.POST.get("name", ""), known_filters(request.GET))
    messages.success(request, gettext("Saved the pool {name}.").format(name=pool.name))
    return back(request)


@project_page(get=None, post=Permission.REVIEW)
def remove_pool(request: ProjectRequest, pk: int) -> HttpResponse:
    request.project.pools.filter(pk=pk).delete()
    return redirect("queue", request.project.slug)
