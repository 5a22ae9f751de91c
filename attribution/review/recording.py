"""Recording, replacing and undoing reviews."""

from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext

from attribution.models import Attribution, Candidate, Precedent
from attribution.pools.candidates import unreviewed_state
from attribution.review import learning, leases
from attribution.review.viewing import Viewing
from ingest.models import StoredRun
from ingest.storage import snapshots
from ingest.storage.facts import short
from ingest.storage.privacy import storable
from ingest.trajectory import Run, Step
from ingest.values import as_text
from workspace import audit
from workspace.errors import ConflictError, RefusalError
from workspace.models import Project

# Below this, an attribution waits for a second look before it can become a case.
LOW_CONFIDENCE = 0.5
QUOTE_LENGTH = 400
ERASED_FIELDS = ("evidence", "note", "secondary_causes", "consequences")
TYPED_FIELDS = ("action", *ERASED_FIELDS)


def record_review(viewing: Viewing, reviewer: User, data: dict[str, Any]) -> Attribution:
    """`data` has passed `AttributionSerializer`. `viewing` is the state of the run that the reviewer read."""
    review = prepare_review(viewing, reviewer, data)
    for best in viewing.suggestions[:1]:
        review.suggested_step, review.suggested_category = best.step, best.category
        review.suggested_confidence = best.confidence
    save_review(viewing, review, data.get("based_on"))
    return review


def prepare_review(viewing: Viewing, reviewer: User, data: dict[str, Any]) -> Attribution:
    row, project = viewing.row, viewing.row.project
    fields = {name: value for name, value in data.items() if name not in ("run", "based_on")}
    if not viewing.keeps_quotes:
        dropped = ERASED_FIELDS if row.is_erased else ("evidence",)
        fields = {name: value for name, value in fields.items() if name not in dropped}
    fields |= storable({name: fields[name] for name in TYPED_FIELDS if name in fields}, project)
    fields.setdefault(
        "needs_second_look", (confidence := fields.get("confidence")) is not None and confidence < LOW_CONFIDENCE
    )
    review = Attribution(**{**_as_it_stands(row), **fields}, project=project, run=row, reviewer=reviewer)
    if review.step is not None:
        _complete(review, review.step, viewing.run)
    return review


def save_review(viewing: Viewing, review: Attribution, based_on: int | None) -> None:
    row = viewing.row
    features = learning.features_of(viewing.study, review.step) if review.step else []
    with row.project.locked():
        if row.project.runs.filter(pk=row.pk).values_list("content", flat=True).get() != row.content:
            raise ConflictError(gettext("The run changed just now. Look at it again."))
        earlier = _replace_current(row, review.reviewer, based_on)
        if review.step is not None and not row.is_erased and row.content != StoredRun.Content.NONE:
            review.snapshot = viewing.snapshot or snapshots.pin(row, viewing.run)
        if _is_second_look(review, earlier):
            review.needs_second_look = False
        review.save()
        if features and review.snapshot:
            Precedent.objects.create(
                attribution=review, snapshot=review.snapshot, project=row.project, features=features
            )
        _follow(row, review)


def dismiss(project: Project, run_ids: Collection[int], reviewer: User) -> int:
    """Mark many as not failures, leaving alone those that are reviewed or that someone else has open."""
    with project.locked():
        waiting = project.candidates.filter(leases.available_to(reviewer), pk__in=run_ids)
        is_reviewed = Exists(Attribution.objects.filter(run=OuterRef("pk"), is_current=True))
        rows = [candidate.run for candidate in waiting.filter(~is_reviewed).select_related("run")]
        verdict = Attribution.Verdict.NOT_A_FAILURE
        Attribution.objects.bulk_create(
            Attribution(project=project, run=row, reviewer=reviewer, verdict=verdict, **_as_it_stands(row))
            for row in rows
        )
        Candidate.objects.filter(run__in=rows).update(state=Candidate.State.REVIEWED, leased_by=None, leased_until=None)
        audit.record(project, reviewer, "queue.dismiss", f"{len(rows)} runs")
    return len(rows)


def undo(review: Attribution, reviewer: User) -> None:
    """Bring back whatever stood before. The undone review stays in the history."""
    if review.reviewer_id != reviewer.pk:
        raise RefusalError(gettext("Only its reviewer can undo a review. You can replace it with your own."))
    with review.project.locked():
        if not Attribution.objects.filter(pk=review.pk, is_current=True).update(
            is_current=False, undone_at=timezone.now()
        ):
            raise ConflictError(gettext("That review has been replaced or undone already."))
        if earlier := review.run.attributions.filter(undone_at=None).first():
            earlier.is_current = True
            earlier.save(update_fields=["is_current"])
        _follow(review.run, earlier)


def own_review(project: Project, reviewer: User, review_id: int | None) -> Attribution | None:
    """A review that this reviewer can still undo."""
    reviews = project.attributions.filter(reviewer=reviewer, is_current=True).select_related("run")
    return reviews.filter(pk=review_id).first() if review_id else None


def _step_quote(step: Step) -> str:
    return (f"{step.call.name} {as_text(step.call.arguments)}".strip() if step.call else step.text)[:QUOTE_LENGTH]


def _as_it_stands(row: StoredRun) -> dict[str, str]:
    return {"task_id": row.task_id, "version": row.version, "outcome": row.outcome}


def _complete(review: Attribution, number: int, run: Run) -> None:
    """A run that is known only by its events has no steps to check against: its reviewer names a model call."""
    cited = [
        number,
        review.evidence_step or 1,
        *(entry["step"] for entry in review.secondary_causes + review.consequences),
    ]
    if run.steps and max(cited) > len(run.steps):
        raise RefusalError(
            gettext("There is no step {number}: the run has {steps}.").format(number=max(cited), steps=len(run.steps))
        )
    if run.steps:
        step = run.step(number)
        review.action = short(review.action or (step.call.name if step.call else step.kind))
        if not review.evidence.strip():
            review.evidence, review.evidence_step = _step_quote(step), number
    review.evidence_step = review.evidence_step or number


def _replace_current(row: StoredRun, reviewer: User, based_on: int | None) -> Attribution | None:
    if name := leases.holder(row.pk, reviewer):
        raise ConflictError(gettext("{name} is reviewing this run. Take it over first, or move on.").format(name=name))
    current = row.attributions.filter(is_current=True).select_related("reviewer").first()
    if current and current.pk != based_on:
        raise ConflictError(
            gettext("{author} has reviewed this run already (review {number}: {current}). Yours was not saved.").format(
                author=current.author, number=current.pk, current=current
            )
        )
    row.attributions.filter(is_current=True).update(is_current=False)
    return current


def _is_second_look(review: Attribution, earlier: Attribution | None) -> bool:
    """Two people who are both unsure, and agree, have had their second look."""
    if earlier is None or review.is_imported:
        return False
    return earlier.author != review.author and (earlier.step, earlier.category) == (review.step, review.category)


def _follow(row: StoredRun, current: Attribution | None) -> None:
    candidate = Candidate.objects.filter(run=row).first() or Candidate.objects.create(run=row, project=row.project)
    if current is None:
        candidate.state = unreviewed_state(candidate)
    elif current.needs_second_look and not row.is_erased:
        candidate.state = Candidate.State.SECOND_LOOK
    else:
        candidate.state = Candidate.State.REVIEWED
    candidate.leased_by, candidate.leased_until = None, None
    # Only these, since assigning does not wait for the project's lock.
    candidate.save(update_fields=["state", "leased_by", "leased_until"])
