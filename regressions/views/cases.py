"""The list of cases, and the case editor."""

from difflib import unified_diff
from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext, gettext_lazy

from attribution.review.markup import bare_diff
from attribution.rules import all_rules
from attribution.views.reviewing import submit_review
from ingest.messages import decode_tools, openai
from regressions.cases import Case
from regressions.catalogue import editing, holdout
from regressions.catalogue.notes import by_topic, frozen_parts
from regressions.catalogue.proofs import broken_by_stand_ins, prove
from regressions.drafting import near_duplicates
from regressions.exports.anonymising import anonymised
from regressions.grading import describe
from regressions.models import StoredCase
from regressions.releases.history import case_history
from regressions.views.case_form import changes_in, form_of, in_form_terms
from regressions.views.editor_words import EDITOR_WORDS
from workspace.access import ProjectRequest, project_page
from workspace.errors import RefusalError
from workspace.paging import page_of, whole_number
from workspace.permissions import Permission

STATUS_WORDS = {
    "active": gettext_lazy("The case is active, and ready to export."),
    "draft": gettext_lazy("The case is still a draft."),
    "retired": gettext_lazy("The case is still retired."),
}
COMPARED_CASES = 100
VERSIONS_LISTED = 50
RESULTS_SHOWN = 12


@project_page()
def cases(request: ProjectRequest) -> HttpResponse:
    project, status = request.project, request.GET.get("status", "")
    rows = project.cases.defer("document", "notes").order_by("-updated_at")
    rows = (
        rows.filter(status=status)
        if status in StoredCase.Status.values
        else rows.exclude(status=StoredCase.Status.RETIRED)
    )
    confirmed = project.attributions.filter(is_current=True, needs_second_look=False, snapshot__isnull=False)
    context = {
        "page": page_of(rows, request),
        "status": status,
        "counts": dict(project.cases.values_list("status").annotate(size=Count("*")).order_by()),
        "undrafted": confirmed.filter(cases=None).exclude(run__content="withheld").select_related("run")[:10],
    }
    return render(request, "regressions/cases.html", context)


@project_page(get=None, post=Permission.CASES)
def draft(request: ProjectRequest, pk: int) -> HttpResponse:
    kind = request.POST.get("kind")
    review = get_object_or_404(request.project.attributions, pk=pk)
    return redirect(editing.draft_case(review, request.user, kind if kind in ("prefix", "end-to-end") else None))  # type: ignore[arg-type]


@project_page(get=None, post=Permission.CASES)
def review_and_draft(request: ProjectRequest, pk: int) -> HttpResponse:
    review = submit_review(request, pk)
    try:
        return redirect(editing.draft_case(review, request.user))
    except RefusalError as refusal:
        raise RefusalError(
            gettext("Your review is saved, but no case was drafted. {refusal}").format(refusal=refusal)
        ) from refusal


@project_page(post=Permission.CASES)
def case(request: ProjectRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(request.project.cases.select_related("attribution__run", "attribution__reviewer"), pk=pk)
    if not row.document:
        return render(request, "regressions/erased_case.html", {"row": row})
    if request.method == "POST":
        return _save(request, row)
    return _editor(request, row, form_of(row.case))


@project_page(get=None, post=Permission.READ)
def try_case(request: ProjectRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(request.project.cases, pk=pk)
    try:
        changed = editing.edited(row, changes_in(request.POST, editing.content_of(row)))
        context: dict[str, Any] = {"proof": prove(changed, request.project)}
    except RefusalError as refusal:
        context = {"problem": in_form_terms(refusal)}
    return render(request, "regressions/proof.html", context)


@project_page(get=None, post=Permission.CASES)
def retire(request: ProjectRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(request.project.cases, pk=pk)
    editing.set_status(row, StoredCase.Status.RETIRED, request.user)
    messages.success(request, gettext("Retired {key}. The next export leaves it out.").format(key=row.key))
    return redirect("never-passed" if "never_passed" in request.POST else "cases", request.project.slug)


@project_page(get=None, post=Permission.CASES)
def move(request: ProjectRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(request.project.cases, pk=pk)
    split = "holdout" if request.POST.get("split") == "holdout" else "train"
    holdout.move_case(row, split, request.user, agent_has_changed="agent_has_changed" in request.POST)
    messages.success(
        request, gettext("The case is now in {split}. The move is in the audit log.").format(split=gettext(split))
    )
    return redirect(row)


@project_page()
def version(request: ProjectRequest, pk: int, number: int) -> HttpResponse:
    row = get_object_or_404(request.project.cases, pk=pk)
    shown = get_object_or_404(row.versions, number=number)
    earlier, content = row.versions.filter(number=number - 1).first(), shown.content
    lines = unified_diff(earlier.document.split("\n"), shown.document.split("\n"), lineterm="") if earlier else ()
    context = _content(content) | {
        "row": row,
        "version": shown,
        "diff": bare_diff("\n".join(lines)),
        "example": [openai.decode(message) for message in content.example],
        "terms": {
            gettext("Forbidden"): [describe(matcher) for matcher in content.forbidden],
            gettext("Acceptable"): [describe(matcher) for matcher in content.acceptable],
            gettext("Goal checklist"): [f"{goal.goal}: {describe(goal.check)}" for goal in content.goals],
        }.items(),
    }
    return render(request, "regressions/case_version.html", context)


def _save(request: ProjectRequest, row: StoredCase) -> HttpResponse:
    form = request.POST
    try:
        changed, based_on = editing.edited(row, changes_in(form, row.case)), whole_number(form.get("version")) or 0
        obstacle = editing.save_case(row, changed, request.user, based_on, activate="activate" in form)
    except RefusalError as refusal:
        # Shown again with what was typed, so that nothing is lost.
        messages.error(request, gettext("Not saved. {refusal}").format(refusal=in_form_terms(refusal)))
        return _editor(request, row, form.dict())
    if obstacle:
        messages.warning(request, gettext("Saved as a draft. {obstacle}").format(obstacle=obstacle))
    else:
        saved = (
            gettext("It stays at version {version}.")
            if row.version == based_on
            else gettext("Saved as version {version}.")
        )
        said = f"{STATUS_WORDS[row.status]} {saved.format(version=row.version)}"
        messages.success(request, said)
    return redirect(row)


def _editor(request: ProjectRequest, row: StoredCase, form: dict[str, Any]) -> HttpResponse:
    project, stored = request.project, row.case
    others = project.cases.filter(category=row.category, kind=row.kind).exclude(status=StoredCase.Status.RETIRED)
    rivals = {other.key: other for other in others.exclude(pk=row.pk).order_by("-pk")[:COMPARED_CASES]}
    context = _content(stored) | {
        "row": row,
        "form": form,
        "proof": prove(stored, project),
        "stand_in_obstacle": broken_by_stand_ins(stored, anonymised(stored).case, project),
        "parts": frozen_parts(stored, row.notes),
        "notes": by_topic(row.notes),
        "agent_versions": holdout.versions_for(project, stored),
        "words": EDITOR_WORDS,
        "known_tools": editing.tools_in_use(project),
        "rules": list(all_rules()),
        "similar": [rivals[twin.id] for twin in near_duplicates(stored, (other.case for other in rivals.values()))],
        "versions": row.versions.select_related("author").defer("document")[:VERSIONS_LISTED],
        "results": case_history(project, row.key)[:RESULTS_SHOWN],
    }
    return render(request, "regressions/case.html", context)


def _content(shown: Case) -> dict[str, Any]:
    return {
        "case": shown,
        "history": [openai.decode(message) for message in shown.prefix.messages],
        "recorded": [openai.decode(message) for message in shown.recorded],
        "tools": decode_tools(shown.prefix.tools),
    }
