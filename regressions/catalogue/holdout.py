"""Moving a case between `train` and `holdout`."""

from typing import NamedTuple

import msgspec
from django.contrib.auth.models import User
from django.utils.translation import gettext

from ingest.storage.facts import short
from regressions.cases import Case
from regressions.catalogue.editing import content_of, save_case
from regressions.models import StoredCase
from workspace import audit
from workspace.errors import RefusalError
from workspace.models import Project

LATEST_RUNS = 200


class Versions(NamedTuple):
    """Each is empty where unknown."""

    source: str
    current: str

    @property
    def are_known(self) -> bool:
        return bool(self.source and self.current)

    @property
    def are_same(self) -> bool:
        return self.are_known and self.source == self.current

    def __str__(self) -> str:
        return f"source version {self.source or 'unknown'}, current version {self.current or 'unknown'}"


def versions_for(project: Project, case: Case) -> Versions:
    """A project may hold several agents, so the latest run of the case's own family counts too."""
    latest = project.runs.order_by("-occurred_at", "-pk").values_list("version", "family")[:LATEST_RUNS]
    of_family = [version for version, family in latest if version and family == short(case.family)]
    newest = of_family[:1] + [version for version, _ in latest if version][:1]
    source = short(case.source.agent_version) if case.source else ""
    return Versions(source, source if source in newest else next(iter(newest), ""))


def check_holdout(versions: Versions, *, agent_has_changed: bool) -> None:
    if versions.are_same:
        raise RefusalError(
            gettext(
                "This failure came from {source}, which is still the current version. "
                "Its fix will be written with this case in view, so the case stays in train until a newer version runs."
            ).format(source=versions.source)
        )
    if not versions.are_known and not agent_has_changed:
        raise RefusalError(
            gettext(
                "The workbench cannot tell whether the agent has changed since this failure ({versions}). "
                "Confirm that it has, to move the case."
            ).format(versions=versions)
        )


def log_move(row: StoredCase, versions: Versions, user: User | None) -> None:
    audit.record(row.project, user, f"case.{row.split}", f"{row.key} v{row.version}: {versions}")


def move_case(row: StoredCase, split: str, user: User, *, agent_has_changed: bool = False) -> None:
    case = content_of(row)
    if split == case.split:
        return
    versions = versions_for(row.project, case)
    if split == "holdout":
        check_holdout(versions, agent_has_changed=agent_has_changed)
    with row.project.locked():
        save_case(row, msgspec.structs.replace(case, split=split), user, row.version)
        log_move(row, versions, user)
