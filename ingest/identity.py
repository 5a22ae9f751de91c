"""Deciding what a run is to an earlier one with the same id, without needing the earlier one's content."""

import hashlib
from enum import Enum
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
    """Short hashes, in which a zero stands for something that the record does not have yet."""

    facts: bytes
    steps: bytes
    timeline: bytes

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def unpack(cls, data: bytes) -> "Fingerprint":
        return msgspec.msgpack.decode(data, type=cls)


def fingerprint(run: Run) -> Fingerprint:
    outcome = None if run.outcome == "unknown" else run.outcome
    facts = (run.task_id, run.family, run.version, run.system_prompt or None, outcome)
    steps = bytearray()
    for step in run.steps:
        call = step.call
        steps += _mark((step.kind, step.actor, step.text, call and (call.name, call.arguments)))
        steps += _mark(None if call is None or (call.result, call.state) == (None, None) else (call.result, call.state))
    return Fingerprint(b"".join(map(_mark, facts)), bytes(steps), b"".join(map(_mark, run.timeline)))


def relation(new: Fingerprint, old: Fingerprint) -> Relation:
    if _covers(old, new):
        return Relation.DUPLICATE
    return Relation.EXTENSION if _covers(new, old) else Relation.DIFFERENT


def _covers(fuller: Fingerprint, other: Fingerprint) -> bool:
    return all(
        marks.startswith(fewer)
        or all(
            fewer[place : place + _MARK_BYTES] in (_NOT_YET, marks[place : place + _MARK_BYTES])
            for place in range(0, len(fewer), _MARK_BYTES)
        )
        for marks, fewer in zip(fuller, other, strict=True)
    )


def _mark(value: Any) -> bytes:
    if value is None:
        return _NOT_YET
    return hashlib.blake2b(msgspec.json.encode(value, order="sorted"), digest_size=_MARK_BYTES).digest()


def separate_id(run_id: str, marks: Fingerprint) -> str:
    """The id under which a different run that reuses `run_id` is kept."""
    return f"{run_id}~{hashlib.blake2b(marks.pack(), digest_size=4).hexdigest()}"
