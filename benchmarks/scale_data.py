"""Filling an empty database with many runs.

A seed of 5,000 runs is really ingested, screened, clustered, reviewed and counted. Its rows are then copied in SQL,
under new ids, in the order of time. So the tables have their real size, but only the seed's variety of values.
"""

import io
import random

from django.contrib.auth.models import User
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.models import F, Max

from attribution.clusters.nightly import run_nightly
from attribution.models import Attribution, Candidate, Precedent, Reason
from attribution.pools.due import screen_due
from attribution.pools.listing import save_pool
from attribution.review import leases, recording, viewing
from benchmarks.scale_records import DAYS, Traffic
from firstfault.models import CountedRun, CountingProgress
from firstfault.overview.counting import count_due
from firstfault.receiving.imports import receive
from firstfault.schema import prepare_database
from ingest.models import Completion, Import, Problem, Snapshot, StoredRun, StoredSignal
from ingest.sources import from_stream
from ingest.storage.importing import Defaults
from tests.support import json_lines
from workspace.models import Membership, Project
from workspace.projects import DEFAULT_PROJECT, ensure_project, owner

SEED_RUNS = 5000
REVIEWS = 100
# The nightly job has not seen these last days, which keeps the queue long.
UNCLUSTERED_DAYS = 15
# Runs are copied in blocks of this many, so that the copies of one run do not lie side by side.
BLOCK = 50
POOLS = {
    "Main family": {"family": "family-1"},
    "Tampering": {"rule": "test-tampering"},
    "Refunds": {"q": "refund"},
    "Old version": {"version": "v2", "source": "correction"},
}


def seed(project: Project, content_share: float) -> None:
    traffic = Traffic(content_share, seed=1)
    for day in range(DAYS):
        records = traffic.day(day, SEED_RUNS * (day + 1) // DAYS - SEED_RUNS * day // DAYS)
        sources = from_stream("runs.jsonl", io.BytesIO(json_lines(*records)))
        assert not receive(project, Import.Channel.API, f"day {day}", sources, Defaults()).rejected
        screen_due(project)
        if day == DAYS - UNCLUSTERED_DAYS:
            review(project)
            run_nightly(project)
    for name, filters in POOLS.items():
        save_pool(project, name, filters)
    count_due(project)


def review(project: Project) -> None:
    people = [owner(), *(User.objects.create(username=f"reviewer-{number}") for number in range(1, 5))]
    Membership.objects.bulk_create(Membership(project=project, user=user, role="reviewer") for user in people[1:])
    chance = random.Random(1)
    chosen = chance.sample(list(project.candidates.filter(state="queued").order_by("pk")), REVIEWS + 1)
    leases.assign(project, [chosen.pop().pk], people[1].username)
    for candidate in chosen:
        verdict = {"step": candidate.step or 1, "category": candidate.category or "tool-call", "confidence": 0.9}
        data = verdict if chance.random() < 0.7 else {"verdict": "not-a-failure"}
        recording.record_review(viewing.view(candidate.run), chance.choice(people), data)


def multiply(project: Project, times: int) -> None:
    def copy_of(run_id: str) -> str:
        return f"{SEED_RUNS + BLOCK} + ({run_id} / {BLOCK}) * {BLOCK * times} + n * {BLOCK} + {run_id} % {BLOCK}"

    def where_set(column: str, value: str) -> str:
        return f"CASE WHEN {column} IS NOT NULL THEN {value} END"

    def prefixed(column: str) -> str:
        return f"n || '-' || {column}"

    # A copy's snapshot and review take the id of its run.
    run, reviewed = (
        copy_of("run_id"),
        copy_of(f"(SELECT run_id FROM {Attribution._meta.db_table} WHERE id = attribution_id)"),
    )
    changes: dict[type[models.Model], dict[str, str]] = {
        StoredRun: {"id": copy_of("id"), "key": prefixed("key")},
        Snapshot: {"id": run, "run_id": run},
        Problem: {"run_id": run},
        Completion: {"run_id": run},
        StoredSignal: {"run_key": prefixed("run_key")},
        Import: {"name": prefixed("name")},
        Candidate: {
            "run_id": run,
            "search_text": prefixed("search_text"),
            "signed_review": where_set("signed_review", run),
            "duplicate_of_id": where_set("cluster_id", "coalesce(duplicate_of_id, run_id)"),
        },
        Reason: {"candidate_id": copy_of("candidate_id")},
        Attribution: {"id": run, "run_id": run, "snapshot_id": where_set("snapshot_id", run)},
        Precedent: {"attribution_id": reviewed, "snapshot_id": reviewed},
        CountedRun: {"run_id": run, "review_id": where_set("review_id", run)},
    }
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # Checking millions of foreign keys one by one would take longer than all the rest.
            cursor.execute("SET LOCAL session_replication_role = replica; SET LOCAL work_mem = '1GB'")
        for table, changed in changes.items():
            cursor.execute(copying(table, changed, times))
        for statement in connection.ops.sequence_reset_sql(no_style(), list(changes)):
            cursor.execute(statement)
        project.totals.update(runs=F("runs") * times, amount=F("amount") * times)
        project.clusters.update(size=F("size") * times, recent=F("recent") * times)
        project.patterns.update(size=F("size") * times)
        CountingProgress.objects.update(last_review_id=project.attributions.aggregate(last=Max("pk"))["last"])


def copying(table: type[models.Model], changed: dict[str, str], times: int) -> str:
    """Sorted by the first changed column."""
    meta = table._meta
    values = changed | {
        field.column: f'"{field.column}"'
        for field in meta.concrete_fields
        if field is not meta.auto_field and field.column not in changed
    }
    columns = ", ".join(f'"{column}"' for column in values)
    return (
        f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {times - 1})"
        f" INSERT INTO {meta.db_table} ({columns})"
        f" SELECT {', '.join(values.values())} FROM {meta.db_table}, copies ORDER BY 1"
    )


def fill(runs: int, content_share: float) -> None:
    prepare_database()
    project = ensure_project(DEFAULT_PROJECT)
    seed(project, content_share)
    if runs > SEED_RUNS:
        multiply(project, runs // SEED_RUNS)
    assert project.runs.count() == runs
    if connection.vendor == "postgresql":
        # As autovacuum would have, over ninety days.
        connection.cursor().execute("VACUUM ANALYZE")
