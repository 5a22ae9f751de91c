"""A project's pools, built in and saved, with their counts."""

from collections.abc import Mapping
from typing import Any, NamedTuple, cast

from django.contrib.auth.models import User
from django.core.cache import cache
from django.db.models import Count
from django.utils.translation import gettext

from attribution.models import Candidate, Pool, Reason
from attribution.pools.filters import CandidateFilter, known_filters, matching
from ingest.storage.blobs import digest_of
from workspace.errors import RefusalError
from workspace.models import Project

# Counting a saved pool stops here, so that a large one cannot slow the queue down.
COUNT_LIMIT = 1000
# Counting a pool that matches little reads the whole queue. Past this length, a saved pool's count is kept a while.
LONG_QUEUE = 5000
COUNT_KEPT_SECONDS = 60
MAX_SAVED_POOLS = 50
SECOND_LOOK = {"state": Candidate.State.SECOND_LOOK.value}


class CountedPool(NamedTuple):
    name: str
    filters: dict[str, str]
    size: int
    is_capped: bool = False
    # Only a saved pool has one.
    id: int | None = None


def pools(project: Project, user: User) -> list[CountedPool]:
    queued = project.candidates.filter(state=Candidate.State.QUEUED)
    by_sources = dict(queued.values_list("sources").annotate(size=Count("*")).order_by())
    total = sum(by_sources.values())
    count = _counted_lately if total > LONG_QUEUE else counted
    return [
        CountedPool("Everything queued", {}, total),
        *(
            CountedPool(
                source.label,
                {"source": source.value},
                sum(size for mask, size in by_sources.items() if mask & source.bit),
            )
            for source in Reason.Source
        ),
        counted(project, "Assigned to me", {"assignee": user.username}),
        counted(project, "Second look", SECOND_LOOK),
        *(count(project, pool.name, pool.filters)._replace(id=pool.pk) for pool in project.pools.all()),
    ]


def counted(project: Project, name: str, filters: dict[str, str]) -> CountedPool:
    size = matching(project, filters).order_by().values("pk")[: COUNT_LIMIT + 1].count()
    return CountedPool(name, filters, min(size, COUNT_LIMIT), size > COUNT_LIMIT)


def _counted_lately(project: Project, name: str, filters: dict[str, str]) -> CountedPool:
    key = f"pool:{project.pk}:{digest_of(repr((name, filters)).encode())}"
    return cast(CountedPool, cache.get_or_set(key, lambda: counted(project, name, filters), COUNT_KEPT_SECONDS))


def save_pool(project: Project, name: str, given: Mapping[str, Any]) -> Pool:
    name, filters = name.strip(), known_filters(given)
    if unknown := given.keys() - CandidateFilter.base_filters.keys():
        raise RefusalError(
            gettext("`{name}` is not a filter. Use: {choices}.").format(
                name=min(unknown), choices=", ".join(CandidateFilter.base_filters)
            )
        )
    if not 0 < len(name) <= 60 or not name.isprintable():
        raise RefusalError(gettext("A pool needs a name of up to 60 characters."))
    if project.pools.exclude(name=name).count() >= MAX_SAVED_POOLS:
        raise RefusalError(
            gettext("A project can save {max_saved_pools} pools. Remove one first.").format(
                max_saved_pools=MAX_SAVED_POOLS
            )
        )
    matching(project, filters)
    return Pool.objects.update_or_create(project=project, name=name, defaults={"filters": filters})[0]
