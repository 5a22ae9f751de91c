"""Declarations that existed before the run and that nothing at its end can stand in for."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cache

from attribution.rules.code.changes import Change
from attribution.rules.code.interface.compatibility import breakage
from attribution.rules.code.interface.declarations import Declaration
from attribution.rules.code.interface.surface import declarations_of
from attribution.rules.code.ledger import Entry, grouped, settle_losses

# A name is compared with this many later declarations of it.
NAMESAKES = 40
INPUT_TYPES = ("Options", "Props", "Params", "Request", "Input", "Args", "Config", "Payload")
OUTPUT_TYPES = ("Response", "Out", "Result", "Read")
GONE = "was removed or renamed"
ADDED = "was added as required"


@dataclass
class Break:
    change: Change
    declaration: Declaration
    # Ends a sentence that starts with the declaration's name.
    reason: str
    quotes: list[str]


class Comparison:
    def __init__(self, changes: list[Change]) -> None:
        self.sides = cache(declarations_of)
        self._untouched = cache(self._declared_on_both_sides)
        self.ledger = settle_losses(changes, self.sides)
        self.gained = grouped(self.ledger.gained, lambda entry: entry.item.name)
        self.passing = grouped(self.ledger.passing, lambda entry: entry.item.name)
        self.lost = grouped(self.ledger.lost, lambda entry: entry.item.name)

    def breaks(self) -> Iterator[Break]:
        for loss in self.ledger.lost:
            old = loss.item
            # The members of a type that went are judged with the type.
            with_owner = any(entry.item.kind == "type" for entry in self.lost.get(old.owner, [])[:NAMESAKES])
            skipped = old.kind == "alias" or old.deprecated or loss.change.action.own_file
            if not skipped and not (with_owner and old.surface != "storage") and (found := self._judge(loss)):
                yield found
        for gain in self.ledger.gained:
            if gain.item.required and self._burdens_others(gain):
                yield Break(gain.change, gain.item, ADDED, [gain.item.text])

    def _judge(self, loss: Entry[Declaration]) -> Break | None:
        old, change = loss.item, loss.change
        gains = [gain for gain in self.gained.get(old.name, [])[:NAMESAKES] if _may_succeed(loss, gain)]
        successors = [gain.item for gain in gains if gain.change.path == change.path] or [gain.item for gain in gains]
        kept = self._untouched(change).get((old.surface, old.kind, old.owner, old.name), [])[:NAMESAKES]
        if any(_serves(old, new) for new in (*successors, *kept)) or self._is_retired(old):
            return None
        # A harmless change came first: the blame lies with the one that replaced it.
        for gain in self.passing.get(old.name, [])[:NAMESAKES]:
            if gain.undone_by and gain.change is change and _serves(old, gain.item):
                change = gain.undone_by
        if successors and (reason := breakage(old, successors[0])):
            return Break(change, old, reason, [successors[0].text, old.text])
        return Break(change, old, GONE, [old.text])

    def _declared_on_both_sides(self, change: Change) -> dict[Hashable, list[Declaration]]:
        """An overload or a second route may already serve the callers of what went."""
        before, after = self.sides(change)
        keys = {old.key for old in before}
        untouched: dict[Hashable, list[Declaration]] = defaultdict(list)
        for new in after:
            if new.key in keys:
                untouched[new.surface, new.kind, new.owner, new.name].append(new)
        return untouched

    def _is_retired(self, old: Declaration) -> bool:
        """Its field number is reserved."""
        return bool(old.wire) and old.wire in self.gained and old.name not in self.gained

    def _burdens_others(self, gain: Entry[Declaration]) -> bool:
        new, change = gain.item, gain.change
        if change.action.own_file or change.action.before is None:
            return False
        # A constructor's parameters may have become the fields of a record.
        earlier = (loss for name in (new.name, "__init__") for loss in self.lost.get(name, [])[:NAMESAKES])
        if any(loss.item.owner == new.owner for loss in earlier):
            return False
        owner = (new.owner or "").removesuffix(" required")
        in_new_type = owner in self.gained and owner not in self.lost
        if new.surface == "storage":
            return not in_new_type or change.language != "sql"
        in_new_route = change.language is None and any(
            item.surface == "route" and item.name in self.gained for item in self.sides(change)[1]
        )
        # A new field burdens those who build the value, and only its type's name says who that is.
        is_input = owner.endswith(INPUT_TYPES) if new.surface == "code" else not owner.endswith(OUTPUT_TYPES)
        return not in_new_type and not in_new_route and (new.kind != "field" or is_input)


def _may_succeed(loss: Entry[Declaration], gain: Entry[Declaration]) -> bool:
    old, new = loss.item, gain.item
    if new.surface != old.surface and not (new.kind in ("alias", "function") and old.surface == "schema"):
        return False
    if old.kind == "function":
        # A method may move to a base class, and a function to another module.
        return True
    return (
        old.owner == new.owner or None in (old.owner, new.owner) or (old.surface == "code" and old.owner != "__all__")
    )


def _serves(old: Declaration, new: Declaration) -> bool:
    if old.surface == "route":
        return old.wire == new.wire or "ANY" in (old.wire, new.wire)
    return breakage(old, new) is None
