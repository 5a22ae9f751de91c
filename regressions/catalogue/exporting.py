"""The active cases as a suite."""

import io
import zipfile
from pathlib import Path
from typing import NamedTuple

import msgspec

from attribution.pools.rulebook import settings_of
from ingest.redaction import Replacement, StandIns
from regressions.cases import Case, suite_files
from regressions.models import StoredCase
from workspace.errors import RefusalError
from workspace.models import Project


class Export(NamedTuple):
    files: dict[str, bytes]
    cases: list[Case]
    # By case id.
    replaced: dict[str, list[Replacement]]


def export_suite(project: Project, *, holdout: bool = False, keep_personal: bool = False) -> Export:
    rows = project.cases.filter(status=StoredCase.Status.ACTIVE).order_by("key")
    cases, replaced = [], {}
    for row in rows if holdout else rows.exclude(split="holdout"):
        # Stand-ins are numbered within a case, so that adding one case changes no other file.
        stand_ins = StandIns()
        cases.append(row.case if keep_personal else msgspec.structs.replace(stand_ins.replace(row.case), id=row.key))
        if stand_ins.replaced:
            replaced[row.key] = stand_ins.replaced
    if not cases:
        raise RefusalError(f"The project {project.slug} has no active cases to export.")
    return Export(suite_files(cases, settings_of(project)), cases, replaced)


def as_zip(export: Export) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in export.files.items():
            # A bare ZipInfo has a fixed date, which keeps the archive the same for the same suite.
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def write_folder(project: Project, export: Export, folder: Path) -> list[Path]:
    """Returns the files that it removed: those of this project's cases that have left the suite, and no others."""
    for name, content in export.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    others = [path for path in sorted(folder.glob("cases/*.json")) if f"cases/{path.name}" not in export.files]
    ours = _ids_ever_used(project) if others else set()
    stale = [path for path in others if _id_in(path.read_bytes()) in ours]
    for path in stale:
        path.unlink()
    return stale


class _Named(msgspec.Struct):
    id: str


def _id_in(document: bytes) -> str | None:
    try:
        return msgspec.json.decode(document, type=_Named).id
    except msgspec.DecodeError:
        return None


def _ids_ever_used(project: Project) -> set[str]:
    return {key for keys in project.cases.values_list("key", "versions__key") for key in keys if key}
