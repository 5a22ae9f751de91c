"""The list of cases, and the case editor."""

import json
from typing import Any

import msgspec
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from attribution.pools.rulebook import settings_of
from attribution.rules import all_rules
from attribution.views.reviewing import submit_review
from ingest.messages import decode_tools, openai
from regressions.cases import Case
from regressions.catalogue import editing
from regressions.catalogue.proofs import prove
from regressions.drafting import near_duplicates
from regressions.models import StoredCase
from regressions.views.editor_words import EDITOR_WORDS
from workspace.access import ProjectRequest, project_page
from workspace.errors import RefusalError
from workspace.paging import page_of, whole_number
from workspace.permissions import Permission

TEXT_FIELDS = ("id", "title", "goal")
MARKS = ("critical", "safety", "interactive", "known_failing")
LINE_FIELDS = ("progress",)
# By name, with the value that an empty box stands for.
JSON_FIELDS: dict[str, Any] = {
    **{name: [] for name in ("acceptable", "forbidden", "goals", "example", "responses", "user_replies")},
    **dict.fromkeys(("tools", "environment", "folder")),
}
COMPARED_CASES = 100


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
        raise RefusalError(f"Your review is saved, but no case was drafted. {refusal}") from refusal


@project_page(post=Permission.CASES)
def case(request: ProjectRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(request.project.cases.select_related("attribution__run", "attribution__reviewer"), pk=pk)
    if not row.document:
        return render(request, "regressions/erased_case.html", {"row": row})
    if request.method == "POST":
        return _save(request, row)
    return _editor(request, row, _form_of(row.case))


@project_page(get=None, post=Permission.READ)
def try_case(request: ProjectRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(request.project.cases, pk=pk)
    try:
        context: dict[str, Any] = {
            "proof": prove(editing.edited(row, _changes(request.POST)), settings_of(request.project))
        }
    except RefusalError as refusal:
        context = {"problem": refusal}
    return render(request, "regressions/proof.html", context)


@project_page(get=None, post=Permission.CASES)
def retire(request: ProjectRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(request.project.cases, pk=pk)
    editing.set_status(row, StoredCase.Status.RETIRED, request.user)
    messages.success(request, f"Retired {row.key}. The next export leaves it out.")
    return redirect("cases", request.project.slug)


def _save(request: ProjectRequest, row: StoredCase) -> HttpResponse:
    form = request.POST
    try:
        changed, based_on = editing.edited(row, _changes(form)), whole_number(form.get("version")) or 0
        obstacle = editing.save_case(row, changed, request.user, based_on, activate="activate" in form)
    except RefusalError as refusal:
        # Shown again with what was typed, so that nothing is lost.
        messages.error(request, f"Not saved. {refusal}")
        return _editor(request, row, form.dict())
    if obstacle:
        messages.warning(request, f"Saved as a draft. {obstacle}")
    else:
        messages.success(
            request,
            f"Saved. The case is {'active, and ready to export' if row.status == 'active' else f'still {row.status}'}.",
        )
    return redirect(row)


def _editor(request: ProjectRequest, row: StoredCase, form: dict[str, Any]) -> HttpResponse:
    stored = row.case
    others = request.project.cases.filter(category=row.category, kind=row.kind).exclude(
        status=StoredCase.Status.RETIRED
    )
    rivals = {other.key: other for other in others.exclude(pk=row.pk).order_by("-pk")[:COMPARED_CASES]}
    context = {
        "row": row,
        "case": stored,
        "form": form,
        "proof": prove(stored, settings_of(request.project)),
        "history": [openai.decode(message) for message in stored.prefix.messages],
        "recorded": [openai.decode(message) for message in stored.recorded],
        "tools": decode_tools(stored.prefix.tools),
        "words": EDITOR_WORDS,
        "rules": list(all_rules()),
        "similar": [rivals[twin.id] for twin in near_duplicates(stored, (other.case for other in rivals.values()))],
        "versions": row.versions.select_related("author").defer("document")[:20],
    }
    return render(request, "regressions/case.html", context)


def _form_of(stored: Case) -> dict[str, Any]:
    fields = msgspec.structs.asdict(stored.prefix) | msgspec.structs.asdict(stored)
    written = {
        name: json.dumps(msgspec.to_builtins(fields[name]), indent=2, ensure_ascii=False) for name in JSON_FIELDS
    }
    return (
        fields
        | {name: "" if fields[name] is None else text for name, text in written.items()}
        | {name: "\n".join(fields[name]) for name in LINE_FIELDS}
        | {"max_steps": stored.turn_limit}
    )


def _changes(form: QueryDict) -> dict[str, Any]:
    typed = {name: form.get(name, "").replace("\r\n", "\n") for name in form}
    changes: dict[str, Any] = {name: typed[name] for name in TEXT_FIELDS if name in typed}
    changes |= {name: name in typed for name in MARKS}
    changes |= {
        name: [line for line in typed[name].split("\n") if line.strip()] for name in LINE_FIELDS if name in typed
    }
    changes |= {"family": typed.get("family", "").strip() or None, "max_steps": whole_number(typed.get("max_steps"))}
    for name in JSON_FIELDS.keys() & typed.keys():
        try:
            changes[name] = json.loads(typed[name]) if typed[name].strip() else JSON_FIELDS[name]
        except (ValueError, RecursionError) as error:
            raise RefusalError(f"`{name}` is not JSON: {error}") from error
    return changes
