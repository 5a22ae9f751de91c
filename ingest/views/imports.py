"""What was sent, and what became of it."""

from django.conf import settings
from django.db.models import Exists, OuterRef, Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from ingest.storage.tally import FATES
from workspace.access import ProjectRequest, project_page
from workspace.paging import page_of

# Looking up the run of every signal ever sent would be most of the page's time.
SIGNALS_CHECKED = 5000


@project_page()
def imports(request: ProjectRequest) -> HttpResponse:
    project = request.project
    totals = project.imports.aggregate(**{fate: Sum(fate, default=0) for fate in FATES})
    context = {"page": page_of(project.imports.all(), request), "totals": totals, "sent": sum(totals.values())}
    if request.headers.get("HX-Request"):
        return render(request, "ingest/import_list.html", context)
    latest = project.signals.order_by("-pk")[:SIGNALS_CHECKED]
    known = latest.annotate(has_run=Exists(project.runs.filter(key=OuterRef("run_key"))))
    waiting = list(known.values_list("has_run", flat=True)).count(False)
    limits = {"max_bytes": settings.FIRSTFAULT_MAX_BODY_BYTES, "max_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES}
    return render(request, "ingest/imports.html", context | limits | {"waiting_signals": waiting})


@project_page()
def one_import(request: ProjectRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(request.project.imports, pk=pk)
    totals = {fate: getattr(batch, fate) for fate in FATES}
    return render(request, "ingest/import.html", {"batch": batch, "totals": totals, "sent": batch.total})
