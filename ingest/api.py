"""Imports, signals and privacy settings in the API."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.models import Import, ImportNote, StoredSignal
from ingest.redaction import PERSONAL_KINDS, preview
from ingest.storage import privacy
from workspace.api.base import ProjectApi
from workspace.permissions import Permission


class ImportSerializer(serializers.ModelSerializer[Import]):
    total = serializers.IntegerField()

    class Meta:
        model = Import
        exclude = ["project"]


class ImportNoteSerializer(serializers.ModelSerializer[ImportNote]):
    class Meta:
        model = ImportNote
        fields = ["kind", "file", "line", "cause", "count"]


class ImportDetailSerializer(ImportSerializer):
    notes = ImportNoteSerializer(many=True)


class SignalSerializer(serializers.ModelSerializer[StoredSignal]):
    run_id = serializers.CharField(source="run_key")

    class Meta:
        model = StoredSignal
        fields = ["id", "run_id", "kind", "text", "outcome", "step", "at"]


class PolicySerializer(serializers.Serializer[Any]):
    patterns = serializers.ListField(child=serializers.CharField(trim_whitespace=False), default=list)
    personal_data = serializers.ListField(child=serializers.ChoiceField(PERSONAL_KINDS), default=list)


class PrivacySerializer(PolicySerializer):
    metadata_only = serializers.BooleanField(default=False)
    retention_days = serializers.IntegerField(
        min_value=1, max_value=privacy.MAX_RETENTION_DAYS, allow_null=True, default=None
    )


class PreviewSerializer(PolicySerializer):
    text = serializers.CharField(max_length=privacy.MAX_PREVIEW_LENGTH, trim_whitespace=False)


class ImportDetail(ProjectApi, RetrieveAPIView[Import]):
    queryset = Import.objects.all()
    serializer_class = ImportDetailSerializer


class Privacy(ProjectApi):
    scopes = (Permission.ADMIN, Permission.ADMIN)
    serializer_class = PrivacySerializer

    def get(self, request: Request) -> Response:
        return Response(privacy.settings_of(self.project))

    def put(self, request: Request) -> Response:
        privacy.save_settings(self.project, self.user, **self.valid_data())
        return self.get(request)


class RedactionPreview(ProjectApi):
    scopes = (Permission.ADMIN, Permission.ADMIN)
    serializer_class = PreviewSerializer

    @extend_schema(responses=dict)
    def post(self, request: Request) -> Response:
        data = self.valid_data()
        shown = preview(data["text"], privacy.make_policy(data["patterns"], data["personal_data"]))
        return Response({"text": shown.text, "replaced": [removal._asdict() for removal in shown.replaced]})
