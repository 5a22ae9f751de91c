"""Exporting the suite, and importing cases back, from the browser."""

from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.translation import gettext
from rest_framework import serializers

from attribution.review.serializers import first_problem
from regressions.cases import Case, CaseError
from regressions.cases.suites import MAX_FILE_BYTES, read_case
from regressions.catalogue.exporting import as_zip, export_suite
from regressions.catalogue.importing import import_cases
from regressions.exports.contents import Tool, companion
from regressions.models import StoredCase
from workspace import audit
from workspace.access import ProjectRequest, project_page
from workspace.errors import RefusalError
from workspace.models import Project
from workspace.permissions import Permission

SNIPPETS = {"GitHub Actions": "ci/github-actions.yml", "GitLab CI": "ci/gitlab-ci.yml"}


class ExportOptions(serializers.Serializer[Any]):
    holdout = serializers.BooleanField(default=False)
    keep_personal = serializers.BooleanField(default=False)
    tool = serializers.ListField(
        source="tools", child=serializers.ChoiceField([tool.value for tool in Tool]), default=list
    )
    case = serializers.ListField(
        source="only",
        child=serializers.CharField(trim_whitespace=False),
        default=list,
        help_text="Only these ids, which may be those of drafts.",
    )


@project_page(get=Permission.CI, post=Permission.CI)
def export(request: ProjectRequest) -> HttpResponse:
    project = request.project
    if request.method == "POST":
        return download(project, request.user, request.POST)
    splits = list(project.cases.filter(status=StoredCase.Status.ACTIVE).values_list("split", flat=True))
    context: dict[str, Any] = {
        "active": len(splits),
        "held_out": splits.count("holdout"),
        "snippets": {name: companion(path).decode() for name, path in SNIPPETS.items()}.items(),
    }
    try:
        suite = export_suite(project)
        context |= {"suite": suite, "replaced": suite.replaced.items()}
    except RefusalError as refusal:
        context["problem"] = refusal
    return render(request, "regressions/export.html", context)


@project_page(get=Permission.CASES, post=Permission.CASES)
def import_back(request: ProjectRequest) -> HttpResponse:
    files = [(file.name or "", partial(_read, file)) for file in request.FILES.getlist("files")]
    if request.method == "POST" and not files:
        raise RefusalError(gettext("Choose the case files to import."))
    done = import_cases(request.project, files, request.user, overwrite="overwrite" in request.POST) if files else []
    return render(
        request, "regressions/import.html", {"done": sorted(done, key=lambda entry: entry.outcome == "unchanged")}
    )


def download(project: Project, user: User, asked: QueryDict) -> HttpResponse:
    options = ExportOptions(data=asked)
    if not options.is_valid():
        raise RefusalError(first_problem(options.errors))
    suite = export_suite(project, **options.validated_data)
    audit.record(project, user, "suite.export", str(suite))
    headers = {"Content-Disposition": 'attachment; filename="suite.zip"'}
    return HttpResponse(as_zip(suite), "application/zip", headers=headers)


def _read(file: "UploadedFile[bytes]") -> Case:
    if (file.size or 0) > MAX_FILE_BYTES:
        raise CaseError(gettext("The file is larger than {number} MB").format(number=MAX_FILE_BYTES // 2**20))
    return read_case(file.read())
