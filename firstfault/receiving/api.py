"""Sending files and records to the API."""

import io
from typing import IO, Any, cast

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.mixins import ListModelMixin
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from firstfault.receiving.imports import read_defaults, receive
from ingest.api import ImportDetailSerializer, ImportSerializer, SignalSerializer
from ingest.models import Import, StoredSignal
from ingest.sources import Allowance, from_stream
from workspace.api.base import ProjectApi
from workspace.errors import RefusalError
from workspace.permissions import Permission

BODY_TYPES = ("application/x-ndjson", "application/json", "text/csv", "application/octet-stream")


class Receiver(ListModelMixin, ProjectApi):
    scopes = (Permission.READ, Permission.INGEST)
    parser_classes = [MultiPartParser]

    def get(self, request: Request) -> Response:
        return self.list(request)

    @extend_schema(
        description="The body is a file in any supported format, compressed or not; or a form with such files. "
        "It answers 400 when every record is rejected, and 413 past the size limit, with the same counts.",
        request=dict.fromkeys(BODY_TYPES, OpenApiTypes.BINARY),
        parameters=[
            OpenApiParameter(name, str, description="For records that lack one.")
            for name in ("version", "family", "time")
        ],
        responses={201: ImportDetailSerializer},
    )
    def post(self, request: Request) -> Response:
        query, streams = request.query_params, _streams(request)
        defaults = read_defaults(query.get("version"), query.get("family"), query.get("time"))
        allowance = Allowance(settings.FIRSTFAULT_MAX_BODY_BYTES)
        sources = (source for name, stream in streams for source in from_stream(name, stream, allowance))
        batch = receive(self.project, Import.Channel.API, ", ".join(name for name, _ in streams), sources, defaults)
        status = 413 if allowance.exceeded else 400 if batch.rejected and batch.rejected == batch.total else 201
        return Response(ImportDetailSerializer(batch).data, status=status)


class Imports(Receiver):
    queryset = Import.objects.all()
    serializer_class = ImportSerializer


class Signals(Receiver):
    queryset = StoredSignal.objects.all()
    serializer_class = SignalSerializer
    filterset_fields = ["kind", "run_key"]


def uploads(files: Any) -> list[tuple[str, IO[bytes]]]:
    chosen: list[UploadedFile[bytes]] = [file for _, listed in files.lists() for file in listed]
    if not chosen:
        raise RefusalError(gettext("Choose at least one file."))
    return [(file.name or "upload", cast(IO[bytes], file)) for file in chosen]


def _streams(request: Request) -> list[tuple[str, IO[bytes]]]:
    if request.content_type.startswith("multipart/"):
        return uploads(request.FILES)
    return [("request body", request.stream or io.BytesIO())]
