"""The overview in the API."""

from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from attribution.api.runs import RunSerializer
from firstfault.overview.listing import FigureFilters, runs_behind
from firstfault.overview.report import OverviewQuery, Report, report
from firstfault.overview.validating import checked
from workspace.api.base import ProjectApi
from workspace.api.paging import NumberedPages

REPORT_SCHEMA = resolve_type_hint(Report)  # type: ignore[no-untyped-call]


class Overview(ProjectApi):
    @extend_schema(parameters=[OverviewQuery], responses={200: REPORT_SCHEMA})
    def get(self, request: Request) -> Response:
        """Each figure has a `query`, for which `overview/runs/` lists its runs."""
        return Response(report(self.project, **checked(OverviewQuery, request.query_params)))


class RunsBehindFigure(ProjectApi):
    pagination_class = NumberedPages

    @extend_schema(parameters=[FigureFilters], responses=RunSerializer(many=True))
    def get(self, request: Request) -> Response:
        page = self.paginate_queryset(runs_behind(self.project, checked(FigureFilters, request.query_params)))
        return self.get_paginated_response(RunSerializer([counted.run for counted in page or ()], many=True).data)
