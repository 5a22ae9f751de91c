"""Checking input with a serializer, for pages and commands, which show one message."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext
from rest_framework.serializers import Serializer

from workspace.errors import RefusalError


def checked(shape: type[Serializer[Any]], given: Mapping[str, Any]) -> dict[str, Any]:
    serializer = shape(data=given)
    if not serializer.is_valid():
        name, errors = next(iter(serializer.errors.items()))
        # A list's errors are by member.
        cause = (next(iter(errors.values())) if isinstance(errors, dict) else errors)[0]
        raise RefusalError(gettext("`{name}` is not valid. {cause}").format(name=name, cause=cause))
    return dict(serializer.validated_data)
