"""Clusters and the nightly job in the API."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from attribution.clusters import editing, nightly, serializers, trends
from attribution.clusters.explaining import reason
from attribution.clusters.filters import ClusterFilter
from attribution.clusters.offering import offer_for
from attribution.clusters.recognising import recognise
from attribution.models import Candidate
from attribution.models.clusters import Cluster, NightlyRun
from attribution.review.viewing import find_run
from workspace.api.base import ProjectApi
from workspace.api.paging import NumberedPages
from workspace.errors import RefusalError
from workspace.permissions import Permission

PATTERNS_LISTED = 100


class ClusterApi(ProjectApi):
    scopes = (Permission.READ, Permission.REVIEW)

    def cluster(self, pk: int) -> Cluster:
        """The id of a merged cluster leads to the one that it became part of."""
        clusters = trends.with_state(self.project)
        found = get_object_or_404(clusters, pk=pk)
        return clusters.get(pk=found.merged_into_id) if found.merged_into_id else found

    def details(self, pk: int, status: int = 200) -> Response:
        cluster = self.cluster(pk)
        patterns = list(cluster.patterns.order_by("-size", "pk")[:PATTERNS_LISTED])
        representatives = self.project.runs.filter(pk__in=cluster.representatives).order_by("pk")
        more = {
            "reason": reason(cluster, patterns),
            "patterns": serializers.PatternSerializer(patterns, many=True).data,
            "representatives": list(representatives.values_list("key", flat=True)),
            "daily": cluster.daily,
            "breakdowns": {
                name: [{"value": value or None, "runs": runs} for value, runs in shares]
                for name, shares in cluster.breakdowns.items()
            },
        }
        return Response({**serializers.ClusterSerializer(cluster).data, **more}, status=status)


class Clusters(ClusterApi, ListAPIView[Cluster]):
    """Largest first."""

    serializer_class = serializers.ClusterSerializer
    filterset_class = ClusterFilter
    pagination_class = NumberedPages

    def get_queryset(self) -> QuerySet[Cluster]:
        return Cluster.objects.none() if getattr(self, "swagger_fake_view", False) else trends.listed(self.project)


@extend_schema(responses=serializers.ClusterDetailSerializer)
class OneCluster(ClusterApi):
    serializer_class = serializers.ClusterChangeSerializer

    def get(self, request: Request, pk: int) -> Response:
        return self.details(pk)

    def patch(self, request: Request, pk: int) -> Response:
        """Name it, or mark it active, resolved or ignored."""
        cluster, data = self.cluster(pk), self.valid_data()
        if not data:
            raise RefusalError("Give a `name`, or a `decision`: active, resolved or ignored.")
        if data.keys() - {"name"}:
            editing.decide(cluster, self.user, data.get("decision", ""), data.get("fixed_in", ""))
        if "name" in data:
            editing.rename(cluster, self.user, data["name"])
        return self.details(pk)


class Members(ClusterApi, ListAPIView[Candidate]):
    """Every run of the cluster, duplicates and reviewed ones included."""

    queryset = Candidate.objects.select_related("run", "duplicate_of__run")
    serializer_class = serializers.MemberSerializer

    def filter_queryset(self, queryset: Any) -> Any:
        return queryset.filter(cluster=self.cluster(self.kwargs["id"]))


class Merging(ClusterApi):
    serializer_class = serializers.MergeSerializer

    @extend_schema(responses=serializers.ClusterDetailSerializer)
    def post(self, request: Request, pk: int) -> Response:
        editing.merge(self.cluster(pk), self.user, self.valid_data()["clusters"])
        return self.details(pk)


class Splitting(ClusterApi):
    serializer_class = serializers.SplitSerializer

    @extend_schema(responses={201: serializers.ClusterDetailSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Move patterns, or runs and all that are worded like them, to a new cluster."""
        data = self.valid_data()
        run_ids = [find_run(self.project, key).pk for key in data.get("runs", ())]
        return self.details(editing.split(self.cluster(pk), self.user, run_ids, data.get("patterns", ())).pk, 201)


class Membership(ClusterApi):
    serializer_class = serializers.MembershipSerializer

    @extend_schema(parameters=[OpenApiParameter("run", str, required=True)])
    def get(self, request: Request) -> Response:
        """The cluster that a screened run is in or will join, and the attribution that it is offered."""
        row = find_run(self.project, request.query_params.get("run", "").replace("\0", ""))
        candidates = list(self.project.candidates.filter(run=row))
        if not (found := recognise(self.project, candidates).get(row.pk)):
            raise RefusalError(f"The run {row.key!r} is not a suspect, or has not been screened yet.")
        data = {
            "cluster": found.cluster_id,
            "is_placed": bool(candidates[0].cluster_id),
            "offer": offer_for(candidates[0]),
        }
        return Response(self.get_serializer(data).data)


class NightlyRuns(ClusterApi, ListAPIView[NightlyRun]):
    queryset = NightlyRun.objects.all()
    serializer_class = serializers.NightlyRunSerializer

    @extend_schema(request=None, responses={200: serializer_class, 202: serializer_class})
    def post(self, request: Request) -> Response:
        """Run the job now. With much to do, it answers 202 and starts in the background within a minute."""
        night = nightly.run_soon(self.project, self.user)
        return Response(self.get_serializer(night).data, status=200 if night.finished_at else 202)
