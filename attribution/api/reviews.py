"""Records as files, the figures of reviewing, and the optional model, in the API."""

import io
from typing import Any

from django.conf import settings
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from attribution.api.attributions import AttributionApi
from attribution.review import allowance, importing, records, tallies
from attribution.views.reviews import download
from ingest.sources import Allowance, from_stream
from workspace.api.base import ProjectApi


class RecordProblemSerializer(serializers.Serializer[Any]):
    place = serializers.CharField()
    cause = serializers.CharField()


class RecordImportSerializer(serializers.Serializer[Any]):
    stored = serializers.IntegerField()
    replaced = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    rejected = serializers.IntegerField()
    problems = RecordProblemSerializer(many=True)


class ProgressSerializer(serializers.Serializer[Any]):
    reviewer = serializers.CharField()
    today = serializers.IntegerField()
    last_seven_days = serializers.IntegerField()
    total = serializers.IntegerField()
    attributed = serializers.IntegerField()
    not_a_failure = serializers.IntegerField()
    cannot_tell = serializers.IntegerField()
    assigned = serializers.IntegerField(help_text="Runs that still wait for this reviewer.")


class AcceptanceSerializer(serializers.Serializer[Any]):
    low = serializers.FloatField(help_text="The first suggestion's confidence, from here up to `high`.")
    high = serializers.FloatField()
    reviews = serializers.IntegerField()
    mean_confidence = serializers.FloatField(allow_null=True)
    same_step = serializers.IntegerField()
    same_step_and_category = serializers.IntegerField()


class FiguresSerializer(serializers.Serializer[Any]):
    reviewers = ProgressSerializer(many=True, help_text="Whatever the filters.")
    acceptance = AcceptanceSerializer()
    bands = AcceptanceSerializer(many=True)


class AdvisorSerializer(serializers.Serializer[Any]):
    is_on = serializers.BooleanField()
    model = serializers.CharField(read_only=True, allow_null=True)
    daily_tokens = serializers.IntegerField(read_only=True, allow_null=True)
    tokens_today = serializers.IntegerField(read_only=True)
    problem = serializers.CharField(read_only=True)
    verdicts = serializers.DictField(child=serializers.IntegerField(), read_only=True)
    reviewed = serializers.IntegerField(read_only=True, help_text="Suggestions on runs with a confirmed first error.")
    agreed = serializers.IntegerField(read_only=True, help_text="Of those, the ones at the confirmed step.")


class Export(AttributionApi):
    filterset_class = tallies.AttributionFilter

    @extend_schema(
        parameters=[OpenApiParameter("as", str, enum=list(records.FORMATS), default="json")],
        responses={(200, "application/json"): OpenApiTypes.ANY, (200, "text/csv"): OpenApiTypes.BINARY},
        filters=True,
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        """The reviews that stand, as one file."""
        return download(self.project, self.user, request.query_params)


class Import(AttributionApi):
    @extend_schema(
        request=dict.fromkeys(("application/json", "application/x-ndjson"), OpenApiTypes.BINARY),
        parameters=[OpenApiParameter("replace", bool, description="Replace reviews that say something else.")],
        responses=dict.fromkeys((200, 400), RecordImportSerializer),
    )
    def post(self, request: Request) -> Response:
        """The body is a file of records, with English or Chinese keys. The answer is 400 only if none was taken."""
        body = from_stream(
            "request body", request.stream or io.BytesIO(), Allowance(settings.FIRSTFAULT_MAX_BODY_BYTES)
        )
        replace = request.query_params.get("replace", "").lower() in ("true", "1")
        summary = importing.import_records(self.project, self.user, body, replace=replace)
        taken = summary.stored + summary.replaced + summary.unchanged
        return Response(RecordImportSerializer(summary).data, status=400 if summary.rejected and not taken else 200)


class Figures(AttributionApi):
    filterset_class = tallies.AttributionFilter
    serializer_class: Any = FiguresSerializer

    @extend_schema(filters=True)
    def get(self, request: Request) -> Response:
        """Each reviewer's progress, and how often the first suggestion was accepted."""
        overall, bands = tallies.acceptance(tallies.current_reviews(self.project, request.query_params))
        figures = {"reviewers": tallies.progress(self.project), "acceptance": overall, "bands": bands}
        return Response(FiguresSerializer(figures).data)


class ModelSwitch(ProjectApi):
    serializer_class = AdvisorSerializer

    def get(self, request: Request) -> Response:
        """The optional model: whether it is on, what it has spent, and what it has said."""
        return Response(AdvisorSerializer(allowance.standing(self.project)).data)

    def put(self, request: Request) -> Response:
        allowance.switch(self.project, self.user, is_on=self.valid_data()["is_on"])
        return self.get(request)
