"""Bringing cases back from a repository. One case's problem never stops the others."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

import msgspec
from django.contrib.auth.models import User
from django.utils.translation import gettext

from ingest.models import StoredRun
from ingest.storage.privacy import storable
from regressions.cases import Case, CaseError
from regressions.catalogue import editing, holdout
from regressions.catalogue.notes import supplied_notes
from regressions.exports.anonymising import anonymised
from regressions.models import CaseVersion, StoredCase
from workspace import audit
from workspace.errors import RefusalError
from workspace.models import Project

Outcome = Literal["created", "updated", "unchanged", "refused"]


class Imported(NamedTuple):
    file: str
    id: str | None
    outcome: Outcome
    detail: str = ""


def import_cases(
    project: Project, files: Iterable[tuple[str, Callable[[], Case]]], user: User | None, *, overwrite: bool = False
) -> list[Imported]:
    """A file is a name and a function that reads it. `overwrite` lets a file replace newer work in the workbench."""
    if project.metadata_only:
        raise RefusalError(gettext("This project is metadata-only, and a case holds content."))
    done: list[Imported] = []
    first_files: dict[str, str] = {}
    for name, read in files:
        case = None
        try:
            case = _storable(read(), project)
            if case.id in first_files:
                raise RefusalError(gettext("The id is already used by {name}.").format(name=first_files[case.id]))
            first_files[case.id] = name
            done.append(Imported(name, case.id, *_import(project, case, user, overwrite)))
        except (CaseError, RefusalError) as error:
            done.append(Imported(name, case.id if case else None, "refused", str(error)))
    if changed := sum(entry.outcome in ("created", "updated") for entry in done):
        audit.record(project, user, "suite.import", f"{changed} cases")
    return done


def is_stored(project: Project, case: Case) -> bool:
    """Whether the workbench has this content, in the version that it names or in a later one."""
    versions = CaseVersion.objects.filter(case__project=project, key=case.id, number__gte=case.version or 0)
    return any(_is_same(version.content, case) for version in versions.iterator())


def _storable(case: Case, project: Project) -> Case:
    # Redaction leaves names alone, and PostgreSQL takes no NUL.
    if "\x00" in f"{case.id}{case.family}{case.source and case.source.run_id}":
        raise RefusalError(gettext("The id, family or source holds a NUL character."))
    return storable(case, project)


def _is_same(stored: Case, found: Case) -> bool:
    wanted = _substance(found)
    return _substance(stored) == wanted or _substance(anonymised(stored).case) == wanted


def _substance(case: Case) -> bytes:
    return msgspec.json.encode(msgspec.structs.replace(case, version=None, source=None), order="deterministic")


def _import(project: Project, case: Case, user: User | None, overwrite: bool) -> tuple[Outcome, str]:
    row = project.cases.filter(key=case.id).first()
    if row is None and (earlier := project.cases.filter(versions__key=case.id).first()) and not overwrite:
        raise RefusalError(
            gettext("The workbench has renamed this case to {key}. Export again, or overwrite.").format(key=earlier.key)
        )
    if row is None:
        row = _new_row(project, case)
    else:
        stored = editing.content_of(row)
        if _is_same(stored, case):
            return "unchanged", ""
        if not overwrite and row.versions.filter(number__gt=case.version or 0, is_imported=False).exists():
            if is_stored(project, case):
                return "unchanged", gettext("The workbench has the newer version {version}.").format(
                    version=row.version
                )
            raise RefusalError(
                gettext(
                    "It was also changed in the workbench, which is at version {version}. "
                    "Make the edit again on a fresh export, or overwrite."
                ).format(version=row.version)
            )
        # Where a case came from is not the repository's to change.
        case = msgspec.structs.replace(case, source=stored.source)
    is_new, versions = row.pk is None, holdout.versions_for(project, case)
    if (moves := case.split != row.split) and case.split == "holdout":
        holdout.check_holdout(versions, agent_has_changed=True)
    obstacle = editing.save_case(row, case, user, row.version, activate=is_new, is_imported=True)
    if moves:
        holdout.log_move(row, versions, user)
    state = (
        gettext("It is a draft. {obstacle}").format(obstacle=obstacle)
        if obstacle
        else gettext("Version {version}, {status}.").format(version=row.version, status=gettext(row.status))
    )
    return "created" if is_new else "updated", state


def _new_row(project: Project, case: Case) -> StoredCase:
    if case.source and project.runs.filter(key=case.source.run_id, content=StoredRun.Content.DELETED).exists():
        raise RefusalError(gettext("The run that this case was cut from was deleted on request."))
    return StoredCase(project=project, notes=supplied_notes())
