"""What every API view is built on."""

from typing import Any, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import TooManyFilesSent
from django.db.models import QuerySet
from django.http import Http404
from rest_framework.generics import GenericAPIView
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer
from rest_framework.views import exception_handler

from workspace.errors import ConflictError, RefusalError
from workspace.models import ApiToken, Project
from workspace.permissions import Permission


class ProjectApi(GenericAPIView[Any]):
    """A view of the token's project."""

    # For reading, and for writing.
    scopes: tuple[Permission, Permission] = (Permission.READ, Permission.ADMIN)

    @property
    def project(self) -> Project:
        return cast(ApiToken, self.request.auth).project

    @property
    def user(self) -> User:
        return cast(ApiToken, self.request.auth).user

    def valid_data(self, shape: type[BaseSerializer[Any]] | None = None) -> dict[str, Any]:
        serializer = (shape or self.get_serializer_class())(data=self.request.data)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def get_queryset(self) -> Any:
        # The schema generator has no token, and asks even the views that list no model.
        if getattr(self, "swagger_fake_view", False):
            return QuerySet() if self.queryset is None else super().get_queryset().none()
        return super().get_queryset().filter(project=self.project)


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RefusalError):
        return Response({"detail": str(error)}, status=409 if isinstance(error, ConflictError) else 400)
    if isinstance(error, TooManyFilesSent):
        detail = f"A form may hold {settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files. Send more as one archive."
        return Response({"detail": detail}, status=400)
    if isinstance(error, Http404):
        return Response({"detail": "This project has nothing with that id."}, status=404)
    return exception_handler(error, context)
