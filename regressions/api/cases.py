"""Cases in the API."""

import json
from typing import Any

import msgspec
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from regressions.catalogue import editing, holdout
from regressions.catalogue.proofs import prove
from regressions.models import CaseVersion, StoredCase
from workspace.api.base import ProjectApi
from workspace.errors import RefusalError
from workspace.permissions import Permission


class CaseSerializer(serializers.ModelSerializer[StoredCase]):
    id = serializers.CharField(source="key")

    class Meta:
        model = StoredCase
        fields = [
            *("id", "status", "version", "title", "kind", "family", "category", "split"),
            *("critical", "safety", "known_failing", "attribution", "updated_at"),
        ]


class CaseDetailSerializer(CaseSerializer):
    case = serializers.SerializerMethodField(help_text="The case file; null once its run is deleted.")
    notes = serializers.ListField(child=serializers.CharField())

    class Meta(CaseSerializer.Meta):
        fields = [*CaseSerializer.Meta.fields, "notes", "case"]

    def get_case(self, row: StoredCase) -> dict[str, Any] | None:
        return json.loads(row.document) if row.document else None


class DraftSerializer(serializers.Serializer[Any]):
    attribution = serializers.IntegerField(min_value=1, max_value=2**62)
    kind = serializers.ChoiceField(["prefix", "end-to-end"], default=None, help_text="By default, the category's.")


class TrialSerializer(serializers.Serializer[Any]):
    changes = serializers.DictField(default=dict, help_text="Fields of the case, or of its prefix, to replace.")


class EditSerializer(TrialSerializer):
    version = serializers.IntegerField(help_text="The version that the changes were made to.")
    status = serializers.ChoiceField(StoredCase.Status.choices, default=None)


class MoveSerializer(serializers.Serializer[Any]):
    split = serializers.ChoiceField(["train", "holdout"])
    agent_has_changed = serializers.BooleanField(
        default=False, help_text="Your word for it, where the source version or the current one is unknown."
    )


class VersionSerializer(serializers.ModelSerializer[CaseVersion]):
    author = serializers.CharField(allow_null=True)
    case = serializers.SerializerMethodField()

    class Meta:
        model = CaseVersion
        fields = ["number", "author", "is_imported", "created_at", "case"]

    def get_case(self, version: CaseVersion) -> dict[str, Any]:
        return dict(json.loads(version.document))


class CaseApi(ProjectApi):
    scopes = (Permission.READ, Permission.CASES)
    queryset = StoredCase.objects.all()
    serializer_class: Any = CaseDetailSerializer
    lookup_field = "key"


class Cases(CaseApi, ListAPIView[StoredCase]):
    queryset = StoredCase.objects.defer("document", "notes")
    serializer_class = CaseSerializer
    filterset_fields = ["status", "kind", "family", "category", "split"]

    @extend_schema(request=DraftSerializer, responses={201: CaseDetailSerializer})
    def post(self, request: Request) -> Response:
        """Draft a case from a confirmed attribution."""
        data = self.valid_data(DraftSerializer)
        review = get_object_or_404(self.project.attributions, pk=data["attribution"])
        return Response(CaseDetailSerializer(editing.draft_case(review, self.user, data["kind"])).data, status=201)


class OneCase(CaseApi, RetrieveAPIView[StoredCase]):
    @extend_schema(request=EditSerializer)
    def put(self, request: Request, key: str) -> Response:
        """Change the case. It becomes, or stays, active only if it proves itself."""
        row, data = self.get_object(), self.valid_data(EditSerializer)
        changed, status = editing.edited(row, data["changes"]), data["status"]
        activate = (status or row.status) == StoredCase.Status.ACTIVE
        if activate and (obstacle := prove(changed, self.project).obstacle):
            raise RefusalError(obstacle)
        editing.save_case(row, changed, self.user, data["version"], activate=activate)
        if status and not activate:
            editing.set_status(row, status, self.user)
        return Response(CaseDetailSerializer(row).data)


class Trial(CaseApi):
    scopes = (Permission.READ, Permission.READ)

    @extend_schema(request=TrialSerializer, responses=dict)
    def post(self, request: Request, key: str) -> Response:
        """Grade the recorded action and the example against the changed case, saving nothing."""
        changed = editing.edited(self.get_object(), self.valid_data(TrialSerializer)["changes"])
        proof = prove(changed, self.project)
        return Response(msgspec.to_builtins(proof._asdict()) | {"obstacle": proof.obstacle})


class Move(CaseApi):
    @extend_schema(request=MoveSerializer)
    def post(self, request: Request, key: str) -> Response:
        """Move the case to holdout or back. Holdout is refused while its source version is the current one."""
        row = self.get_object()
        holdout.move_case(row, user=self.user, **self.valid_data(MoveSerializer))
        return Response(CaseDetailSerializer(row).data)


class OneVersion(CaseApi):
    serializer_class = VersionSerializer

    def get(self, request: Request, key: str, number: int) -> Response:
        return Response(VersionSerializer(get_object_or_404(self.get_object().versions, number=number)).data)
