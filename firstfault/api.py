"""API endpoints that span the apps."""

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.generics import RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from attribution.api.runs import RunDetailSerializer
from firstfault.deleting import delete_run
from firstfault.status import counts
from ingest.models import StoredRun
from regressions.catalogue.editing import cases_of
from workspace.api.base import ProjectApi


class Root(ProjectApi):
    @extend_schema(responses=dict[str, str])
    def get(self, request: Request) -> Response:
        """The token's project, and where the rest of the API is described."""
        return Response({"project": self.project.slug, "schema": reverse("api-schema", request=request)})


class Status(ProjectApi):
    @extend_schema(responses=dict[str, int])
    def get(self, request: Request) -> Response:
        return Response(counts(self.project))


class OneRun(ProjectApi, RetrieveAPIView[StoredRun]):
    queryset = StoredRun.objects.select_related("project")
    serializer_class = RunDetailSerializer
    lookup_field = "key"

    @extend_schema(parameters=[OpenApiParameter("retire_cases", bool)], responses={204: None, 409: dict})
    def delete(self, request: Request, key: str) -> Response:
        """Remove the run's content. If cases were cut from it, the answer names them until `retire_cases` is true."""
        row = self.get_object()
        cases = [case.key for case in cases_of(row).exclude(document="")]
        if cases and request.query_params.get("retire_cases", "").lower() != "true":
            detail = "Deleting this run retires these cases. Ask again with ?retire_cases=true."
            return Response({"detail": detail, "cases": cases}, status=409)
        delete_run(row, self.user)
        return Response(status=204)
