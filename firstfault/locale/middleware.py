"""Which language a request is answered in."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.locale import LocaleMiddleware
from django.utils import translation
from django.utils.encoding import escape_uri_path
from django.utils.http import escape_leading_slashes

# Programs read these, and match on their words.
ENGLISH_PATHS = ("/api/", "/v1/", "/healthz", "/readyz", "/metrics")
SWITCH = "language"


class PageLanguage(LocaleMiddleware):
    """A page is in the browser's language, until a link with `?language=` chooses one for that browser."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:  # type: ignore[override]
        if request.path_info.startswith(ENGLISH_PATHS):
            translation.activate(settings.LANGUAGE_CODE)
            return None
        super().process_request(request)
        if request.method == "GET" and request.GET.get(SWITCH) in dict(settings.LANGUAGES):
            return _switch(request)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:  # type: ignore[override]
        response = super().process_response(request, response)  # type: ignore[assignment]
        # So that what this thread does next, such as streaming an export, is English again.
        translation.deactivate()
        return response


def _switch(request: HttpRequest) -> HttpResponse:
    query = request.GET.copy()
    language = query.pop(SWITCH)[-1]
    path = escape_leading_slashes(escape_uri_path(request.path))
    response = HttpResponseRedirect(f"{path}?{query.urlencode()}" if query else path)
    response.set_cookie(
        settings.LANGUAGE_COOKIE_NAME,
        language,
        settings.LANGUAGE_COOKIE_AGE,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response
