"""Drafting, changing, activating and retiring stored cases."""

import itertools
import json
import re
from typing import Any, cast

import msgspec
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils.text import slugify
from django.utils.translation import gettext

from attribution.categories import CategoryId
from attribution.models import Attribution
from attribution.pools.rulebook import settings_of
from ingest.messages import decode_tools
from ingest.models import StoredRun
from ingest.storage import snapshots
from ingest.storage.facts import short
from ingest.storage.privacy import storable
from ingest.trajectory import Run
from ingest.values import TOO_DEEP, Json, is_too_deep
from regressions.cases import Case, CaseError, dump_case, load_case
from regressions.cases.loading import check_rules_exist
from regressions.catalogue.notes import notes_after
from regressions.catalogue.proofs import prove
from regressions.drafting import CannotDraft, draft
from regressions.drafting.drafts import Kind
from regressions.drafting.subject import telling_words
from regressions.drafting.toolbox import definition
from regressions.exports.anonymising import anonymised
from regressions.models import CaseVersion, StoredCase
from workspace import audit
from workspace.errors import ConflictError, RefusalError
from workspace.models import Project

CASES_WITH_TOOLS = 20
# A hash, a UUID, a ULID, or only a number.
OPAQUE = re.compile(r"(?=[a-f]*\d)[0-9a-f]{8}|(?:\d[a-z]+){3}|^[\d_-]*$")
WORDS_IN_ID = 4
# The history and the recorded action are evidence, and the split has rules of its own.
EDITABLE = frozenset(
    {"id", "title", "family", "critical", "safety", "interactive", "known_failing", "max_steps"}
    | {"acceptable", "forbidden", "goals", "responses", "user_replies", "folder", "example"}
)
EDITABLE_IN_PREFIX = frozenset({"system_prompt", "goal", "progress", "tools", "environment"})


def draft_case(review: Attribution, user: User, kind: Kind | None = None) -> StoredCase:
    """Asking again gives the case that this review already has."""
    if not review.is_current or review.verdict != Attribution.Verdict.ATTRIBUTED or review.step is None:
        raise RefusalError(gettext("Only a confirmed first error can become a case."))
    if review.needs_second_look:
        raise RefusalError(
            gettext("This attribution has low confidence. It needs a second look before it can become a case.")
        )
    if review.snapshot is None or review.run.content == StoredRun.Content.WITHHELD:
        raise RefusalError(gettext("No content is kept for this run, so there is nothing to freeze."))
    project, run = review.project, snapshots.load_pinned(review.snapshot)
    category = cast(CategoryId, review.category)
    try:
        drafted = draft(
            run, review.step, category, settings_of(project), case_id="draft", evidence=review.evidence, kind=kind
        )
    except CannotDraft as error:
        raise RefusalError(str(error)) from error
    with project.locked():
        if earlier := review.cases.filter(kind=drafted.case.kind).exclude(status=StoredCase.Status.RETIRED).first():
            return earlier
        if not StoredRun.objects.filter(pk=review.run_id).exclude(content=StoredRun.Content.DELETED).exists():
            raise ConflictError(gettext("The run was deleted just now."))
        case_id = _free_id(project, f"{_name_of(run, drafted.case)}-{category}".strip("-"))
        row = StoredCase(project=project, attribution=review, notes=drafted.notes)
        _write(row, msgspec.structs.replace(drafted.case, id=case_id, example=drafted.good_example), user, False)
        audit.record(project, user, "case.draft", row.key)
    return row


def content_of(row: StoredCase) -> Case:
    if not row.document:
        raise RefusalError(gettext("This case's run was deleted, and its content with it."))
    return row.case


def edited(row: StoredCase, changes: dict[str, Any]) -> Case:
    """The case with these fields replaced, checked and not yet saved."""
    stored = content_of(row)
    if is_too_deep([changes]):
        raise RefusalError(TOO_DEEP)
    if unknown := changes.keys() - EDITABLE - EDITABLE_IN_PREFIX:
        raise RefusalError(
            gettext("`{name}` cannot be changed. These can: {choices}.").format(
                name=min(unknown), choices=", ".join(sorted(EDITABLE | EDITABLE_IN_PREFIX))
            )
        )
    data = json.loads(row.document)
    prefix = data["prefix"]
    if "tools" in changes and changes["tools"] != prefix.get("tools"):
        prefix["tools_source"] = None if changes["tools"] is None else "supplied"
    for name, value in storable(changes, row.project).items():
        (prefix if name in EDITABLE_IN_PREFIX else data)[name] = value
    if "system_prompt" in prefix:
        text = prefix.pop("system_prompt")
        prefix["messages"] = ([{"role": "system", "content": text}] if text else []) + stored.prefix.dialogue
    try:
        case = load_case(data)
        check_rules_exist(case)
    except CaseError as error:
        raise RefusalError(str(error)) from error
    return case


def save_case(
    row: StoredCase, case: Case, user: User | None, based_on: int, *, activate: bool = False, is_imported: bool = False
) -> str | None:
    """Save any change as a new version. Returns what keeps it from being active, if it was or is meant to be."""
    obstacle = prove(case, row.project).obstacle
    with row.project.locked():
        if row.pk:
            row.refresh_from_db()
        if row.version != based_on or (row.pk and not row.document):
            raise ConflictError(
                gettext("The case is now at version {version}: someone changed it while you were editing.").format(
                    version=row.version
                )
            )
        if case.id != row.key and row.project.cases.filter(key=case.id).exists():
            raise RefusalError(gettext("Another case already has the id {id}.").format(id=case.id))
        if dump_case(case).decode() != row.document:
            if row.pk:
                old = row.case
                # An imported file has stand-ins, which are no edit.
                is_exported = is_imported and old.prefix.dialogue != case.prefix.dialogue
                row.notes = notes_after(row.notes, anonymised(old).case if is_exported else old, case)
            _write(row, case, user, is_imported)
        # Read under the lock, since activating and retiring make no new version.
        if not activate and row.status != StoredCase.Status.ACTIVE:
            return None
        set_status(row, StoredCase.Status.DRAFT if obstacle else StoredCase.Status.ACTIVE, user)
    return obstacle


def set_status(row: StoredCase, status: StoredCase.Status, user: User | None) -> None:
    if row.status != status:
        row.status = status
        row.save(update_fields=["status", "updated_at"])
        audit.record(row.project, user, f"case.{status}", f"{row.key} v{row.version}")


def cases_of(run: StoredRun) -> QuerySet[StoredCase]:
    cut_from_it = Q(attribution__run=run) | Q(source_run=run.key)
    return StoredCase.objects.filter(cut_from_it, project=run.project_id).defer("document").order_by("key")


def tools_in_use(project: Project) -> dict[str, Json]:
    """The definitions that the latest cases offer, by name, for a reviewer to pick from."""
    latest = project.cases.exclude(document="").order_by("-pk")[:CASES_WITH_TOOLS]
    # A later entry wins, so recorded definitions go after inferred ones, and new ones after old.
    prefixes = [row.case.prefix for row in latest][::-1]
    prefixes.sort(key=lambda prefix: prefix.lists_every_tool)
    return {tool.name: definition(tool) for prefix in prefixes for tool in decode_tools(prefix.tools) or ()}


def erase_cases_of(run: StoredRun) -> None:
    versions = CaseVersion.objects.filter(case__in=cases_of(run).values("pk"))
    run.project.results.filter(key__in=versions.values("key")).update(reason="")
    versions.delete()
    cases_of(run).update(status=StoredCase.Status.RETIRED, document="", title="", notes=[])


def _name_of(run: Run, case: Case) -> str:
    """The task's or the run's id where a person can read it, else the family and the goal's first words."""
    readable = [name for name in map(slugify, (run.task_id or "", run.id)) if not OPAQUE.search(name)]
    described = slugify(" ".join([run.family or "", *telling_words(case.prefix.goal)[:WORDS_IN_ID]]))
    return next(iter(readable), described)[:60].strip("-")


def _free_id(project: Project, stem: str) -> str:
    taken = set(project.cases.filter(key__startswith=stem).values_list("key", flat=True))
    return next(key for key in itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2))) if key not in taken)


def _write(row: StoredCase, case: Case, user: User | None, is_imported: bool) -> None:
    row.version += 1
    row.document = dump_case(msgspec.structs.replace(case, version=row.version)).decode()
    row.key, row.category, row.source_run = case.id, case.category or "", case.source.run_id if case.source else ""
    row.title, row.family = short(case.title), short(case.family)
    row.kind, row.split = case.kind, case.split
    row.critical, row.safety, row.known_failing = case.critical, case.safety, case.known_failing
    row.save()
    CaseVersion.objects.create(
        case=row, number=row.version, key=row.key, document=row.document, author=user, is_imported=is_imported
    )
