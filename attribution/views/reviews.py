"""The reviews of a project: their list and figures, their files, and the optional model's switch."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse, QueryDict, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext

from attribution.models import Advice, Attribution
from attribution.models.reviews import CATEGORY_CHOICES
from attribution.review import allowance, importing, records, tallies
from attribution.views.filtering import filter_row, given_filters
from ingest.sources import from_stream
from workspace import audit
from workspace.access import ProjectRequest, project_page
from workspace.errors import RefusalError
from workspace.models import Project
from workspace.paging import page_of
from workspace.permissions import Permission


@project_page(post=Permission.REVIEW)
def reviews(request: ProjectRequest) -> HttpResponse:
    """A post is an import. Its report comes with the page, since it may be too long for a message."""
    project, imported = request.project, _import(request) if request.method == "POST" else None
    filters = given_filters(request, tallies.AttributionFilter)
    try:
        rows, problem = tallies.current_reviews(project, filters), None
    except RefusalError as refusal:
        rows, problem = Attribution.objects.none(), refusal
    overall, bands = tallies.acceptance(rows)
    standing = allowance.standing(project)
    context = {
        "page": page_of(rows.select_related("run", "reviewer"), request),
        "problem": problem,
        "imported": imported,
        **filter_row(filters, ("verdict", "category", "layer", "reviewer")),
        "overall": overall,
        "bands": bands,
        "people": tallies.progress(project),
        "advisor": standing,
        "advice_counts": [(verdict.label, standing.verdicts[verdict]) for verdict in Advice.Verdict],
        "categories": CATEGORY_CHOICES,
        "verdicts": Attribution.Verdict.choices,
        "layers": Attribution.Layer.choices,
    }
    return render(request, "attribution/reviews.html", context)


@project_page()
def export(request: ProjectRequest) -> StreamingHttpResponse:
    return download(request.project, request.user, request.GET)


def download(project: Project, user: User, query: QueryDict) -> StreamingHttpResponse:
    # Not `format`, which the API's framework keeps for itself.
    if (format_ := query.get("as", "json")) not in records.FORMATS:
        raise RefusalError(gettext("`as` must be one of: {choices}.").format(choices=", ".join(records.FORMATS)))
    ending, media_type = records.FORMATS[format_]
    chunks = records.export(tallies.current_reviews(project, query), format_)
    audit.record(project, user, "reviews.export", format_)
    disposition = f'attachment; filename="{project.slug}-attributions.{ending}"'
    return StreamingHttpResponse(chunks, media_type, headers={"Content-Disposition": disposition})


@project_page(get=None, post=Permission.ADMIN)
def switch_model(request: ProjectRequest) -> HttpResponse:
    is_on = "on" in request.POST
    allowance.switch(request.project, request.user, is_on=is_on)
    messages.success(
        request,
        gettext("The model is on for this project.") if is_on else gettext("The model is off for this project."),
    )
    return redirect("reviews", request.project.slug)


def _import(request: ProjectRequest) -> importing.Summary:
    if not (files := request.FILES.getlist("files")):
        raise RefusalError(gettext("Choose at least one file."))
    sources = (source for file in files for source in from_stream(file.name or "upload", file))
    return importing.import_records(request.project, request.user, sources, replace="replace" in request.POST)
