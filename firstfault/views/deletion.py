"""Deleting a run on request."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext

from firstfault.deleting import delete_run
from regressions.catalogue.editing import cases_of
from workspace.access import ProjectRequest, project_page
from workspace.permissions import Permission


@project_page(get=Permission.ADMIN, post=Permission.ADMIN)
def delete(request: ProjectRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(request.project.runs, pk=pk)
    if request.method != "POST":
        return render(request, "firstfault/delete_run.html", {"row": row, "cases": cases_of(row)})
    delete_run(row, request.user)
    messages.success(request, gettext("Deleted the content of {key}.").format(key=row.key))
    return redirect("runs", request.project.slug)
