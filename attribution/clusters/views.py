"""The pages of clusters and of the nightly job."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext

from attribution.clusters import editing, nightly, trends
from attribution.clusters.explaining import reason
from attribution.clusters.filters import ClusterFilter
from attribution.clusters.offering import confirmed_in
from attribution.clusters.settling import BREAKDOWNS
from attribution.models.clusters import Cluster, NightlyRun
from attribution.models.reviews import CATEGORY_CHOICES
from attribution.pools.filters import QUEUE_ORDER, apply
from attribution.views.filtering import given_filters
from workspace.access import ProjectRequest, back, project_page
from workspace.errors import RefusalError
from workspace.paging import page_of, whole_number
from workspace.permissions import Permission

WAITING_COUNTED = 10_000
PATTERNS_SHOWN = 20
REVIEWS_SHOWN = 5
MEMBERS_SHOWN = 20


@project_page()
def clusters(request: ProjectRequest) -> HttpResponse:
    """With no filter: what is new, growing or back."""
    project, listed = request.project, trends.listed(request.project)
    filters = given_filters(request, ClusterFilter)
    tally = list(listed.values_list("state", "trend").annotate(number=Count("*")).order_by())  # type: ignore[misc]
    context = {
        "filters": filters,
        "total": sum(size for *_, size in tally),
        "trends": [(each, sum(size for _, trend, size in tally if trend == each)) for each in Cluster.Trend],
        "states": [(each, sum(size for state, _, size in tally if state == each)) for each in Cluster.State],
        "categories": CATEGORY_CHOICES,
        **_job(request),
    }
    if filters or "all" in request.GET:
        try:
            context["page"] = page_of(apply(ClusterFilter(filters, listed)), request)
        except RefusalError as refusal:
            context["problem"] = refusal
    else:
        attention = trends.needing_attention(project)
        uncovered = [cluster for cluster in trends.largest_uncovered(project) if cluster not in attention]
        context |= {"is_summary": True, "attention": attention, "uncovered": uncovered[: trends.DOZEN - len(attention)]}
    return render(request, "clusters/list.html", context)


@project_page()
def cluster(request: ProjectRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(trends.with_state(request.project), pk=pk)
    if found.merged_into_id:
        messages.info(request, gettext("Cluster {number} has been merged into this one.").format(number=pk))
        return redirect("cluster", request.project.slug, found.merged_into_id)
    patterns = list(found.patterns.order_by("-size", "pk")[:PATTERNS_SHOWN])
    members = found.members.select_related("run", "duplicate_of__run").order_by(*QUEUE_ORDER)
    breakdowns = [(name, found.breakdowns.get(name, ())) for name in BREAKDOWNS]
    context = {
        "cluster": found,
        "reason": reason(found, patterns),
        "patterns": patterns,
        "breakdowns": [(name, shares) for name, shares in breakdowns if any(value for value, _ in shares)],
        "representatives": members.filter(pk__in=found.representatives),
        "page": page_of(members, request, MEMBERS_SHOWN),
        "reviews": confirmed_in(request.project.pk, pk).prefetch_related("cases")[:REVIEWS_SHOWN],
    }
    return render(request, "clusters/cluster.html", context)


@project_page(get=None, post=Permission.REVIEW)
def change(request: ProjectRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(request.project.clusters, pk=pk)
    if "name" in request.POST:
        editing.rename(found, request.user, _text(request, "name"))
    else:
        editing.decide(found, request.user, request.POST.get("state", ""), _text(request, "fixed_in"))
    return redirect(found)


@project_page(get=None, post=Permission.REVIEW)
def merge(request: ProjectRequest) -> HttpResponse:
    chosen = _numbers(request, "cluster")
    target = request.project.clusters.filter(pk__in=chosen).order_by("-size", "pk").first()
    if target is None:
        raise RefusalError(gettext("Choose at least two clusters to merge."))
    editing.merge(target, request.user, chosen)
    messages.success(request, gettext("Merged. Later runs of each kind will join this cluster."))
    return redirect(target)


@project_page(get=None, post=Permission.REVIEW)
def split(request: ProjectRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(request.project.clusters, pk=pk)
    part = editing.split(found, request.user, _numbers(request, "run"), _numbers(request, "pattern"))
    if part.patterns.exists():
        messages.success(
            request,
            gettext("Split off from cluster {number}. Later runs that are worded like these will join them.").format(
                number=pk
            ),
        )
    else:
        messages.warning(
            request,
            gettext("Split off. Nothing tells these runs from the rest, so later ones join cluster {number}.").format(
                number=pk
            ),
        )
    return redirect(part)


@project_page(post=Permission.REVIEW)
def job(request: ProjectRequest) -> HttpResponse:
    if request.method != "POST":
        return render(
            request,
            "clusters/job.html",
            {"page": page_of(request.project.nightly_runs.all(), request), **_job(request)},
        )
    night = nightly.run_soon(request.project, request.user)
    if night.status == NightlyRun.Status.DONE:
        messages.success(
            request,
            gettext("Done. Runs clustered: {placed:,}. New clusters: {created:,}.").format(
                placed=night.placed, created=night.created
            ),
        )
    return back(request)


def _job(request: ProjectRequest) -> dict[str, object]:
    waiting = nightly.waiting_runs(request.project, WAITING_COUNTED)
    return {"night": request.project.nightly_runs.first(), "waiting": waiting, "is_capped": waiting == WAITING_COUNTED}


def _numbers(request: ProjectRequest, name: str) -> list[int]:
    return [number for text in request.POST.getlist(name) if (number := whole_number(text.strip(" #")))]


def _text(request: ProjectRequest, name: str) -> str:
    if "\0" in (text := request.POST.get(name, "")):
        raise RefusalError(gettext("The text has a NUL character in it."))
    return text
