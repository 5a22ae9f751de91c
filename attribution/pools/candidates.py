"""Turning what was found about runs into their candidates. Reviews, assignments and leases are left as they are."""

from typing import Any, NamedTuple

from attribution.clusters import membership
from attribution.models import Candidate, Reason
from attribution.pools.examining import QUEUE_WEIGHT, Examination
from attribution.screening import Screening
from ingest.identity import fingerprint
from ingest.models import StoredRun
from ingest.storage.bulk import update_rows
from ingest.storage.facts import apply_facts, short
from ingest.trajectory import Run
from workspace.models import Project

SEARCH_TEXT_LENGTH = 1500
UNREADABLE = "not-screened"
RELEASED: dict[str, Any] = {"claimed_until": None, "attempts": 0}
FOUND_FIELDS = (
    *("suspicion", "is_suspect", "sources", "step", "category"),
    *("failure_type", "headline", "search_text"),
)


class Screened(NamedTuple):
    row: StoredRun
    # None leaves the run's candidate as it is.
    candidate: Candidate | None = None
    reasons: tuple[Reason, ...] = ()
    # Changes to the run's row.
    facts: dict[str, Any] | None = None


def screened(row: StoredRun, run: Run, screening: Screening, found: Examination, facts: dict[str, Any]) -> Screened:
    candidate = _candidate(row, found.reasons, run.goal)
    candidate.suspicion, candidate.is_suspect = found.suspicion, found.is_suspect
    if found.is_suspect:
        membership.sign(candidate, run, screening, found)
    for best in screening.suggestions[:1]:
        candidate.step, candidate.category = best.step, best.category
    if row.content == StoredRun.Content.SPANS:
        # So that the same trace, sent as a file as well, is known for a duplicate.
        facts = facts | {"fingerprint": fingerprint(run).pack()}
    changes = {
        name: value for name, value in (facts | {"outcome": found.outcome}).items() if getattr(row, name) != value
    }
    return Screened(row, candidate, tuple(found.reasons), changes)


def unreadable(row: StoredRun, cause: str) -> Screened:
    """A run that cannot be screened goes to a person, rather than passing for clean."""
    summary = f"The run could not be screened ({cause})."
    reason = Reason(source=Reason.Source.RULE, name=UNREADABLE, kind=UNREADABLE, summary=summary, weight=QUEUE_WEIGHT)
    candidate = _candidate(row, [reason], row.goal)
    candidate.suspicion, candidate.is_suspect = QUEUE_WEIGHT, True
    candidate.symptom = "Could not be screened"
    return Screened(row, candidate, (reason,))


def unreviewed_state(candidate: Candidate) -> Candidate.State:
    return Candidate.State.QUEUED if candidate.is_suspect else Candidate.State.QUIET


def save(project: Project, results: list[Screened]) -> None:
    rows = StoredRun.objects.filter(pk__in=[result.row.pk for result in results])
    with project.locked():
        revisions = dict(rows.values_list("pk", "revision"))
        # A run that changed in the meantime stays due.
        results = [result for result in results if revisions.get(result.row.pk) == result.row.revision]
        overtaken = revisions.keys() - {result.row.pk for result in results}
        _save_candidates([result for result in results if result.candidate])
        _save_rows(results, RELEASED | {"screened_epoch": project.rules_epoch})
        StoredRun.objects.filter(pk__in=overtaken).update(**RELEASED)


def _save_rows(results: list[Screened], common: dict[str, Any]) -> None:
    """Each row is written once, since every write adds to all of its indexes on PostgreSQL."""
    described = [result for result in results if result.facts]
    for result in described:
        apply_facts(result.row, (result.facts or {}) | common)
    changed = {name for result in described for name in result.facts or ()}
    update_rows([result.row for result in described], [*changed, *common])
    StoredRun.objects.filter(pk__in=[result.row.pk for result in results if not result.facts]).update(**common)


def _candidate(row: StoredRun, reasons: list[Reason], goal: str) -> Candidate:
    candidate = Candidate(run_id=row.pk, project_id=row.project_id)
    for reason in reasons:
        reason.candidate_id, reason.project_id = row.pk, row.project_id
        candidate.sources |= Reason.Source(reason.source).bit
    # A finding says what went wrong; a signal only says that something did.
    for lead in sorted(reasons, key=lambda reason: not reason.category or reason.weight < QUEUE_WEIGHT)[:1]:
        candidate.headline, candidate.failure_type = short(lead.summary), short(f"{lead.name}: {lead.kind}")
        candidate.category = lead.category
    quotes = [text for reason in reasons for text in (reason.summary, short(reason.evidence))]
    candidate.search_text = "\n".join([row.key, short(goal), *quotes]).casefold()[:SEARCH_TEXT_LENGTH]
    return candidate


def _save_candidates(results: list[Screened]) -> None:
    known = Candidate.objects.only("state", *membership.FIELDS).in_bulk([result.row.pk for result in results])
    membership.mark_changed(old.cluster_id for old in known.values())
    kept, cleared = [], []
    for result in results:
        candidate, old = result.candidate, known.get(result.row.pk)
        assert candidate is not None
        if old:
            membership.carry_over(old, candidate)
        candidate.state = old.state if old and _state_holds(old, candidate) else unreviewed_state(candidate)
        if result.reasons or candidate.state != Candidate.State.QUIET:
            kept.append(candidate)
        elif old:
            cleared.append(old.pk)
    Reason.objects.filter(candidate__in=known).delete()
    Candidate.objects.filter(pk__in=cleared).delete()
    Candidate.objects.bulk_create(
        kept, update_conflicts=True, unique_fields=["run"], update_fields=["state", *FOUND_FIELDS, *membership.FIELDS]
    )
    Reason.objects.bulk_create(reason for result in results for reason in result.reasons)


def _state_holds(old: Candidate, new: Candidate) -> bool:
    if old.state == Candidate.State.REPRESENTED:
        return new.is_suspect and new.cluster_id is not None
    return old.state in (Candidate.State.REVIEWED, Candidate.State.SECOND_LOOK)
