"""Deciding what a run is to an earlier one with the same id, without needing the earlier one's content."""

import hashlib
from collections.abc import Iterator
from enum import Enum
from itertools import zip_longest
from typing import Any, NamedTuple

import msgspec

from ingest.trajectory import Run

_MARK_BYTES = 4
_NOT_YET = bytes(_MARK_BYTES)


class Relation(Enum):
    # The same record again, or an earlier state of it.
    DUPLICATE = "duplicate"
    EXTENSION = "extension"
    DIFFERENT = "different"


class Fingerprint(NamedTuple):
    """Rows of short hashes, in which a zero stands for something that the record does not have yet."""

    facts: bytes
    outcome: bytes
    steps: bytes
    timeline: bytes

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def unpack(cls, data: bytes) -> "Fingerprint":
        return msgspec.msgpack.decode(data, type=cls)

    def extending(self, old: "Fingerprint") -> "Fingerprint":
        """An extension need not repeat the facts that were already known."""
        return self._replace(facts=_filled(self.facts, old.facts), outcome=_filled(self.outcome, old.outcome))


def fingerprint(run: Run) -> Fingerprint:
    steps = bytearray()
    for step in run.steps:
        call = step.call
        steps += _mark((step.kind, step.actor, step.text, call and (call.name, call.arguments)))
        steps += _mark(None if call is None or (call.result, call.state) == (None, None) else (call.result, call.state))
    return Fingerprint(
        facts=b"".join(map(_mark, (run.task_id, run.family, run.version, run.system_prompt or None))),
        outcome=_mark(None if run.outcome == "unknown" else run.outcome),
        steps=bytes(steps),
        timeline=b"".join(map(_mark, run.timeline)),
    )


def relation(new: Fingerprint, old: Fingerprint) -> Relation:
    if new == old:
        return Relation.DUPLICATE
    if _conflict(new.facts, old.facts):
        return Relation.DIFFERENT
    old_has_all = _covers(old.steps, new.steps) and _covers(old.timeline, new.timeline)
    new_has_all = _covers(new.steps, old.steps) and _covers(new.timeline, old.timeline)
    if old_has_all and new_has_all:
        # An outcome may change as a run goes on, but the same steps cannot have two.
        if _conflict(new.outcome, old.outcome):
            return Relation.DIFFERENT
        return Relation.DUPLICATE if new.extending(old) == old else Relation.EXTENSION
    if old_has_all:
        return Relation.DUPLICATE
    return Relation.EXTENSION if new_has_all else Relation.DIFFERENT


def separate_id(run_id: str, marks: Fingerprint) -> str:
    """The id under which a different run that reuses `run_id` is kept."""
    return f"{run_id}~{hashlib.blake2b(marks.pack(), digest_size=4).hexdigest()}"


def _pairs(one: bytes, other: bytes) -> Iterator[tuple[bytes, bytes]]:
    left, right = ([row[at : at + _MARK_BYTES] for at in range(0, len(row), _MARK_BYTES)] for row in (one, other))
    return zip_longest(left, right, fillvalue=_NOT_YET)


def _covers(fuller: bytes, fewer: bytes) -> bool:
    return fuller.startswith(fewer) or all(mark in (_NOT_YET, known) for known, mark in _pairs(fuller, fewer))


def _conflict(one: bytes, other: bytes) -> bool:
    return any(_NOT_YET not in pair and pair[0] != pair[1] for pair in _pairs(one, other))


def _filled(marks: bytes, spare: bytes) -> bytes:
    return b"".join(other if mark == _NOT_YET else mark for mark, other in _pairs(marks, spare))


def _mark(value: Any) -> bytes:
    if value is None:
        return _NOT_YET
    return hashlib.blake2b(msgspec.json.encode(value, order="sorted"), digest_size=_MARK_BYTES).digest()
