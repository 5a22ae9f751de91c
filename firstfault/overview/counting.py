"""Keeping the totals in step with the runs. Any number of processes may do it at once."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any

import msgspec
from django.db import connection, models
from django.db.models import F, Max, QuerySet

from attribution.models import Attribution
from firstfault.models import CountedRun, CountingProgress, Total
from firstfault.overview.facts import RUN_FIELDS, Facts, read_facts
from firstfault.overview.topics import Key, contributions
from ingest.models import StoredRun
from workspace.models import Project

BATCH_RUNS = 1000
TOTAL_COLUMNS = ("project_id", "digest", "topic", "key", "is_month", "day", "runs", "amount")


def count_due(project: Project, seconds: float | None = None) -> bool:
    """Count until nothing is due, or the time is up. Returns whether more is waiting."""
    started = time.monotonic()
    while seconds is None or time.monotonic() - started < seconds:
        progress = CountingProgress.objects.get_or_create(project=project)[0]
        if not (_mark_reviewed(project, progress) or _count_batch(project, progress)):
            return False
    return True


def uncounted(project: Project) -> QuerySet[StoredRun]:
    """Screened, and not in the totals as they now are. A run that is being screened again waits for the result."""
    due = project.runs.filter(is_counted=False, screened_epoch__gt=0, claimed_until=None)
    # The latest first, so that a backlog does not hold up a canary watch. It is also the order of their index.
    return due.order_by("-screened_epoch", "-pk")


def _take_turn(progress: CountingProgress, **changes: int) -> bool:
    unchanged = CountingProgress.objects.filter(pk=progress.pk, turn=progress.turn)
    return bool(unchanged.update(turn=F("turn") + 1, **changes))


def _mark_reviewed(project: Project, progress: CountingProgress) -> bool:
    """Reviews are saved while their project is locked, so they appear in the order of their ids."""
    made = Attribution.objects.filter(project=project, pk__gt=progress.last_review_id).order_by("pk")[:BATCH_RUNS]
    undone = project.attributions.filter(
        is_current=False, undone_at__isnull=False, run__counted__review_id=F("pk"), run__is_counted=True
    )
    runs = {*undone.order_by().values_list("run", flat=True)[:BATCH_RUNS]}
    latest = made.aggregate(id=Max("pk"))["id"]
    if not (runs or latest):
        return False
    with project.locked():
        if _take_turn(progress, last_review_id=latest or progress.last_review_id):
            StoredRun.objects.filter(pk__in=runs.union(made.values_list("run", flat=True))).update(is_counted=False)
    return True


def _count_batch(project: Project, progress: CountingProgress) -> bool:
    runs = list(uncounted(project).values_list(*RUN_FIELDS, named=True)[:BATCH_RUNS])
    if not runs:
        return False
    ids = [run.pk for run in runs]
    before = {Facts(*row) for row in CountedRun.objects.filter(pk__in=ids).values_list(*Facts._fields)}
    after = set(read_facts(project.pk, runs))
    totals = _differences(project, added=after - before, removed=before - after)
    day, moment = connection.ops.adapt_datefield_value, connection.ops.adapt_datetimefield_value
    changed = [(*run[:2], day(run.day), moment(run.occurred_at), *run[4:]) for run in sorted(after - before)]
    with project.locked():
        if _take_turn(progress):
            _upsert(CountedRun, Facts._fields, changed, "run_id", {name: f"excluded.{name}" for name in Facts._fields})
            sums = {name: f"{Total._meta.db_table}.{name} + excluded.{name}" for name in ("runs", "amount")}
            _upsert(Total, TOTAL_COLUMNS, totals, "project_id, digest", sums)
            project.totals.filter(digest__in=[row[1] for row in totals if row[-2] < 0], runs=0).delete()
            _mark_counted(runs)
    return True


def _mark_counted(runs: Sequence[Any]) -> None:
    """A run that was screened again in the meantime stays due."""
    states = StoredRun.objects.filter(pk__in=[run.pk for run in runs]).values_list("pk", "revision", "screened_epoch")
    unchanged = {(run.pk, run.revision, run.screened_epoch) for run in runs}.intersection(states)
    StoredRun.objects.filter(pk__in=[state[0] for state in unchanged], claimed_until=None).update(is_counted=True)


def _differences(project: Project, added: set[Facts], removed: set[Facts]) -> list[tuple[Any, ...]]:
    """Rows of `TOTAL_COLUMNS`, to be added to what is stored."""
    changes: dict[tuple[tuple[str, Key], bool, date], list[float]] = defaultdict(lambda: [0, 0.0])
    for sign, runs in ((1, added), (-1, removed)):
        for run in runs:
            for total, amount in contributions(run).items():
                change = changes[total, False, run.day]
                change[0] += sign
                change[1] += sign * amount
    for (total, _, day), (count, amount) in list(changes.items()):
        change = changes[total, True, day.replace(day=1)]
        change[0] += count
        change[1] += amount
    rows = []
    for ((topic, key), is_month, day), change in changes.items():
        if any(change):
            place = (topic, msgspec.json.encode(key).decode(), is_month, day.isoformat())
            digest = int.from_bytes(hashlib.blake2b(repr(place).encode(), digest_size=8).digest(), signed=True)
            rows.append((project.pk, digest, *place, *change))
    return rows


def _upsert(
    table: type[models.Model], columns: Sequence[str], rows: Sequence[Any], unique: str, updates: dict[str, str]
) -> None:
    """`bulk_create` can only replace a conflicting row, not add to it."""
    assignments = ", ".join(f"{name} = {value}" for name, value in updates.items())
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {table._meta.db_table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(columns))})"
            f" ON CONFLICT ({unique}) DO UPDATE SET {assignments}",
            rows,
        )
