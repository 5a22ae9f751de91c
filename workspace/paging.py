"""Pages of a list, without counting the whole list."""

from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.http import HttpRequest

PAGE_SIZE = 50
MAX_PAGE = 10_000


class Page(NamedTuple):
    rows: list[Any]
    previous: int | None
    next: int | None


def page_of(rows: QuerySet[Any], request: HttpRequest, size: int = PAGE_SIZE) -> Page:
    number = min(max(whole_number(request.GET.get("page")) or 1, 1), MAX_PAGE)
    found = list(rows[(number - 1) * size : number * size + 1])
    return Page(found[:size], number - 1 or None, number + 1 if len(found) > size else None)


def whole_number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdecimal() and len(text) < 18 else None
