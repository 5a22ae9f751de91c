"""Rules and their settings in the API."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from attribution.pools import rulebook
from attribution.pools.precision import rule_records
from workspace.api.base import ProjectApi
from workspace.permissions import Permission


class RuleSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    version = serializers.IntegerField()
    category = serializers.CharField()
    description = serializers.CharField()
    muted = serializers.BooleanField()
    hits = serializers.IntegerField()
    confirmed = serializers.IntegerField()
    dismissed = serializers.IntegerField()
    same_step = serializers.IntegerField()
    precision = serializers.FloatField(allow_null=True)


class Rules(ProjectApi):
    pagination_class = None
    filter_backends = []

    @extend_schema(responses=RuleSerializer(many=True))
    def get(self, request: Request) -> Response:
        return Response(RuleSerializer(rule_records(self.project), many=True).data)


@extend_schema(request=dict, responses=dict)
class RuleSettings(ProjectApi):
    """`tools`, `test_paths`, `migration_paths` and `muted`."""

    scopes = (Permission.READ, Permission.CASES)

    def get(self, request: Request) -> Response:
        return Response(self.project.rule_settings)

    def put(self, request: Request) -> Response:
        rulebook.save_settings(self.project, self.user, request.data)
        return self.get(request)
