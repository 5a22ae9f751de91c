"""A project's privacy settings, with a preview of its redaction."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, gettext_lazy

from ingest.redaction import PERSONAL_KINDS, preview
from ingest.storage import privacy
from workspace.access import ProjectRequest, project_page
from workspace.errors import RefusalError
from workspace.permissions import Permission

KIND_NAMES = {
    "email": gettext_lazy("E-mail addresses"),
    "phone": gettext_lazy("Phone numbers"),
    "card": gettext_lazy("Card numbers"),
    "identity-number": gettext_lazy("Identity numbers"),
    "ip-address": gettext_lazy("IP addresses"),
}


class PrivacyForm(forms.Form):
    patterns = forms.CharField(
        required=False, widget=forms.Textarea({"rows": 4, "class": "mono", "spellcheck": "false"})
    )
    personal_data = forms.MultipleChoiceField(
        choices=[(kind, KIND_NAMES[kind]) for kind in PERSONAL_KINDS],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    metadata_only = forms.BooleanField(required=False)
    retention_days = forms.IntegerField(required=False, min_value=1, max_value=privacy.MAX_RETENTION_DAYS)

    def clean_patterns(self) -> list[str]:
        patterns = _lines(self.cleaned_data["patterns"])
        try:
            privacy.make_policy(patterns, [])
        except RefusalError as refusal:
            raise forms.ValidationError(str(refusal)) from refusal
        return patterns


@project_page(get=Permission.ADMIN, post=Permission.ADMIN)
def privacy_settings(request: ProjectRequest) -> HttpResponse:
    current = privacy.settings_of(request.project)
    form = PrivacyForm(
        request.POST if request.method == "POST" else None,
        initial=current | {"patterns": "\n".join(current["patterns"])},
    )
    if not form.is_valid():
        return render(request, "ingest/privacy.html", {"form": form})
    privacy.save_settings(request.project, request.user, **form.cleaned_data)
    messages.success(request, gettext("Saved. Redaction and metadata-only apply to what arrives from now on."))
    return redirect("privacy", request.project.slug)


@project_page(get=None, post=Permission.ADMIN)
def redaction_preview(request: ProjectRequest) -> HttpResponse:
    form = request.POST
    try:
        policy = privacy.make_policy(_lines(form.get("patterns", "")), form.getlist("personal_data"))
    except RefusalError as refusal:
        return render(request, "ingest/preview.html", {"problem": refusal})
    return render(
        request, "ingest/preview.html", {"shown": preview(form.get("sample", "")[: privacy.MAX_PREVIEW_LENGTH], policy)}
    )


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
