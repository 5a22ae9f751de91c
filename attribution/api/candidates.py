"""The queue and its pools in the API."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import DestroyAPIView, ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from attribution.models import Candidate, Pool, Reason
from attribution.pools import listing
from attribution.pools.filters import QUEUE_ORDER, CandidateFilter, in_default_states, known_filters, matching
from attribution.review import leases, recording
from workspace.api.base import ProjectApi
from workspace.api.paging import NumberedPages
from workspace.errors import ConflictError, RefusalError
from workspace.permissions import Permission

REVIEWING = (Permission.READ, Permission.REVIEW)
MAX_RUNS_AT_ONCE = 500


class ReasonSerializer(serializers.ModelSerializer[Reason]):
    class Meta:
        model = Reason
        fields = ["source", "name", "version", "category", "step", "summary", "evidence", "weight"]


class CandidateSerializer(serializers.ModelSerializer[Candidate]):
    run = serializers.CharField(source="run.key")
    assignee = serializers.CharField(allow_null=True)
    leased_by = serializers.CharField(allow_null=True)
    reasons = ReasonSerializer(many=True)

    class Meta:
        model = Candidate
        fields = [
            *("run", "state", "suspicion", "headline", "failure_type", "step", "category"),
            *("assignee", "leased_by", "leased_until", "reasons"),
        ]


class RunIdsSerializer(serializers.Serializer[Any]):
    runs = serializers.ListField(child=serializers.CharField(trim_whitespace=False), max_length=MAX_RUNS_AT_ONCE)


class AssignmentSerializer(RunIdsSerializer):
    assignee = serializers.CharField(allow_blank=True, help_text="Empty for nobody.")


class LeaseSerializer(serializers.Serializer[Any]):
    run = serializers.CharField(trim_whitespace=False)
    take_over = serializers.BooleanField(default=False, help_text="Even if someone else holds it.")


class ChangedSerializer(serializers.Serializer[Any]):
    changed = serializers.IntegerField()


class PoolSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True, allow_null=True, help_text="Null for a built-in pool.")
    name = serializers.CharField()
    filters = serializers.DictField(child=serializers.CharField(), help_text="The parameters of /api/candidates/.")
    size = serializers.IntegerField(read_only=True)
    is_capped = serializers.BooleanField(read_only=True)


class CandidateApi(ProjectApi):
    scopes = REVIEWING
    queryset = Candidate.objects.select_related("run", "assignee", "leased_by").prefetch_related("reasons")
    serializer_class: Any = CandidateSerializer
    filterset_class = CandidateFilter

    def run_ids(self, keys: list[str]) -> list[int]:
        found = dict(self.project.runs.filter(key__in=keys).values_list("key", "pk"))
        if missing := set(keys) - found.keys():
            raise RefusalError(f"There is no run {min(missing)!r} in this project.")
        return list(found.values())


class Candidates(CandidateApi, ListAPIView[Candidate]):
    """Most suspicious first. With no `state`, the queued ones."""

    pagination_class = NumberedPages

    def get_queryset(self) -> QuerySet[Candidate]:
        return in_default_states(super().get_queryset(), self.request.query_params).order_by(*QUEUE_ORDER)


class NextCandidate(CandidateApi):
    @extend_schema(
        request=None,
        parameters=[OpenApiParameter("after", str, description="The id of a run to skip.")],
        responses={200: CandidateSerializer, 204: None},
        filters=True,
    )
    def post(self, request: Request) -> Response:
        """Lease the most suspicious candidate that nobody else has."""
        query = request.query_params
        skipped = self.project.candidates.filter(run__key=query["after"]).first() if "after" in query else None
        run_id = leases.take_next(matching(self.project, known_filters(query)), self.user, skipped)
        return (
            Response(CandidateSerializer(self.get_queryset().get(pk=run_id)).data) if run_id else Response(status=204)
        )


class Lease(CandidateApi):
    serializer_class = LeaseSerializer

    @extend_schema(responses={200: CandidateSerializer, 409: dict})
    def post(self, request: Request) -> Response:
        """Take or renew the lease on one candidate."""
        data = self.valid_data()
        (run_id,) = self.run_ids([data["run"]])
        if not leases.take(run_id, self.user, take_over=data["take_over"]):
            name = leases.holder(run_id, self.user)
            raise ConflictError(f"{name} is reviewing this run.") if name else RefusalError("The run is no candidate.")
        return Response(CandidateSerializer(self.get_queryset().get(pk=run_id)).data)


class Dismissal(CandidateApi):
    serializer_class = RunIdsSerializer

    @extend_schema(responses=ChangedSerializer)
    def post(self, request: Request) -> Response:
        return Response(
            {"changed": recording.dismiss(self.project, self.run_ids(self.valid_data()["runs"]), self.user)}
        )


class Assignment(CandidateApi):
    serializer_class = AssignmentSerializer

    @extend_schema(responses=ChangedSerializer)
    def post(self, request: Request) -> Response:
        data = self.valid_data()
        return Response({"changed": leases.assign(self.project, self.run_ids(data["runs"]), data["assignee"])})


class Pools(ProjectApi):
    scopes = REVIEWING
    serializer_class = PoolSerializer
    pagination_class = None
    filter_backends = []

    @extend_schema(responses=PoolSerializer(many=True))
    def get(self, request: Request) -> Response:
        return Response([pool._asdict() for pool in listing.pools(self.project, self.user)])

    @extend_schema(responses={201: PoolSerializer})
    def post(self, request: Request) -> Response:
        data = self.valid_data()
        pool = listing.save_pool(self.project, data["name"], data["filters"])
        return Response(listing.counted(self.project, pool.name, pool.filters)._asdict() | {"id": pool.pk}, status=201)


class OnePool(ProjectApi, DestroyAPIView[Pool]):
    scopes = REVIEWING
    queryset = Pool.objects.all()
    serializer_class = PoolSerializer
