"""How each rule has done, by reviewers' verdicts."""

from typing import NamedTuple

from django.db.models import Count, F, Q

from attribution.models import Attribution, Reason
from attribution.pools.rulebook import settings_of
from attribution.rules import all_rules
from workspace.models import Project


class RuleRecord(NamedTuple):
    id: str
    version: int
    category: str
    description: str
    muted: bool
    # All counted in runs.
    hits: int
    confirmed: int
    dismissed: int
    # Confirmed at the very step that the rule pointed at.
    same_step: int

    @property
    def precision(self) -> float | None:
        """Unknown until a hit has been confirmed or dismissed. "Cannot tell" counts for neither."""
        judged = self.confirmed + self.dismissed
        return self.confirmed / judged if judged else None


def rule_records(project: Project) -> list[RuleRecord]:
    rules, muted = all_rules(), settings_of(project).muted
    hits = dict(
        Reason.objects.filter(project=project, name__in=rules).values_list("name").annotate(size=Count("*")).order_by()
    )
    reviews = project.attributions.filter(is_current=True).values_list("run__candidate__reasons__name").order_by()
    judged = {
        name: counts
        for name, *counts in reviews.annotate(
            confirmed=Count("pk", filter=Q(verdict=Attribution.Verdict.ATTRIBUTED)),
            dismissed=Count("pk", filter=Q(verdict=Attribution.Verdict.NOT_A_FAILURE)),
            same_step=Count("pk", filter=Q(step=F("run__candidate__reasons__step"))),
        )
    }
    return [
        RuleRecord(
            rule.id,
            rule.version,
            rule.category,
            rule.description,
            rule.id in muted,
            hits.get(rule.id, 0),
            *judged.get(rule.id, (0, 0, 0)),
        )
        for rule in rules.values()
    ]
