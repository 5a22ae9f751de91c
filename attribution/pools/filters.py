"""The filters that the queue, the pools and the API share."""

from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import django_filters
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext

from attribution.models import Candidate, Reason
from attribution.models.reviews import CATEGORY_CHOICES
from workspace.errors import RefusalError
from workspace.models import Project
from workspace.searching import in_id, in_text

Rows = QuerySet[Any]
OUTCOME_CHOICES = [(word, word) for word in ("succeeded", "partial", "blocked", "failed", "unknown")]
QUEUE_ORDER = ("-suspicion", "pk")
RUN_ORDER = ("-occurred_at", "-pk")
TRIGRAM_LENGTH = 3
WAITING = (Candidate.State.QUEUED, Candidate.State.REPRESENTED)


class RunFacts(django_filters.FilterSet):  # type: ignore[misc]
    """Filters on what a run's row says."""

    # The way from the filtered rows to their run.
    to_run = ""

    family = django_filters.CharFilter(method="by_fact")
    version = django_filters.CharFilter(method="by_fact")
    model = django_filters.CharFilter(method="by_fact")
    task_id = django_filters.CharFilter(method="by_fact")
    outcome = django_filters.ChoiceFilter(choices=OUTCOME_CHOICES, method="by_fact")
    since = django_filters.DateFilter(method="by_date")
    until = django_filters.DateFilter(method="by_date")

    def by_fact(self, rows: Rows, name: str, value: str) -> Rows:
        return rows.filter(**{f"{self.to_run}{name}": value})

    def by_date(self, rows: Rows, name: str, day: date) -> Rows:
        day = min(max(day, date(1970, 1, 1)), date(9000, 1, 1))
        start = timezone.make_aware(datetime.combine(day, time.min))
        if name == "since":
            return rows.filter(**{f"{self.to_run}occurred_at__gte": start})
        return rows.filter(**{f"{self.to_run}occurred_at__lt": start + timedelta(days=1)})


class RunFilter(RunFacts):
    q = django_filters.CharFilter(method="search", label="Words in the id or the request")

    def search(self, rows: Rows, name: str, words: str) -> Rows:
        # A pasted id is the usual search.
        if named := list(rows.filter(key=words).order_by().values_list("pk", flat=True)):
            return rows.filter(Q(pk__in=named) | Q(namesake__in=named))
        if len(words) < TRIGRAM_LENGTH:
            return rows.filter(in_id("key", words) | in_text("goal", words))
        named_so, asked_so = in_id("key", words), in_text("goal", words, is_indexed=True)
        # Only counted runs are in the index. Spelled any shorter, PostgreSQL does not see that it can use it.
        counted, fresh = Q(is_counted=True), Q(is_counted=False)
        return rows.filter(counted & named_so | counted & asked_so | fresh & (named_so | asked_so))


class CandidateFilter(RunFacts):
    to_run = "run__"

    q = django_filters.CharFilter(method="search", label="Words in the id, the request or the evidence")
    state = django_filters.ChoiceFilter(choices=Candidate.State.choices)
    source = django_filters.ChoiceFilter(choices=Reason.Source.choices, method="by_source")
    rule = django_filters.CharFilter(method="by_rule")
    category = django_filters.ChoiceFilter(choices=CATEGORY_CHOICES, method="by_category")
    assignee = django_filters.CharFilter(field_name="assignee__username")
    cluster = django_filters.NumberFilter(
        method="by_cluster",
        min_value=1,
        max_value=2**53,
        decimal_places=0,
        label="With no `state`, all its unreviewed runs",
    )

    def search(self, rows: Rows, name: str, words: str) -> Rows:
        return rows.filter(*(Q(search_text__contains=word) for word in words.casefold().split()[:10]))

    def by_cluster(self, rows: Rows, name: str, cluster: Decimal) -> Rows:
        return rows.filter(cluster=int(cluster))

    def by_source(self, rows: Rows, name: str, source: str) -> Rows:
        bit = Reason.Source(source).bit
        return rows.filter(sources__in=[mask for mask in range(1 << len(Reason.Source)) if mask & bit])

    def by_rule(self, rows: Rows, name: str, rule: str) -> Rows:
        found = Reason.objects.filter(candidate=OuterRef("pk"), project=OuterRef("project"), name=rule)
        # Wrapped, PostgreSQL reads the rule's hits once. Bare, it looks them up for each run of a long queue.
        return rows.filter(Coalesce(Exists(found), False))

    def by_category(self, rows: Rows, name: str, category: str) -> Rows:
        found = Reason.objects.filter(candidate=OuterRef("pk"), category=category)
        return rows.filter(Q(category=category) | Exists(found))


def known_filters(given: Mapping[str, Any]) -> dict[str, str]:
    return {name: str(given[name]) for name in CandidateFilter.base_filters if given.get(name)}


def apply(filter_set: django_filters.FilterSet) -> Rows:
    if not filter_set.is_valid():
        name, errors = next(iter(filter_set.errors.items()))
        raise RefusalError(gettext("The filter `{name}` is not valid. {cause}").format(name=name, cause=errors[0]))
    rows: Rows = filter_set.qs
    return rows


def matching(project: Project, filters: Mapping[str, str]) -> QuerySet[Candidate]:
    """The candidates that pass the filters, most suspicious first. With no state given, the waiting ones."""
    return apply(CandidateFilter(filters, in_default_states(project.candidates.all(), filters))).order_by(*QUEUE_ORDER)


def in_default_states(rows: QuerySet[Candidate], filters: Mapping[str, Any]) -> QuerySet[Candidate]:
    """The queued ones and, for one cluster, also those that its representatives stand for."""
    if filters.get("state"):
        return rows
    return rows.filter(state__in=WAITING) if filters.get("cluster") else rows.filter(state=Candidate.State.QUEUED)
