"""Exporting the suite, and importing cases back, in the API."""

from functools import partial
from typing import Any

import msgspec
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from regressions.cases.suites import read_case
from regressions.catalogue.importing import import_cases
from regressions.views.suite import ExportOptions, download
from workspace.api.base import ProjectApi
from workspace.permissions import Permission


class CaseImportSerializer(serializers.Serializer[Any]):
    cases = serializers.ListField(child=serializers.DictField(), min_length=1, help_text="The content of case files.")
    overwrite = serializers.BooleanField(default=False, help_text="Replace newer work in the workbench.")


class ImportedCaseSerializer(serializers.Serializer[Any]):
    file = serializers.CharField()
    id = serializers.CharField(allow_null=True)
    outcome = serializers.CharField(help_text="`created`, `updated`, `unchanged` or `refused`.")
    detail = serializers.CharField()


class Suite(ProjectApi):
    scopes = (Permission.CI, Permission.CASES)
    pagination_class = None
    filter_backends = ()

    @extend_schema(parameters=[ExportOptions], responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request) -> HttpResponse:
        """The active cases, as a zip of the suite's folder."""
        return download(self.project, self.user, request.query_params)

    @extend_schema(request=CaseImportSerializer, responses=ImportedCaseSerializer(many=True))
    def post(self, request: Request) -> Response:
        """Import cases that were edited or written in the repository."""
        data = self.valid_data(CaseImportSerializer)
        files = [
            (f"cases[{index}]", partial(read_case, msgspec.json.encode(case)))
            for index, case in enumerate(data["cases"])
        ]
        return Response(
            [entry._asdict() for entry in import_cases(self.project, files, self.user, overwrite=data["overwrite"])]
        )
