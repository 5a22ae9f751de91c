"""What counts as a failure, and what else the overview knows of each run."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

import msgspec
from django.utils import timezone

from attribution.findings import combined_weight
from attribution.models import Attribution, Candidate, Reason
from attribution.pools.examining import OUTCOME_WEIGHTS, QUEUE_WEIGHT
from firstfault.models import CountedRun
from ingest.models import Completion, Problem

Result = CountedRun.Result
RUN_FIELDS = (
    *("pk", "revision", "screened_epoch", "occurred_at", "version", "family", "model"),
    *("outcome", "terminal_blocker", "cost_usd", "latency_ms"),
)
COMPLAINTS = (Reason.Source.COMPLAINT, Reason.Source.CORRECTION, Reason.Source.THUMBS_DOWN)
# A cost or a latency past this is a sender's mistake, and would swamp every sum that it joined.
LARGEST_MEASURE = 1e10
# Dates at the calendar's ends cannot be moved to another time zone.
FIRST_DAY, LAST_DAY = date(1970, 1, 1), date(9000, 1, 1)


class Facts(NamedTuple):
    """The fields of a `CountedRun`. Thousands pass through a second, which model instances are too slow for."""

    run_id: int
    project_id: int
    day: date
    occurred_at: datetime
    version: str
    family: str
    model: str
    result: str
    outcome: str
    category: str
    review_id: int | None
    is_confirmed: bool
    is_flagged: bool
    has_complaint: bool
    blocker: str
    cost_usd: float | None
    latency_ms: float | None
    logged: str


def read_facts(project_id: int, runs: Sequence[Any]) -> list[Facts]:
    """`runs` are named rows with the `RUN_FIELDS`."""
    ids, zone = [run.pk for run in runs], timezone.get_default_timezone()
    current = Attribution.objects.filter(run__in=ids, is_current=True).order_by()
    reviews = {row.run_id: row for row in current.values_list("run_id", "pk", "verdict", "category", named=True)}
    suggested = dict(Candidate.objects.filter(run__in=ids).values_list("run", "category"))
    reasons, logged = _reasons(ids), _logged(runs)
    facts = []
    for run in runs:
        review, own_reasons = reviews.get(run.pk), reasons.get(run.pk, [])
        is_confirmed = bool(review and review.verdict == Attribution.Verdict.ATTRIBUTED)
        is_dismissed = bool(review and review.verdict == Attribution.Verdict.NOT_A_FAILURE)
        # From the reasons, since deleting a run clears its candidate's own mark and must change no rate.
        is_flagged = not is_dismissed and combined_weight((one.name, one.weight) for one in own_reasons) >= QUEUE_WEIGHT
        outcome = "failed" if run.outcome in OUTCOME_WEIGHTS else run.outcome
        result = _result(outcome, is_confirmed=is_confirmed, is_dismissed=is_dismissed, is_flagged=is_flagged)
        category = review.category if review and is_confirmed else suggested.get(run.pk, "")
        facts.append(
            Facts(
                run_id=run.pk,
                project_id=project_id,
                day=_day(run.occurred_at, zone),
                occurred_at=run.occurred_at,
                version=run.version,
                family=run.family,
                model=run.model,
                result=result,
                outcome=outcome,
                category=category if result in (Result.FAILED, Result.SUSPECT) else "",
                review_id=review.pk if review else None,
                is_confirmed=is_confirmed,
                is_flagged=is_flagged,
                has_complaint=not is_dismissed and any(one.source in COMPLAINTS for one in own_reasons),
                blocker=run.terminal_blocker,
                cost_usd=_plausible(run.cost_usd),
                latency_ms=_plausible(run.latency_ms),
                logged=logged.get(run.pk, ""),
            )
        )
    return facts


def _result(outcome: str, *, is_confirmed: bool, is_dismissed: bool, is_flagged: bool) -> str:
    """A reviewer outranks the recorded outcome. A rule's suspicion decides nothing."""
    if is_confirmed:
        return "failed"
    if is_dismissed:
        return "succeeded"
    return "suspect" if outcome == "unknown" and is_flagged else outcome


def _day(moment: datetime, zone: Any) -> date:
    day = moment.date()
    return moment.astimezone(zone).date() if FIRST_DAY < day < LAST_DAY else min(max(day, FIRST_DAY), LAST_DAY)


def _plausible(measure: float | None) -> float | None:
    return measure if measure is not None and 0 <= measure < LARGEST_MEASURE else None


def _reasons(ids: list[int]) -> dict[int, list[Any]]:
    by_run = defaultdict(list)
    rows = Reason.objects.filter(candidate__in=ids).order_by()
    for reason in rows.values_list("candidate_id", "source", "name", "weight", named=True):
        by_run[reason.candidate_id].append(reason)
    return by_run


def _logged(runs: Sequence[Any]) -> dict[int, str]:
    """Rows of kind, code, model, version and count. A completed request has no kind."""
    by_id = {run.pk: run for run in runs}
    problems = Problem.objects.filter(run__in=by_id).values_list("run", "kind", "code", "model", "version")
    requests = Completion.objects.filter(run__in=by_id).values_list("run", "model", "version")
    lines: dict[int, Counter[tuple[str, ...]]] = defaultdict(Counter)
    kindless = [(pk, "", "", model, version) for pk, model, version in requests]
    for pk, kind, code, model, version in [*problems, *kindless]:
        lines[pk][kind, code, model or by_id[pk].model, version or by_id[pk].version] += 1
    return {
        pk: msgspec.json.encode(sorted((*sort, count) for sort, count in counts.items())).decode()
        for pk, counts in lines.items()
    }
