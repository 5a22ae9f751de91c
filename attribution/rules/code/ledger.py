"""What a run took away and what it added, net, by its end."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Generic

from attribution.rules.code.changes import Change, T, surplus


@dataclass(eq=False)
class Entry(Generic[T]):
    item: T
    change: Change
    # The change that took an addition away again, or put a loss back.
    undone_by: Change | None = None


@dataclass
class Ledger(Generic[T]):
    lost: list[Entry[T]] = field(default_factory=list)
    gained: list[Entry[T]] = field(default_factory=list)
    # Added by the run and taken away again.
    passing: list[Entry[T]] = field(default_factory=list)


def settle(changes: Iterable[Change], read: Callable[[Change], tuple[list[T], list[T]]]) -> Ledger[T]:
    """Net the items that `read` finds before and after each change. An item that only moved is in no list."""
    losses: list[Entry[T]] = []
    gains: list[Entry[T]] = []
    open_losses: dict[Hashable, list[Entry[T]]] = defaultdict(list)
    open_gains: dict[Hashable, list[Entry[T]]] = defaultdict(list)
    for change in changes:
        before, after = read(change)
        if not (before or after):
            continue
        for items, entries, same, opposite in (
            (surplus(before, after), losses, open_losses, open_gains),
            (surplus(after, before), gains, open_gains, open_losses),
        ):
            for item in items:
                if opposite[item.key]:
                    opposite[item.key].pop().undone_by = change
                else:
                    entries.append(Entry(item, change))
                    same[item.key].append(entries[-1])
    return Ledger(
        lost=[entry for entry in losses if not entry.undone_by],
        gained=[entry for entry in gains if not entry.undone_by],
        passing=[entry for entry in gains if entry.undone_by],
    )


def settle_losses(changes: list[Change], read: Callable[[Change], tuple[list[T], list[T]]]) -> Ledger[T]:
    """As `settle`, but the run's own files, mostly scratch scripts, are read only if they might make good a loss."""
    ledger = settle((change for change in changes if not change.action.own_file), read)
    return settle(changes, read) if ledger.lost else ledger


def grouped(entries: Iterable[Entry[T]], by: Callable[[Entry[T]], Hashable]) -> dict[Hashable, list[Entry[T]]]:
    groups: dict[Hashable, list[Entry[T]]] = defaultdict(list)
    for entry in entries:
        groups[by(entry)].append(entry)
    return groups
