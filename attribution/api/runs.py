"""Runs in the API."""

from typing import Any

import msgspec
from rest_framework import serializers
from rest_framework.generics import ListAPIView

from attribution import chains
from attribution.api.candidates import ReasonSerializer
from attribution.models import Advice
from attribution.pools.filters import RUN_ORDER, RunFilter
from attribution.review.serializers import AttributionSerializer
from attribution.review.viewing import view
from ingest.formats import native
from ingest.models import StoredRun
from workspace.api.base import ProjectApi
from workspace.api.paging import Pages


class RunSerializer(serializers.ModelSerializer[StoredRun]):
    id = serializers.CharField(source="key")
    steps = serializers.IntegerField(source="step_count")
    tool_calls = serializers.IntegerField(source="call_count")
    url = serializers.CharField(source="get_absolute_url", help_text="The path of the run's page.")

    class Meta:
        model = StoredRun
        fields = [
            *("id", "url", "format", "content", "task_id", "family", "version", "model", "session", "environment"),
            *("goal", "outcome", "occurred_at", "received_at", "steps", "tool_calls", "latency_ms", "cost_usd"),
        ]


class SimilarSerializer(serializers.Serializer[Any]):
    step = serializers.IntegerField(help_text="The suggested step that it resembles.")
    similarity = serializers.FloatField()
    attribution = AttributionSerializer()


class AdviceSerializer(serializers.ModelSerializer[Advice]):
    verdict = serializers.CharField(help_text=", ".join(Advice.Verdict.values))
    category = serializers.CharField()

    class Meta:
        model = Advice
        fields = ["model", "verdict", "step", "category", "evidence", "confidence", "reason"]


class RunDetailSerializer(RunSerializer):
    similar = SimilarSerializer(many=True, read_only=True, required=False)
    advice = AdviceSerializer(read_only=True, required=False, allow_null=True)
    suspicion = serializers.FloatField(read_only=True, required=False)
    reasons = ReasonSerializer(many=True, read_only=True, required=False)
    findings = serializers.ListField(child=serializers.DictField(), read_only=True, required=False)
    unchecked = serializers.ListField(child=serializers.DictField(), read_only=True, required=False)
    suggestions = serializers.ListField(child=serializers.DictField(), read_only=True, required=False)
    gaps = serializers.ListField(child=serializers.DictField(), read_only=True, required=False)
    diagnosis = serializers.DictField(read_only=True, required=False)
    trajectory = serializers.DictField(read_only=True, required=False, help_text="In Firstfault's own format.")

    class Meta(RunSerializer.Meta):
        fields = [
            *RunSerializer.Meta.fields,
            *("suspicion", "reasons", "findings", "unchecked", "suggestions", "gaps", "diagnosis"),
            *("similar", "advice", "trajectory"),
        ]

    def to_representation(self, instance: StoredRun) -> dict[str, Any]:
        seen = view(instance)
        found = msgspec.structs.asdict(seen.reading.screening) | {
            "suspicion": seen.examination.suspicion,
            "findings": seen.examination.findings,
            "suggestions": seen.ranking.suggestions,
            "gaps": chains.gaps(seen.run),
        }
        return {
            **RunSerializer(seen.row).data,
            **msgspec.to_builtins(found),
            "reasons": ReasonSerializer(seen.examination.reasons, many=True).data,
            "similar": SimilarSerializer(seen.ranking.similar, many=True).data,
            "advice": seen.advice and AdviceSerializer(seen.advice).data,
            "trajectory": native.dump(seen.run),
        }


class ByTime(Pages):
    ordering: Any = RUN_ORDER
    # The cursor counts its way through runs of the same time, and a whole import may have been given one.
    offset_cutoff = 10**9


class Runs(ProjectApi, ListAPIView[StoredRun]):
    """The latest first, by when they started."""

    queryset = StoredRun.objects.select_related("project").defer(*StoredRun.HEAVY_FIELDS)
    serializer_class = RunSerializer
    filterset_class = RunFilter
    pagination_class = ByTime
