"""The active cases as a suite."""

import io
import zipfile
from collections.abc import Collection
from typing import NamedTuple

from django.utils.translation import gettext

from attribution.pools.rulebook import settings_of
from ingest.redaction import Replacement
from regressions.cases import Case, CaseError, suite_version
from regressions.cases.loading import check_finished
from regressions.catalogue.proofs import broken_by_stand_ins
from regressions.exports.anonymising import Anonymised, anonymised
from regressions.exports.contents import Tool, export_files
from regressions.models import StoredCase
from workspace.errors import RefusalError
from workspace.models import Project


class Export(NamedTuple):
    files: dict[str, bytes]
    cases: list[Case]
    version: str
    # By case id.
    replaced: dict[str, list[Replacement]]

    def __str__(self) -> str:
        holdout = sum(case.split == "holdout" for case in self.cases)
        return f"suite {self.version}: {len(self.cases)} cases, {holdout} of them holdout"


def export_suite(
    project: Project,
    *,
    holdout: bool = False,
    keep_personal: bool = False,
    tools: Collection[Tool] = (),
    only: Collection[str] = (),
) -> Export:
    """`only` names cases outright, and may name drafts, so that they can be tried before they are active."""
    cases, replaced, broken = [], {}, []
    for row in _chosen(project, holdout, only):
        case = row.case
        try:
            check_finished(case)
        except CaseError as error:
            raise RefusalError(f"{row.key}: {error}") from error
        exported, replacements = Anonymised(case, []) if keep_personal else anonymised(case)
        cases.append(exported)
        if replacements:
            replaced[row.key] = replacements
        if obstacle := broken_by_stand_ins(case, exported, project):
            broken.append(
                gettext("{key} no longer proves itself once its personal details are replaced. {obstacle}").format(
                    key=row.key, obstacle=obstacle
                )
            )
    if broken:
        advice = gettext("Have its matchers name the whole detail or none of it, or keep the personal details.")
        raise RefusalError(" ".join([gettext("Nothing was exported."), *broken, advice]))
    settings = settings_of(project)
    return Export(export_files(cases, settings, tools), cases, suite_version(cases, settings), replaced)


def as_zip(export: Export) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in export.files.items():
            # A bare ZipInfo has a fixed date, which keeps the archive the same for the same suite.
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _chosen(project: Project, holdout: bool, only: Collection[str]) -> list[StoredCase]:
    rows = project.cases.exclude(document="") if holdout else project.cases.exclude(document="").filter(split="train")
    rows = rows.filter(key__in=only) if only else rows.filter(status=StoredCase.Status.ACTIVE)
    chosen = sorted(rows, key=lambda row: row.key)
    where = "" if holdout else gettext(" outside holdout")
    if lacking := set(only) - {row.key for row in chosen}:
        raise RefusalError(
            gettext("The project {slug} has no case {name}{where}.").format(
                slug=project.slug, name=min(lacking), where=where
            )
        )
    if not chosen:
        raise RefusalError(
            gettext("The project {slug} has no active cases{where} to export.").format(slug=project.slug, where=where)
        )
    return chosen
