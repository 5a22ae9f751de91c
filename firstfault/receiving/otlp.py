"""The OTLP/HTTP receiver. A 200 means that the spans are committed."""

import zlib
from collections.abc import Mapping
from typing import Any

import zstandard
from django.conf import settings
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from drf_spectacular.utils import extend_schema
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from rest_framework.exceptions import APIException, ParseError, UnsupportedMediaType
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response

from attribution.pools.examining import screen_on_arrival
from firstfault.receiving.quotes import scrub_quotes
from ingest.formats.traces import live
from ingest.items import BadRecordError
from ingest.redaction import redact
from ingest.storage.spans import store_spans
from workspace.api.base import ProjectApi
from workspace.permissions import Permission

PROTOBUF, JSON = "application/x-protobuf", "application/json"


class TooLargeError(APIException):
    status_code = 413


class AnyAccept(BaseContentNegotiation):
    """OTLP answers in the type of the request, whatever `Accept` says."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> tuple[Any, str]:
        return renderers[0], JSON


@extend_schema(exclude=True)
class Traces(ProjectApi):
    scopes = (Permission.INGEST, Permission.INGEST)
    content_negotiation_class = AnyAccept

    def post(self, request: Request) -> HttpResponse:
        if (media_type := _media_type(request)) not in (PROTOBUF, JSON):
            raise UnsupportedMediaType(media_type, f"Send {PROTOBUF} or {JSON}.")
        try:
            batch = live.decode_request(_body(request), is_json=media_type == JSON)
        except BadRecordError as error:
            raise ParseError(redact(str(error))) from error
        store_spans(self.project, batch, screen_on_arrival(self.project), scrub_quotes)
        return _answer(batch.rejected, media_type)

    def handle_exception(self, exc: Exception) -> Any:
        response: Response = super().handle_exception(exc)
        message = str(response.data.get("detail", ""))
        answer: HttpResponseBase = JsonResponse({"message": message}, status=response.status_code)
        if _media_type(self.request) == PROTOBUF:
            answer = HttpResponse(_status_message(message), PROTOBUF, status=response.status_code)
        for name in {"Retry-After", "WWW-Authenticate"} & set(response.headers):
            answer[name] = response[name]
        return answer


def _media_type(request: Request) -> str:
    return request.content_type.partition(";")[0].strip().lower()


def _body(request: Request) -> bytes:
    limit = settings.FIRSTFAULT_MAX_SPAN_BATCH_BYTES
    encoding = request.META.get("HTTP_CONTENT_ENCODING", "identity").lower()
    if encoding not in ("identity", "gzip", "deflate", "zstd"):
        raise UnsupportedMediaType(encoding, "The content encoding must be gzip, deflate, zstd or none.")
    body: bytes = request.stream.read(limit + 1) if request.stream else b""
    try:
        if encoding == "zstd" and len(body) <= limit:
            body = zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True).read(limit + 1)
        elif encoding != "identity" and len(body) <= limit:
            body = _inflate(body, limit + 1)
    except (zlib.error, zstandard.ZstdError) as error:
        raise ParseError(f"The body is not whole {encoding} data.") from error
    if len(body) > limit:
        raise TooLargeError(f"The batch is over {limit >> 20} MB when decompressed. Send fewer spans at once.")
    return body


def _inflate(data: bytes, limit: int) -> bytes:
    # This window size takes both gzip's header and zlib's.
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    body = inflater.decompress(data, limit)
    if len(body) < limit and (not inflater.eof or inflater.unused_data):
        raise zlib.error
    return body


def _answer(rejected: Mapping[str, int], media_type: str) -> HttpResponse:
    spans, causes = sum(rejected.values()), redact("; ".join(rejected))[:1000]
    if media_type == JSON:
        return JsonResponse({"partialSuccess": {"rejectedSpans": str(spans), "errorMessage": causes}} if spans else {})
    answer = ExportTraceServiceResponse()
    if spans:
        answer.partial_success.rejected_spans, answer.partial_success.error_message = spans, causes
    return HttpResponse(answer.SerializeToString(), PROTOBUF)


def _status_message(message: str) -> bytes:
    """A `google.rpc.Status`. Its message is field 2, as in this type, which saves a dependency."""
    holder = ExportTraceServiceResponse().partial_success
    holder.error_message = message
    return holder.SerializeToString()
