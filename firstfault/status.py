"""A project's counts."""

from django.db.models import Count, Q, Sum

from attribution.models import Attribution, Candidate
from attribution.pools.due import due_runs
from attribution.pools.rulebook import refresh_epoch
from regressions.models import StoredCase
from workspace.models import Project


def counts(project: Project) -> dict[str, int]:
    refresh_epoch(project)
    return {
        **project.runs.aggregate(
            runs=Count("*"),
            steps=Sum("step_count", default=0),
            tool_calls=Sum("call_count", default=0),
            failed=Count("outcome", filter=Q(outcome="failed")),
        ),
        **project.imports.aggregate(rejected=Sum("rejected", default=0)),
        "pending": due_runs(project).count(),
        "queued": project.candidates.filter(state=Candidate.State.QUEUED).count(),
        "attributions": project.attributions.filter(is_current=True, verdict=Attribution.Verdict.ATTRIBUTED).count(),
        "cases": project.cases.exclude(status=StoredCase.Status.RETIRED).count(),
    }
