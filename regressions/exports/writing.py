"""Writing an export into a folder, without losing what was edited there."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from regressions.cases import Case, CaseError
from regressions.cases.suites import case_files, case_path, read_case_file
from regressions.exports.contents import RECORD, fingerprint, record_of


class EditedError(Exception):
    """Files were edited in the folder that the export would replace or remove."""


class Written(NamedTuple):
    # Edited in the folder, and unchanged in the workbench since.
    kept: list[str]
    removed: list[str]
    # Edits that `overwrite` discarded.
    discarded: list[str]


def write_folder(
    files: dict[str, bytes], folder: Path, is_stored: Callable[[Case], bool], *, overwrite: bool, prune: bool
) -> Written:
    """All or nothing. `is_stored` says whether a case found here has been imported, and so can be replaced."""
    before = _read_record(folder)
    now = {name: fingerprint(content) for name, content in files.items() if name != RECORD}
    leaving = list(_leaving(folder, files, before if prune else {}))
    edited = [
        name for name in (*now, *leaving) if _is_edited(folder / name, (before.get(name), now.get(name)), is_stored)
    ]
    kept = [] if overwrite else [name for name in edited if name in now and now[name] == before.get(name)]
    lost = [name for name in edited if name not in kept]
    if lost and not overwrite:
        raise EditedError(", ".join(lost))
    for name in leaving:
        (folder / name).unlink()
    for name in now.keys() - kept:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name])
    on_disk = {path.relative_to(folder).as_posix() for path in folder.glob("*/*")}
    (folder / RECORD).write_bytes(record_of({name: before[name] for name in before.keys() & on_disk} | now))
    return Written(kept, leaving, lost)


def _read_record(folder: Path) -> dict[str, str]:
    """Without a readable one, every file that differs counts as edited."""
    try:
        return msgspec.convert(json.loads((folder / RECORD).read_bytes()), dict[str, str])
    except (FileNotFoundError, ValueError):
        return {}


def _leaving(folder: Path, files: dict[str, bytes], before: dict[str, str]) -> Iterator[str]:
    """Cases that an earlier export wrote and this one lacks, and those that this one writes under another name."""
    for path in case_files(folder):
        name = path.relative_to(folder).as_posix()
        if name not in files and (name in before or ((case := _case_in(path)) and case_path(case.id) in files)):
            yield name


def _is_edited(path: Path, known: tuple[str | None, ...], is_stored: Callable[[Case], bool]) -> bool:
    if not path.exists() or fingerprint(path.read_bytes()) in known:
        return False
    case = _case_in(path)
    return case is None or not is_stored(case)


def _case_in(path: Path) -> Case | None:
    try:
        return read_case_file(path)
    except CaseError:
        return None
