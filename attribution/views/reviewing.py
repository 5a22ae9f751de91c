"""The review form's answers."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext

from attribution.models import Attribution
from attribution.review import leases, recording, viewing
from attribution.review.serializers import ENTRY_KEYS, AttributionSerializer, first_problem
from attribution.views.queue import go_to_next
from attribution.views.runs import requested_state
from workspace.access import ProjectRequest, back, project_page
from workspace.errors import ConflictError, RefusalError
from workspace.paging import whole_number
from workspace.permissions import Permission

PLAIN_FIELDS = (
    "verdict",
    "step",
    "category",
    "evidence",
    "evidence_step",
    "confidence",
    "recoverable",
    "layer",
    "note",
    "based_on",
)


@project_page(get=None, post=Permission.REVIEW)
def review(request: ProjectRequest, pk: int) -> HttpResponse:
    return go_to_next(request, after=pk, done=submit_review(request, pk).pk)


def submit_review(request: ProjectRequest, pk: int) -> Attribution:
    seen = viewing.view(*requested_state(request, pk))
    serializer = AttributionSerializer(data=_form_data(request.POST) | {"run": seen.row.key})
    if not serializer.is_valid():
        raise RefusalError(first_problem(serializer.errors))
    # Spans that arrive late can renumber the steps.
    if whole_number(request.POST.get("steps_seen")) != len(seen.run.steps):
        raise ConflictError(gettext("The run changed while you were reading it. Check the step, and confirm again."))
    return recording.record_review(seen, request.user, serializer.validated_data)


@project_page(get=None, post=Permission.REVIEW)
def undo(request: ProjectRequest, pk: int) -> HttpResponse:
    undone = get_object_or_404(request.project.attributions, pk=pk)
    recording.undo(undone, request.user)
    messages.success(request, gettext("Undone: {undone}.").format(undone=undone))
    return redirect(f"{reverse('run', args=[request.project.slug, undone.run_id])}?{request.GET.urlencode()}")


@project_page(get=None, post=Permission.REVIEW)
def lease(request: ProjectRequest, pk: int) -> HttpResponse:
    get_object_or_404(request.project.runs.only("pk"), pk=pk)
    if "take_over" in request.POST:
        leases.take(pk, request.user, take_over=True)
        return back(request)
    leases.renew(pk, request.user)
    if name := leases.holder(pk, request.user):
        return render(request, "attribution/leased.html", {"lease_holder": name, "run_id": pk})
    return HttpResponse(status=204)


def _form_data(form: QueryDict) -> dict[str, Any]:
    # Browsers send every line break as CRLF, which would alter a quote.
    data: dict[str, Any] = {name: value.replace("\r\n", "\n") for name in PLAIN_FIELDS if (value := form.get(name))}
    for name, columns in ENTRY_KEYS.items():
        rows = zip(*(form.getlist(f"{name}.{column}") for column in columns), strict=False)
        data[name] = [dict(zip(columns, row, strict=True)) for row in rows if any(row)]
    return data
