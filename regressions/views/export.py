"""Exporting the suite from the browser."""

from django.http import HttpResponse
from django.shortcuts import render

from regressions.catalogue.exporting import Export, as_zip, export_suite
from workspace import audit
from workspace.access import ProjectRequest, project_page
from workspace.errors import RefusalError
from workspace.permissions import Permission


@project_page(get=Permission.CI, post=Permission.CI)
def export(request: ProjectRequest) -> HttpResponse:
    if request.method == "POST":
        suite = export_suite(
            request.project, holdout="holdout" in request.POST, keep_personal="keep_personal" in request.POST
        )
        audit.record(request.project, request.user, "suite.export", f"{len(suite.cases)} cases")
        return download(suite)
    try:
        return render(request, "regressions/export.html", {"suite": export_suite(request.project)})
    except RefusalError:
        return render(request, "regressions/export.html")


def download(suite: Export) -> HttpResponse:
    return HttpResponse(
        as_zip(suite), "application/zip", headers={"Content-Disposition": 'attachment; filename="suite.zip"'}
    )
