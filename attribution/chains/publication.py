"""What became of the objects that a run published. Entries are matched by identity, never by count or order alone."""

from collections import defaultdict
from typing import NamedTuple

from ingest.trajectory import StageEntry

LEVELS = ("committed", "emitted", "received", "rendered")


class Published(NamedTuple):
    """The latest committed revision of one object."""

    level: str
    has_delivery_entry: bool


def published(timeline: list[StageEntry]) -> list[Published]:
    objects = []
    for object_id, history in _histories(timeline).items():
        commits = [place for place, entry in enumerate(history) if _is_ok(entry, "publication_commit")]
        if not commits:
            continue
        latest = commits[-1]
        if all(isinstance(history[place].revision, int) for place in commits):
            latest = max(commits, key=lambda place: history[place].revision or 0)
        revision = history[latest].revision
        # Without revisions, a receipt from before the last commit may be for an earlier one.
        candidates = history[latest:] if revision is None else history
        own = [entry for entry in candidates if object_id and entry.stage == "delivery" and entry.revision == revision]
        reached = [entry.level for entry in own if entry.status == "ok" and entry.level]
        level = max([LEVELS[0], *reached], key=LEVELS.index)
        objects.append(Published(level, any(entry.status != "unknown" for entry in own)))
    return objects


def repair(timeline: list[StageEntry]) -> str | None:
    """`proven` when every rejected object's last rejection led to a revision that went through."""
    verdicts = []
    for object_id, history in _histories(timeline).items():
        if rejections := [place for place, entry in enumerate(history) if entry.status == "rejected"]:
            verdicts.append(bool(object_id) and _is_repaired(history, rejections[-1]))
    if not verdicts:
        return None
    return "proven" if all(verdicts) else "unknown"


def _is_repaired(history: list[StageEntry], place: int) -> bool:
    rejection, later = history[place], history[place + 1 :]
    if rejection.revision is None:
        return False
    consumers = {entry.consumed_by_model_turn_id for entry in history[place:] if entry.revision == rejection.revision}
    consumers.discard(None)
    proposed = {entry.revision for entry in later if entry.proposed_by_model_turn_id in consumers}
    validated = {entry.revision for entry in later if _is_ok(entry, "publication_validation")}
    if rejection.stage == "schema_validation":
        validated |= {entry.revision for entry in later if _is_ok(entry, rejection.stage)}
    committed = {entry.revision for entry in later if _is_ok(entry, "publication_commit")}
    # Names such as hashes have no order, so a revision is later when it was not seen before.
    earlier = {entry.revision for entry in history[: place + 1]}
    return any(
        revision > rejection.revision
        if isinstance(revision, int) and isinstance(rejection.revision, int)
        else revision is not None and revision not in earlier
        for revision in proposed & validated & committed
    )


def _histories(timeline: list[StageEntry]) -> dict[str | None, list[StageEntry]]:
    histories = defaultdict(list)
    for entry in timeline:
        histories[entry.object_id].append(entry)
    return histories


def _is_ok(entry: StageEntry, stage: str) -> bool:
    return entry.stage == stage and entry.status == "ok"
