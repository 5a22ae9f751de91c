"""Bringing a watch's decision up to date. Any number of processes may do it at once."""

import time
from datetime import timedelta
from typing import TypedDict

from django.db.models import Q
from django.utils import timezone

from attribution.pools.due import due_runs, screen_due
from firstfault.canary import webhooks
from firstfault.canary.kinds import failure_kinds
from firstfault.canary.sides import Side, count_side
from firstfault.canary.triggers import Observed, Trigger, judge
from firstfault.models import Watch
from firstfault.overview.counting import count_due, uncounted
from firstfault.overview.report import waiting_runs
from firstfault.overview.totals import runs_by_version
from workspace.models import Project

Decision = Watch.Decision
# A watch rests for a multiple of what its evaluation took, within these bounds.
SHORTEST_REST, LONGEST_REST = timedelta(seconds=5), timedelta(seconds=30)
REST_MULTIPLE = 20


class Evaluation(TypedDict):
    canary: Side
    baseline: Side
    triggers: list[Trigger]


def watch_due(project: Project, seconds: float | None = None) -> bool:
    """Evaluate the open watches whose turn it is, and call the webhook. Returns whether more is waiting."""
    started = time.monotonic()
    while seconds is None or time.monotonic() - started < seconds:
        # One of each in turn, so that neither a slow receiver nor many watches can hold up the other.
        if not any([_evaluate_next(project), webhooks.deliver_next(project)]):
            return False
    return True


def catch_up(project: Project, seconds: float) -> None:
    """Take in what has just arrived, for an answer that does not depend on a background worker."""
    screen_due(project, seconds)
    count_due(project, seconds)


def evaluate(watch: Watch) -> None:
    """Updates `watch`. A closed one keeps its last answer."""
    if watch.closed_at:
        return
    now = timezone.now()
    # Asked first: a run that is counted in between must not be missed by both questions.
    is_over = now >= watch.ends_at and not _has_runs_on_their_way(watch)
    found = _observe(watch, is_over=is_over)
    decision = _decide(found["triggers"], is_over=is_over)
    finished = timezone.now()
    rest = min(max((finished - now) * REST_MULTIPLE, SHORTEST_REST), LONGEST_REST)
    with watch.project.locked():
        watch.refresh_from_db()
        if watch.closed_at or (watch.evaluated_at and watch.evaluated_at > now):
            return
        previous, watch.decision, watch.evaluation = watch.decision, decision, found
        watch.evaluated_at, watch.next_evaluation_at = now, finished + rest
        watch.save()
        if decision != previous:
            webhooks.record_change(watch, previous)


def _evaluate_next(project: Project) -> bool:
    now = timezone.now()
    due = project.watches.filter(Q(next_evaluation_at=None) | Q(next_evaluation_at__lte=now), closed_at=None)
    if not (watch := due.order_by("next_evaluation_at").first()):
        return False
    if due.filter(pk=watch.pk).update(next_evaluation_at=now + LONGEST_REST):
        evaluate(watch)
    return True


def _observe(watch: Watch, *, is_over: bool) -> Evaluation:
    project = watch.project
    waiting, failures = waiting_runs(project), failure_kinds(watch)
    canary, baseline = count_side(watch, "canary"), count_side(watch, "baseline")
    history = sum(runs for version, runs in runs_by_version(project).items() if version != watch.version)
    seen = Observed(canary, baseline, failures, history, waiting, watch.threshold / 100)
    # A pass must stand on the counts alone, not on having been clear a moment ago.
    held = (one for one in watch.evaluation.get("triggers", ()) if not (is_over and one["state"] == "clear"))
    return {"canary": canary, "baseline": baseline, "triggers": judge(seen, {one["id"]: one["state"] for one in held})}


def _decide(triggers: list[Trigger], *, is_over: bool) -> Decision:
    states = {trigger["state"] for trigger in triggers}
    if "fired" in states:
        return Decision.ROLL_BACK
    if "too-little-data" in states:
        return Decision.TOO_LITTLE_DATA
    return Decision.PASSED if is_over else Decision.WATCHING


def _has_runs_on_their_way(watch: Watch) -> bool:
    """Once a watch has passed, a late run can still undo that, but not merely by waiting to be screened."""
    if watch.decision == Decision.PASSED:
        return False
    # A live trace's version is not known until it is screened.
    its_own = Q(version__in=(watch.version, ""), occurred_at__lt=watch.ends_at)
    project = watch.project
    return due_runs(project).filter(its_own).exists() or uncounted(project).filter(its_own).exists()
