"""The shapes of clusters in the API."""

from typing import Any

from rest_framework import serializers

from attribution.clusters.editing import DECISIONS, MOST_AT_ONCE
from attribution.models.clusters import Cluster, NightlyRun, Pattern
from ingest.models import LABEL_LENGTH


def _ids(**options: Any) -> serializers.ListField:
    child = serializers.IntegerField(min_value=1, max_value=2**53)
    return serializers.ListField(child=child, max_length=MOST_AT_ONCE, **options)


class ClusterSerializer(serializers.ModelSerializer[Cluster]):
    title = serializers.CharField(source="__str__")
    state = serializers.CharField(help_text=f"One of: {', '.join(Cluster.State.values)}.")
    trend = serializers.CharField(help_text=f"Empty, or one of: {', '.join(Cluster.Trend.values)}.")

    class Meta:
        model = Cluster
        fields = [
            *("id", "title", "state", "trend", "category", "is_loose", "size", "duplicates", "recent", "growth"),
            *("first_seen", "last_seen", "fixed_in", "reopened_at", "reopened_in"),
        ]


class PatternSerializer(serializers.ModelSerializer[Pattern]):
    class Meta:
        model = Pattern
        fields = ["id", "symptom", "wording", "size"]


class ShareSerializer(serializers.Serializer[Any]):
    value = serializers.CharField(allow_null=True)
    runs = serializers.IntegerField()


class ClusterDetailSerializer(ClusterSerializer):
    reason = serializers.CharField(help_text="Why its members belong together.")
    patterns = PatternSerializer(many=True)
    representatives = serializers.ListField(child=serializers.CharField())
    daily = serializers.DictField(child=serializers.IntegerField(), help_text="Runs by date.")
    breakdowns = serializers.DictField(child=ShareSerializer(many=True), help_text="By version, model and family.")

    class Meta:
        model = Cluster
        fields = [*ClusterSerializer.Meta.fields, "reason", "patterns", "representatives", "daily", "breakdowns"]


class OfferSerializer(serializers.Serializer[Any]):
    attribution = serializers.IntegerField(source="attribution.pk")
    run = serializers.CharField(source="attribution.run.key", help_text="The sibling that it was confirmed on.")
    category = serializers.CharField(source="attribution.category")
    step = serializers.IntegerField(allow_null=True, help_text="The matching step of this run.")


class MemberSerializer(serializers.Serializer[Any]):
    run = serializers.CharField(source="run.key")
    state = serializers.CharField()
    duplicate_of = serializers.CharField(source="duplicate_of.run.key", allow_null=True)
    wording = serializers.CharField()


class MembershipSerializer(serializers.Serializer[Any]):
    cluster = serializers.IntegerField(allow_null=True, help_text="Null for a kind that no cluster holds yet.")
    is_placed = serializers.BooleanField(help_text="False until the nightly job has added the run.")
    offer = OfferSerializer(allow_null=True)


class ClusterChangeSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(required=False, allow_blank=True, max_length=LABEL_LENGTH)
    decision = serializers.ChoiceField([decision.value for decision in DECISIONS], required=False)
    fixed_in = serializers.CharField(required=False, allow_blank=True, max_length=LABEL_LENGTH)


class MergeSerializer(serializers.Serializer[Any]):
    clusters = _ids(help_text="The clusters to merge into this one.")


class SplitSerializer(serializers.Serializer[Any]):
    runs = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False), max_length=MOST_AT_ONCE, required=False
    )
    patterns = _ids(required=False)


class NightlyRunSerializer(serializers.ModelSerializer[NightlyRun]):
    status = serializers.CharField(help_text=f"One of: {', '.join(NightlyRun.Status.values)}.")

    class Meta:
        model = NightlyRun
        fields = [
            *("id", "status", "requested_by", "started_at", "finished_at"),
            *("placed", "folded", "created", "reopened", "error"),
        ]
