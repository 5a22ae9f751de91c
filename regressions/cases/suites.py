"""A suite is a folder with `cases/*.json` and, optionally, `suite.json`."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn

import msgspec

from attribution.rule_settings import RuleSettings
from ingest.trajectory import Record
from ingest.values import MAX_DEPTH, is_too_deep
from regressions.cases.loading import check_finished, check_rules_exist, dump_case, load_case, readable_json
from regressions.cases.model import Case, CaseError

MANIFEST = "suite.json"
MAX_FILE_BYTES = 64 * 2**20
PROBLEMS_SHOWN = 20
_UNPORTABLE = re.compile(r"[^a-z0-9_-]+")


class Manifest(Record, kw_only=True):
    format: Literal["firstfault.suite/1"] | None = None
    # As it was at export. A loaded suite derives its version again, since cases get edited.
    version: str = ""
    rule_settings: RuleSettings = msgspec.field(default_factory=RuleSettings)


class Suite(NamedTuple):
    folder: Path
    cases: list[Case]
    rule_settings: RuleSettings

    @property
    def version(self) -> str:
        return suite_version(self.cases, self.rule_settings)


def suite_files(cases: Iterable[Case], rule_settings: RuleSettings) -> dict[str, bytes]:
    """The content of a suite folder, by relative path."""
    ordered = sorted(cases, key=lambda case: case.id)
    files: dict[str, bytes] = {}
    for case in ordered:
        if (path := case_path(case.id)) in files:
            raise CaseError(f"Two cases have the id `{case.id}`")
        files[path] = dump_case(case)
    version = suite_version(ordered, rule_settings)
    manifest = Manifest(format="firstfault.suite/1", version=version, rule_settings=rule_settings)
    return {MANIFEST: readable_json(manifest), **files}


def case_path(case_id: str) -> str:
    """An id is any text; its file name is safe, and unique, on every file system."""
    stem = _UNPORTABLE.sub("-", case_id.lower()).strip("-")[:100]
    if stem != case_id:
        stem = f"{stem or 'case'}.{digest(case_id.encode())}"
    return f"cases/{stem}.json"


def suite_version(cases: Iterable[Case], rule_settings: RuleSettings) -> str:
    return digest(msgspec.json.encode((sorted(cases, key=lambda case: case.id), rule_settings), order="deterministic"))


def case_digest(case: Case) -> str:
    """Of all that decides a verdict, so that a result can be tied to the very case that gave it."""
    terms = case.prefix, case.folder, case.turn_limit, case.responses, case.user_replies, case.matchers
    return digest(msgspec.json.encode(terms, order="deterministic"))


def load_suite(folder: Path | str) -> Suite:
    """Raises one `CaseError` that lists every bad file. Cases come in the order of their ids."""
    folder = Path(folder)
    if not folder.is_dir():
        raise CaseError(f"{folder}: not a folder")
    paths = case_files(folder)
    if not paths:
        raise CaseError(f"{folder}: the suite is empty; it has no cases/*.json")
    found: dict[str, tuple[Path, Case]] = {}
    problems = []
    for path in paths:
        try:
            case = read_case_file(path)
        except CaseError as error:
            problems.append(f"{path}: {error}")
            continue
        if (first := found.setdefault(case.id, (path, case))[0]) != path:
            problems.append(f"{path}: The id `{case.id}` is already used by {first.name} - at `$.id`")
    try:
        settings = read_settings(folder)
    except CaseError as error:
        problems.insert(0, str(error))
    if problems:
        more = [f"and {len(problems) - PROBLEMS_SHOWN} more"] if len(problems) > PROBLEMS_SHOWN else []
        raise CaseError("\n".join(problems[:PROBLEMS_SHOWN] + more))
    return Suite(folder, [found[case_id][1] for case_id in sorted(found)], settings)


def case_files(folder: Path) -> list[Path]:
    # Names with a leading dot are editors' and macOS's side files.
    return sorted(path for path in folder.glob("cases/**/*.[jJ][sS][oO][nN]") if not path.name.startswith("."))


def read_case(content: bytes) -> Case:
    case = load_case(_parsed(content, Any))
    check_finished(case)
    check_rules_exist(case)
    return case


def read_case_file(path: Path) -> Case:
    return read_case(_content(path))


def read_settings(folder: Path) -> RuleSettings:
    path = folder / MANIFEST
    try:
        manifest: Manifest = _parsed(_content(path), Manifest) if path.exists() else Manifest()
    except CaseError as error:
        raise CaseError(f"{path}: {error}") from error
    return manifest.rule_settings


def _content(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise CaseError(f"The file is larger than {MAX_FILE_BYTES // 2**20} MB")
        return path.read_bytes()
    except OSError as error:
        raise CaseError(f"Cannot be read: {error.strerror}") from error


def _parsed(content: bytes, type_: Any) -> Any:
    try:
        # The standard parser says on which line a hand-edited file broke.
        data = json.loads(content, object_pairs_hook=_without_repeats, parse_constant=_not_json)
        if is_too_deep([data]):
            raise CaseError(f"The JSON is nested too deeply; the limit is {MAX_DEPTH} levels")
        return msgspec.convert(data, type_)
    except RecursionError as error:
        raise CaseError("The JSON is nested too deeply") from error
    except UnicodeDecodeError as error:
        raise CaseError("The file is not UTF-8") from error
    except ValueError as error:
        raise CaseError(str(error)) from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A second `forbidden` would silently replace the first."""
    value = dict(pairs)
    if len(value) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise CaseError(f"The key `{key[:60]}` stands twice in one object")
    return value


def _not_json(word: str) -> NoReturn:
    raise CaseError(f"{word} is not a JSON value")


def digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=6).hexdigest()
