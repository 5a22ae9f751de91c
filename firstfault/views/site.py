"""The front door, and the health check."""

from typing import cast

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render

from workspace.access import LAST_PROJECT
from workspace.projects import visible_projects


def home(request: HttpRequest) -> HttpResponse:
    """To the project that was open last, or else to one that has something to show."""
    projects = list(visible_projects(cast(User, request.user)))
    if not projects:
        return render(request, "workspace/no_projects.html")
    last = request.session.get(LAST_PROJECT)
    return redirect("overview", max(projects, key=lambda project: (project.slug == last, project.runs.exists())).slug)


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})
