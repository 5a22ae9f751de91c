"""What the lists of runs, candidates and reviews give their row of filters."""

from collections.abc import Collection
from urllib.parse import urlencode

import django_filters
from django.http import HttpRequest

# Every list has a control for these.
COMMON_CONTROLS = ("q", "family", "version", "model", "since", "until")


def given_filters(request: HttpRequest, filter_set: type[django_filters.FilterSet]) -> dict[str, str]:
    return {name: value for name in filter_set.base_filters if (value := request.GET.get(name))}


def filter_row(filters: dict[str, str], controls: Collection[str]) -> dict[str, object]:
    """A filter with no control, which a link may bring, is shown as a box to untick."""
    others = [(name, value) for name, value in filters.items() if name not in (*COMMON_CONTROLS, *controls)]
    return {"filters": filters, "other_filters": others, "query": urlencode(filters)}
