"""What load balancers and Prometheus ask for."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from firstfault.operations.tables import Schema
from workspace.api.guards import bearer_secret
from workspace.credentials import find_token
from workspace.models import Project
from workspace.permissions import Permission


@login_not_required
@never_cache
@require_safe
def readiness(request: HttpRequest) -> HttpResponse:
    """Redis is no part of it: without Redis, work waits but every request is served."""
    # When the database is away, the middleware answers 503.
    if Schema().pending:
        return JsonResponse({"detail": "The database is not migrated yet."}, status=503)
    return JsonResponse({"status": "ready"})


@login_not_required
@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

    from firstfault.operations.metrics import Backlog

    if not (projects := _readable_projects(bearer_secret(request) or "")):
        detail = "Send FIRSTFAULT_METRICS_TOKEN, or an API token with the `read` scope, as a bearer token."
        return JsonResponse({"detail": detail}, status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(Backlog(projects)), content_type=CONTENT_TYPE_PLAIN_0_0_4)


def _readable_projects(secret: str) -> list[Project]:
    if secret and constant_time_compare(secret, settings.FIRSTFAULT_METRICS_TOKEN):
        return list(Project.objects.all())
    token = find_token(secret) if secret else None
    return [token.project] if token and Permission.READ in token.scopes else []
