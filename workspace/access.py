"""The one gate that every project page passes."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from workspace.errors import RefusalError
from workspace.models import Project
from workspace.permissions import Permission
from workspace.projects import permissions_in, visible_projects

P = ParamSpec("P")
LAST_PROJECT = "project"


class ProjectRequest(HttpRequest):
    user: User
    project: Project
    projects: QuerySet[Project]
    # What the user may do here. Templates ask `{% if "review" in request.may %}`.
    may: frozenset[str]


View = Callable[Concatenate[ProjectRequest, P], HttpResponseBase]


def project_page(
    get: Permission | None = Permission.READ, post: Permission | None = None
) -> Callable[[View[P]], Callable[..., HttpResponseBase]]:
    """Name the permission that each method needs; a method with none is not allowed."""

    def decorate(view: View[P]) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def guarded(plain: HttpRequest, project: str, **arguments: Any) -> HttpResponseBase:
            request = _enter(cast(ProjectRequest, plain), project)
            needed = {"GET": get, "HEAD": get, "POST": post}.get(request.method or "")
            if needed is None:
                return HttpResponse(status=405)
            if needed not in request.may:
                raise PermissionDenied
            try:
                return cast(Callable[..., HttpResponseBase], view)(request, **arguments)
            except RefusalError as refusal:
                messages.error(request, str(refusal))
                return back(request)

        return guarded

    return decorate


def back(request: ProjectRequest) -> HttpResponse:
    """To the page that the request came from."""
    referrer = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(referrer, {request.get_host()})
    return redirect(referrer) if is_ours else redirect("home")


def _enter(request: ProjectRequest, slug: str) -> ProjectRequest:
    request.projects = visible_projects(request.user)
    # Someone outside a project cannot learn that it exists.
    project = next((project for project in request.projects if project.slug == slug), None)
    if project is None:
        raise Http404
    request.project, request.may = project, permissions_in(project, request.user)
    if request.session.get(LAST_PROJECT) != slug:
        request.session[LAST_PROJECT] = slug
    return request
