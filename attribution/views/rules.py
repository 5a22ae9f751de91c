"""Each rule's record, muting, and the project's rule settings."""

import json

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, gettext_lazy

from attribution.pools import rulebook
from attribution.pools.due import due_runs
from attribution.pools.precision import rule_records
from attribution.rules import all_rules
from workspace.access import ProjectRequest, project_page
from workspace.errors import RefusalError
from workspace.permissions import Permission

RESCREENING = gettext_lazy("Stored runs are being screened again. Reviews stay as they are.")


@project_page(post=Permission.CASES)
def rules(request: ProjectRequest) -> HttpResponse:
    project, problem = request.project, None
    own = {"tools": {}, "test_paths": [], "migration_paths": []} | project.rule_settings
    muted = own.pop("muted", [])
    text = request.POST.get("settings", json.dumps(own, indent=2, ensure_ascii=False))
    if request.method == "POST":
        try:
            rulebook.save_settings(project, request.user, {"muted": muted} | _settings_from(text))
            messages.success(request, gettext("Saved. {rescreening}").format(rescreening=RESCREENING))
            return redirect("rules", project.slug)
        except RefusalError as refusal:
            problem = refusal
    context = {
        "records": rule_records(project),
        "settings": text,
        "problem": problem,
        "pending": due_runs(project).count(),
    }
    return render(request, "attribution/rules.html", context)


@project_page(get=None, post=Permission.CASES)
def mute(request: ProjectRequest) -> HttpResponse:
    project, form = request.project, request.POST
    muted = (set(rulebook.settings_of(project).muted) | (all_rules().keys() & form.getlist("mute"))) - set(
        form.getlist("unmute")
    )
    rulebook.save_settings(project, request.user, project.rule_settings | {"muted": sorted(muted)})
    messages.success(request, RESCREENING)
    return redirect("rules", project.slug)


def _settings_from(text: str) -> dict[str, object]:
    try:
        data = json.loads(text or "{}")
    except (ValueError, RecursionError) as error:
        raise RefusalError(gettext("The settings are not JSON: {error}").format(error=error)) from error
    if not isinstance(data, dict):
        raise RefusalError(gettext("The settings must be a JSON object."))
    return data
