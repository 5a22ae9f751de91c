"""Which clusters are new, growing or back, and which no case covers."""

from django.db.models import Case, Q, QuerySet, Value, When
from django.utils import timezone

from attribution.models.clusters import BACK_FOR, NEW_FOR, Cluster
from workspace.models import Project

State, Trend = Cluster.State, Cluster.Trend
DOZEN = 12
CLOSED = (State.RESOLVED, State.IGNORED)


def with_state(project: Project) -> QuerySet[Cluster]:
    """Each with `state` and `trend` (empty if it has none). Both follow cases and the clock without waiting a night."""
    now = timezone.now()
    with_case = project.attributions.filter(cases__status="active", run__candidate__cluster__isnull=False)
    is_new = Q(decision="", created_at__gte=now - NEW_FOR)
    state = Case(
        *(When(decision=decision, then=Value(decision.value)) for decision in CLOSED),
        When(pk__in=with_case.values("run__candidate__cluster"), is_loose=False, then=Value(State.COVERED.value)),
        When(is_new, then=Value(State.NEW.value)),
        default=Value(State.ACTIVE.value),
    )
    trend = Case(
        When(decision__in=CLOSED, then=Value("")),
        When(reopened_at__gte=now - BACK_FOR, then=Value(Trend.BACK.value)),
        When(is_new, then=Value(Trend.NEW.value)),
        When(growth__isnull=False, then=Value(Trend.GROWING.value)),
        default=Value(""),
    )
    return project.clusters.annotate(state=state, trend=trend)


def listed(project: Project) -> QuerySet[Cluster]:
    """Those that have runs, largest first."""
    return with_state(project).filter(size__gt=0, merged_into=None).order_by("-size", "pk")


def new(project: Project) -> QuerySet[Cluster]:
    return listed(project).filter(Q(trend=Trend.NEW))


def growing(project: Project) -> QuerySet[Cluster]:
    return listed(project).filter(Q(trend=Trend.GROWING))


def back(project: Project) -> QuerySet[Cluster]:
    return listed(project).filter(Q(trend=Trend.BACK))


def needing_attention(project: Project, limit: int = DOZEN) -> list[Cluster]:
    """Back, growing and new, in that order. Each gets its share of the rows, so that none crowds out the others."""
    kinds = [
        list(kind(project).order_by("is_loose", "-recent", "-size", "pk")[:limit]) for kind in (back, growing, new)
    ]
    in_turn = sorted((place, order) for order, kind in enumerate(kinds) for place in range(len(kind)))[:limit]
    return [kinds[order][place] for place, order in sorted(in_turn, key=lambda entry: entry[::-1])]


def largest_uncovered(project: Project, limit: int = DOZEN) -> list[Cluster]:
    """Loose clusters are left out, since no one case could cover them."""
    return list(listed(project).filter(Q(state__in=(State.NEW, State.ACTIVE)), is_loose=False)[:limit])
