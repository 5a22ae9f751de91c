"""A project's reviews: finding them, each reviewer's progress, and how often the first suggestion is accepted."""

from collections.abc import Mapping
from datetime import timedelta
from itertools import pairwise
from typing import Any, NamedTuple

import django_filters
from django.db.models import Avg, Count, F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from attribution.models import Attribution, Candidate
from attribution.pools.filters import RunFacts, apply
from ingest.models import StoredRun
from workspace.models import Project
from workspace.searching import in_id, in_text

BAND_EDGES = (0, 0.2, 0.4, 0.6, 0.8, 1)
FEW_FOUND = 500
Reviews = QuerySet[Attribution]


class AttributionFilter(RunFacts):
    to_run = "run__"

    q = django_filters.CharFilter(method="search", label="Words in the run's id, the evidence or the note")
    run = django_filters.CharFilter(field_name="run__key")
    reviewer = django_filters.CharFilter(method="by_author")

    class Meta:
        model = Attribution
        fields = ["verdict", "category", "layer", "is_current", "needs_second_look"]

    def search(self, rows: Reviews, name: str, words: str) -> Reviews:
        # A pasted id is the usual search, and the only one that an index can answer.
        if named := list(rows.filter(run__project=F("project"), run__key=words).values_list("pk", flat=True)):
            return rows.filter(pk__in=named)
        # Looked up once for each review, since PostgreSQL would read every run to make a join.
        has_it_in_its_id = Subquery(StoredRun.objects.filter(pk=OuterRef("run")).values(found=in_id("key", words)))
        found = rows.filter(in_text("evidence", words) | in_text("note", words) | Q(has_it_in_its_id))
        # The list and its figures both use the result. A search that finds little reads everything, so it runs once.
        few = list(found.order_by().values_list("pk", flat=True)[:FEW_FOUND])
        return rows.filter(pk__in=few) if len(few) < FEW_FOUND else found

    def by_author(self, rows: Reviews, name: str, author: str) -> Reviews:
        return rows.filter(Q(credit=author) | Q(credit="", reviewer__username=author))


class Progress(NamedTuple):
    reviewer: str
    today: int = 0
    last_seven_days: int = 0
    total: int = 0
    attributed: int = 0
    not_a_failure: int = 0
    cannot_tell: int = 0
    # Still waiting for this reviewer.
    assigned: int = 0


class Acceptance(NamedTuple):
    """Among the confirmed first errors whose first suggestion had a confidence from `low` up to `high`."""

    low: float
    high: float
    reviews: int
    mean_confidence: float | None
    same_step: int
    same_step_and_category: int

    @property
    def step_rate(self) -> float | None:
        return self.same_step / self.reviews if self.reviews else None

    @property
    def category_rate(self) -> float | None:
        return self.same_step_and_category / self.reviews if self.reviews else None


def current_reviews(project: Project, filters: Mapping[str, Any]) -> Reviews:
    return apply(AttributionFilter(filters, project.attributions.filter(is_current=True)))


def progress(project: Project) -> list[Progress]:
    """Of the reviews that stand, and were made here."""
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    made_here = project.attributions.filter(is_current=True, is_imported=False)
    counts = made_here.values_list("reviewer__username").annotate(
        today=Count("pk", filter=Q(created_at__gte=midnight)),
        week=Count("pk", filter=Q(created_at__gte=midnight - timedelta(days=6))),
        total=Count("pk"),
        **{verdict.name: Count("pk", filter=Q(verdict=verdict)) for verdict in Attribution.Verdict},
    )
    people = {row[0]: Progress(*row) for row in counts.order_by()}
    waiting = project.candidates.filter(assignee__isnull=False).exclude(state=Candidate.State.REVIEWED)
    for name, assigned in waiting.values_list("assignee__username").annotate(size=Count("pk")).order_by():
        people[name] = people.get(name, Progress(name))._replace(assigned=assigned)
    return sorted(people.values(), key=lambda person: (-person.last_seven_days, person.reviewer))


def acceptance(reviews: Reviews) -> tuple[Acceptance, list[Acceptance]]:
    """Overall, and by band. Imported records saw no suggestion, and are left out."""
    spans = [(0.0, 1.0), *pairwise(BAND_EDGES)]
    figures: dict[str, Count | Avg] = {}
    for place, (low, high) in enumerate(spans):
        inside = Q(suggested_confidence__gte=low) & (Q(suggested_confidence__lt=high) if high < 1 else Q())
        same_step = inside & Q(step=F("suggested_step"))
        figures |= {
            f"reviews_{place}": Count("pk", filter=inside),
            f"mean_confidence_{place}": Avg("suggested_confidence", filter=inside),
            f"same_step_{place}": Count("pk", filter=same_step),
            f"same_step_and_category_{place}": Count("pk", filter=same_step & Q(category=F("suggested_category"))),
        }
    found = reviews.filter(Attribution.CONFIRMED).aggregate(**figures)
    overall, *bands = (
        Acceptance(*span, *(found[f"{name}_{place}"] for name in Acceptance._fields[2:]))
        for place, span in enumerate(spans)
    )
    return overall, bands
