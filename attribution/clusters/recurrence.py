"""Telling a resolved failure that is back from one that older versions still have."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from django.db.models import Min

from attribution.clusters.members import Member
from attribution.models.clusters import Cluster
from workspace.models import Project

_NUMBERED = re.compile(r"([A-Za-z_ -]*?)v?(\d{1,8}(?:\.\d{1,8})+|\d{1,5})")


class Versions:
    """Numbered versions compare by number; any others, such as commit hashes, by when each first ran."""

    def __init__(self, project: Project) -> None:
        self._project = project

    @cached_property
    def _first_run(self) -> dict[str, datetime]:
        return dict(self._project.runs.values_list("version").annotate(Min("occurred_at")).order_by())

    def is_later(self, version: str, than: str) -> bool:
        one, other = _NUMBERED.fullmatch(version), _NUMBERED.fullmatch(than)
        if one and other and one[1] == other[1]:
            return [int(part) for part in one[2].split(".")] > [int(part) for part in other[2].split(".")]
        # A version that has not run yet is still to come.
        return (
            than in self._first_run and version in self._first_run and self._first_run[version] > self._first_run[than]
        )


def recurrences(cluster: Cluster, members: Sequence[Member], versions: Versions) -> list[Member]:
    """The members that show a resolved cluster to be back."""
    assert cluster.decided_at is not None
    is_later = {version: _should_be_fixed(version, cluster, versions) for version in {run.version for run in members}}
    return [
        member
        for member in members
        if (member.occurred_at > cluster.decided_at if is_later[member.version] is None else is_later[member.version])
    ]


def _should_be_fixed(version: str, cluster: Cluster, versions: Versions) -> bool | None:
    """None where versions cannot tell, and time must."""
    if not version:
        return None
    if cluster.fixed_in:
        is_meant = version == cluster.fixed_in or versions.is_later(version, cluster.fixed_in)
        return None if is_meant and version in cluster.resolved_versions else is_meant
    return (
        all(versions.is_later(version, seen) for seen in cluster.resolved_versions)
        if cluster.resolved_versions
        else None
    )
