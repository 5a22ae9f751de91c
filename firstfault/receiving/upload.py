"""Uploading files in the browser."""

from django.http import HttpResponse
from django.shortcuts import redirect

from firstfault.receiving.forms import uploads
from firstfault.receiving.imports import read_defaults, receive
from ingest.models import Import
from ingest.sources import from_stream
from workspace.access import ProjectRequest, project_page
from workspace.permissions import Permission


@project_page(get=None, post=Permission.INGEST)
def upload(request: ProjectRequest) -> HttpResponse:
    streams, form = uploads(request.FILES), request.POST
    defaults = read_defaults(form.get("version"), form.get("family"), form.get("time"))
    sources = (source for name, stream in streams for source in from_stream(name, stream))
    batch = receive(request.project, Import.Channel.UPLOAD, ", ".join(name for name, _ in streams), sources, defaults)
    return redirect("import", request.project.slug, batch.pk)
