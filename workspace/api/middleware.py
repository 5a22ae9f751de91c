"""JSON for the API's answers that no API view gives."""

import json

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

# By the status of Django's page. A client would follow the redirect with a GET, and take its POST for done.
IN_JSON = {
    301: (404, "The API's addresses end in a slash."),
    400: (400, "The request is malformed or too large, or its host is not in FIRSTFAULT_ALLOWED_HOSTS."),
    404: (404, "The API has no such address. /api/schema/ lists them."),
    500: (500, "Something went wrong. The server's log has the cause."),
}


class ApiErrorsInJson(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        is_page = response.get("Content-Type", "").startswith("text/html")
        if not (is_page and request.path.startswith("/api/") and response.status_code in IN_JSON):
            return response
        # Changed in place, since Django would log a new response as a second failure.
        response.status_code, detail = IN_JSON[response.status_code]
        response.content = json.dumps({"detail": detail})
        response["Content-Type"], response["Content-Length"] = "application/json", len(response.content)
        del response["Location"]
        return response
