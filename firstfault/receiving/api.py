"""Sending files and records to the API."""

import io
import itertools

from django.conf import settings
from django.http import QueryDict
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from firstfault.receiving.forms import UNREAD_PART, Form, read_form
from firstfault.receiving.imports import read_defaults, receive
from ingest.api import ImportDetailSerializer, ImportSerializer, SignalSerializer
from ingest.items import Rejected
from ingest.models import Import, StoredSignal
from ingest.sources import Allowance, Source, from_stream
from workspace.api.base import ProjectApi
from workspace.permissions import Permission

BODY_TYPES = ("application/x-ndjson", "application/json", "text/csv", "application/octet-stream")
DEFAULTS = ("version", "family", "time")


class Receiver(ListModelMixin, ProjectApi):
    scopes = (Permission.READ, Permission.INGEST)

    def get(self, request: Request) -> Response:
        return self.list(request)

    @extend_schema(
        description="The body is a file in any supported format, compressed or not; or a form with such files. "
        "It answers 400 when every record is rejected, and 413 past the size limit, with the same counts.",
        request=dict.fromkeys(BODY_TYPES, OpenApiTypes.BINARY),
        parameters=[OpenApiParameter(name, str, description="For records that lack one.") for name in DEFAULTS],
        responses={201: ImportDetailSerializer},
    )
    def post(self, request: Request) -> Response:
        form = _sent(request)
        defaults = read_defaults(*(request.query_params.get(name) or form.fields.get(name) for name in DEFAULTS))
        allowance = Allowance(settings.FIRSTFAULT_MAX_BODY_BYTES)
        sources = itertools.chain(
            (source for name, stream in form.files for source in from_stream(name, stream, allowance)),
            [Source("form", Rejected(cause=UNREAD_PART))] * form.unread,
        )
        title = ", ".join(name for name, _ in form.files) or "form"
        batch = receive(self.project, Import.Channel.API, title, sources, defaults)
        status = 413 if allowance.exceeded else 400 if batch.rejected and batch.rejected == batch.total else 201
        return Response(ImportDetailSerializer(batch).data, status=status)


class Imports(Receiver):
    queryset = Import.objects.all()
    serializer_class = ImportSerializer


class Signals(Receiver):
    queryset = StoredSignal.objects.all()
    serializer_class = SignalSerializer
    filterset_fields = ["kind", "run_key"]


def _sent(request: Request) -> Form:
    if request.content_type.startswith("multipart/"):
        return read_form(request)
    return Form([("request body", request.stream or io.BytesIO())], QueryDict(), unread=0)
