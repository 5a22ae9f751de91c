"""Pages of the API's lists."""

from typing import Any

from django.core.exceptions import ValidationError
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination, PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from workspace.paging import page_of


class Pages(CursorPagination):
    """Cursors, because counting and skipping rows gets slower as a project grows."""

    page_size = 50
    page_size_query_param = "limit"
    max_page_size = 500
    ordering = "-pk"
    invalid_cursor_message = "The `cursor` is not one of this list's. Take it from the list's `next` or `previous`."

    def paginate_queryset(self, queryset: Any, request: Request, view: APIView | None = None) -> list[Any] | None:
        try:
            return super().paginate_queryset(queryset, request, view)
        except (ValueError, ValidationError, OverflowError) as error:
            # A cursor's position goes into the query unchecked, and another list's has another type.
            if not (self.cursor and self.cursor.position):
                raise
            raise NotFound(self.invalid_cursor_message) from error


class NumberedPages(PageNumberPagination):
    """For lists in an order that no cursor can follow. Like `Pages`, it never counts the list."""

    page_size = Pages.page_size
    page_size_query_param = Pages.page_size_query_param
    max_page_size = Pages.max_page_size

    def paginate_queryset(self, queryset: Any, request: Request, view: APIView | None = None) -> list[Any]:
        self.address = request.build_absolute_uri()
        self.found = page_of(queryset, request, self.get_page_size(request) or Pages.page_size)
        return self.found.rows

    def get_paginated_response(self, data: Any) -> Response:
        numbers = {"next": self.found.next, "previous": self.found.previous}
        links = {name: number and replace_query_param(self.address, "page", number) for name, number in numbers.items()}
        return Response({**links, "results": data})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        return Pages().get_paginated_response_schema(schema)
