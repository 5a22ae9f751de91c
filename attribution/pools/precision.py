"""How each rule has done, by reviewers' verdicts."""

from typing import NamedTuple

from django.db import connection
from django.db.models import Count

from attribution.models import Attribution, Reason
from attribution.pools.rulebook import settings_of
from attribution.rules import all_rules
from workspace.models import Project

# The ORM would reach a review's reasons through its run and its candidate, which takes three times as long.
JUDGED = f"""
    SELECT reason.name,
        COUNT(*) FILTER (WHERE review.verdict = %s),
        COUNT(*) FILTER (WHERE review.verdict = %s),
        COUNT(*) FILTER (WHERE review.step = reason.step)
    FROM {Attribution._meta.db_table} review JOIN {Reason._meta.db_table} reason ON reason.candidate_id = review.run_id
    WHERE review.project_id = %s AND review.is_current
    GROUP BY reason.name
"""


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
    with connection.cursor() as cursor:
        cursor.execute(JUDGED, [Attribution.Verdict.ATTRIBUTED, Attribution.Verdict.NOT_A_FAILURE, project.pk])
        judged = {name: counts for name, *counts in cursor.fetchall()}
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
