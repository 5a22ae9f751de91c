"""Reducing a run's stage entries to a diagnosis that claims no more than they prove."""

import msgspec

from attribution.chains import publication, timeline
from attribution.chains.timeline import Failure
from ingest.trajectory import Run

UNKNOWN = "unknown"
TIMEOUT_OWNERS = ("provider", "business", "user")


class Diagnosis(msgspec.Struct, kw_only=True):
    # Where the run stopped, which need not be its root cause.
    terminal_blocker: str | None = None
    timeout_owner: str | None = None
    contributing_failures: list[str] = []
    delivery: str = UNKNOWN
    repair: str | None = None
    confidence: str = "partial"


def diagnose(run: Run) -> Diagnosis:
    failures = timeline.failures(timeline.entries(run))
    blocker = timeline.blocker(failures)
    objects = publication.published(run.timeline)
    just_stops = bool(run.timeline) and not objects
    found = Diagnosis(
        terminal_blocker=blocker.entry.stage if blocker else UNKNOWN if just_stops else None,
        timeout_owner=_timeout_owner(failures),
        contributing_failures=[
            f"{failure.entry.stage}:{code}" for failure in failures if failure is not blocker for code in failure.codes
        ],
        repair=publication.repair(run.timeline),
    )
    if objects:
        found.delivery = min((published.level for published in objects), key=publication.LEVELS.index)
    elif blocker and _rules_out_a_commit(run):
        found.delivery = "none"
    is_known = UNKNOWN not in (found.terminal_blocker, found.timeout_owner, found.delivery, found.repair)
    if is_known and all(published.has_delivery_entry for published in objects):
        found.confidence = "confirmed"
    return found


def _timeout_owner(failures: list[Failure]) -> str | None:
    """The owner of the last abort, one that stands before one that was overcome."""
    aborts = [
        failure
        for failure in failures
        if failure.entry.timeout_owner or failure.entry.status in ("timeout", "cancelled")
    ]
    if not aborts:
        return None

    def rank(abort: Failure) -> tuple[bool, bool]:
        # A bare cancellation says less than a timeout beside it.
        return not abort.is_overcome, bool(abort.entry.timeout_owner) or abort.entry.status == "timeout"

    owner = max(reversed(aborts), key=rank).entry.timeout_owner
    return owner if owner in TIMEOUT_OWNERS else UNKNOWN


def _rules_out_a_commit(run: Run) -> bool:
    """Only a timeline would have shown a commit. One that reached delivery has lost that entry."""
    return bool(run.timeline) and not any(
        entry.stage == "delivery" or (entry.stage, entry.status) == ("publication_commit", "unknown")
        for entry in run.timeline
    )
