"""Results, the gate's decisions and the drill in the API."""

from typing import Any

import msgspec
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from regressions.gate import Waiver
from regressions.gate.checks import CHECKS
from regressions.models import GateDecision, ResultSet, StoredResult
from regressions.releases import history
from regressions.releases.recording import record_decision, store_results
from workspace.api.base import ProjectApi
from workspace.paging import whole_number
from workspace.permissions import Permission

Rows = list[dict[str, Any]]


class WithUrl(serializers.ModelSerializer[Any]):
    url = serializers.SerializerMethodField(help_text="Its page.")

    def get_url(self, row: ResultSet | GateDecision) -> str:
        return str(self.context["request"].build_absolute_uri(row.get_absolute_url()))


class ResultSetSerializer(WithUrl):
    class Meta:
        model = ResultSet
        exclude = ["project", "digest"]


class ResultSetDetailSerializer(ResultSetSerializer):
    results = serializers.SerializerMethodField()

    def get_results(self, row: ResultSet) -> Rows:
        return list(msgspec.to_builtins(row.results))


class SentResultsSerializer(serializers.Serializer[Any]):
    agent_version = serializers.CharField(max_length=255, allow_blank=True, default="")
    results = serializers.ListField(child=serializers.DictField(), help_text="The lines of a results file.")


class CaseResultSerializer(serializers.ModelSerializer[StoredResult]):
    id = serializers.CharField(source="key")
    verdict = serializers.CharField()
    agent_version = serializers.CharField(source="result_set.agent_version")
    created_at = serializers.DateTimeField(source="result_set.created_at")

    class Meta:
        model = StoredResult
        fields = ["id", "result_set", "agent_version", "created_at", "verdict", "reason", "facts"]


class GateDecisionSerializer(WithUrl):
    decision = serializers.JSONField(source="document", help_text="As `firstfault gate --json` prints it.")

    class Meta:
        model = GateDecision
        exclude = ["project", "document"]


class WaiverSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=2000)
    approver = serializers.CharField(max_length=200)
    checks = serializers.ListField(child=serializers.ChoiceField(["cost", "latency"]), required=False)


class DecideSerializer(serializers.Serializer[Any]):
    results = serializers.IntegerField(min_value=1, max_value=2**62, help_text="The id of stored results.")
    baseline = serializers.IntegerField(min_value=1, max_value=2**62)
    tier = serializers.IntegerField(min_value=1, max_value=3, default=1)
    waiver = WaiverSerializer(allow_null=True, default=None)


class ResultsApi(ProjectApi):
    scopes = (Permission.READ, Permission.CI)
    queryset: Any = ResultSet.objects.select_related("project")


class ResultSets(ResultsApi, ListAPIView[ResultSet]):
    serializer_class = ResultSetSerializer
    filterset_fields = ["agent_version", "suite_version"]

    @extend_schema(request=SentResultsSerializer, responses={201: ResultSetSerializer})
    def post(self, request: Request) -> Response:
        """Store a results file. Sending it again stores nothing new."""
        data = self.valid_data(SentResultsSerializer)
        stored = store_results(self.project, data["results"], data["agent_version"], self.user)
        return Response(self.get_serializer(stored).data, status=201)


class OneResultSet(ResultsApi, RetrieveAPIView[ResultSet]):
    serializer_class = ResultSetDetailSerializer


class Families(ResultsApi):
    @extend_schema(parameters=[OpenApiParameter("baseline", int, required=True)], responses=Rows)
    def get(self, request: Request, pk: int) -> Response:
        """By family, how many of the cases that both have passed before and pass now."""
        baseline = get_object_or_404(self.project.result_sets, pk=whole_number(request.query_params.get("baseline")))
        changes = history.family_changes(self.get_object().results, baseline.results)
        return Response([change._asdict() | {"has_collapsed": change.has_collapsed} for change in changes])


class CaseHistory(ResultsApi, ListAPIView[StoredResult]):
    queryset = StoredResult.objects.all()
    serializer_class = CaseResultSerializer

    def filter_queryset(self, queryset: Any) -> Any:
        return history.case_history(self.project, self.kwargs["key"])


class NeverPassed(ResultsApi):
    @extend_schema(responses=Rows)
    def get(self, request: Request) -> Response:
        """Cases that have failed and never passed. `status` is null for one that only the repository has."""
        return Response(
            [
                {"id": case.id, "failures": case.failures, "since": case.since, "status": case.row and case.row.status}
                for case in history.never_passed(self.project)
            ]
        )


class GateApi(ResultsApi):
    queryset = GateDecision.objects.select_related("project")
    serializer_class = GateDecisionSerializer


class Gates(GateApi, ListAPIView[GateDecision]):
    def filter_queryset(self, queryset: Any) -> Any:
        return history.stopped_by(queryset, self.request.query_params.get("check", ""))

    @extend_schema(parameters=[OpenApiParameter("check", enum=list(CHECKS), description="It blocked, or was waived.")])
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return self.list(request)

    @extend_schema(request=DecideSerializer, responses={201: GateDecisionSerializer})
    def post(self, request: Request) -> Response:
        """Decide on a release, and keep the decision."""
        data = self.valid_data(DecideSerializer)
        results, baseline = (
            get_object_or_404(self.project.result_sets, pk=data[side]) for side in ("results", "baseline")
        )
        waiver = data["waiver"] and msgspec.convert(data["waiver"], Waiver)
        return Response(
            self.get_serializer(record_decision(results, baseline, data["tier"], waiver, self.user)).data, status=201
        )


class OneGate(GateApi, RetrieveAPIView[GateDecision]):
    """A decision, as it was reached at the time."""


class Checks(ResultsApi):
    @extend_schema(responses=Rows)
    def get(self, request: Request) -> Response:
        """How often each check has run, blocked and been waived."""
        return Response([record._asdict() for record in history.check_records(self.project)])


class Drill(ResultsApi):
    @extend_schema(responses=Rows)
    def get(self, request: Request) -> Response:
        """Replay the recorded bad action of every active case."""
        return Response(msgspec.to_builtins(history.drill_project(self.project)))
