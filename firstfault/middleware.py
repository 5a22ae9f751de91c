"""What every response needs."""

import logging
from collections.abc import Callable

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

logger = logging.getLogger(__name__)
Handler = Callable[[HttpRequest], HttpResponse]

POLICY = "default-src 'self'; base-uri 'none'; object-src 'none'; form-action 'self'; frame-ancestors 'none'"
RETRY_SECONDS = 2


def content_security_policy(get_response: Handler) -> Handler:
    """Trajectory text is untrusted: even if some escaped the templates, it could run nothing and fetch nothing."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


class UnavailableDatabase(MiddlewareMixin):
    """A busy, full or restarting database answers 503, which clients retry. After a 500 they drop the batch."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, OperationalError | InterfaceError):
            return None
        logger.error("The database is unavailable", exc_info=exception)
        detail = "The database is unavailable. Try again shortly; sending the same thing twice is harmless."
        return JsonResponse({"detail": detail}, status=503, headers={"Retry-After": str(RETRY_SECONDS)})


class NoNulCharacters(MiddlewareMixin):
    """PostgreSQL can neither store nor look up a NUL, so no view is handed one, on either database."""

    def process_view(self, request: HttpRequest, *view: object) -> HttpResponse | None:
        # The API reads its own bodies, which may be files sent under a form's content type.
        forms = [request.GET] if request.path.startswith(("/api/", "/v1/")) else [request.GET, request.POST]
        texts = [request.path, *(text for form in forms for name, values in form.lists() for text in (name, *values))]
        if any("\0" in text for text in texts):
            return JsonResponse({"detail": "The address or the form holds a NUL character."}, status=400)
        return None
