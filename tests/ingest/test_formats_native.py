import json
import typing
from datetime import UTC, datetime

import jsonschema
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.formats import native
from ingest.plausibility import EARLIEST, LATEST, MAX_MEASURE
from ingest.trajectory import Record, Run
from tests.ingest.format_samples import SAMPLES, items_of, one_run, sample_run
from tests.support import ROOT

SCHEMA_FILE = ROOT / "docs/trajectory.schema.json"
# Short, so that redaction finds nothing to replace.
TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\x00"), max_size=4)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
LEAVES = {
    str: TEXT,
    int: st.integers(0, 2**31 - 1),
    float: st.floats(0, MAX_MEASURE, exclude_max=True),
    datetime: st.datetimes(timezones=st.just(UTC)).filter(lambda time: EARLIEST < time < LATEST),
    typing.Any: st.recursive(
        st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | NUMBERS | TEXT,
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
        max_leaves=3,
    ),
}


def values(kind):
    """Any value of a type of the model, so that a new field is covered without a change here."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind in LEAVES:
        return LEAVES[kind]
    if origin is list:
        return st.lists(values(arguments[0]), max_size=2)
    if origin is dict:
        return st.dictionaries(*map(values, arguments), max_size=2)
    if origin and origin is not typing.Literal:
        return st.one_of(*map(values, arguments))
    if origin is None and issubclass(kind, Record):
        return st.builds(kind, **{field.name: values(field.type) for field in msgspec.structs.fields(kind)})
    return st.from_type(kind)


@st.composite
def runs(draw):
    run = draw(values(Run))
    run.id, run.format = run.id.replace("\n", "") or "r1", run.format or "custom"
    if run.started_at and run.ended_at:
        run.started_at, run.ended_at = sorted((run.started_at, run.ended_at))
    for turn in run.turns:
        turn.toolset = turn.toolset % len(run.toolsets) if turn.toolset is not None and run.toolsets else None
    for step in run.steps:
        step.turn = step.turn % len(run.turns) if step.turn is not None and run.turns else None
        step.kind = "tool" if step.call else "message" if step.kind == "tool" else step.kind
    return run


@given(runs())
def test_any_run_round_trips(run):
    assert one_run(native.dump(run)) == run


def test_the_published_schema_is_current():
    assert json.loads(SCHEMA_FILE.read_text("utf-8")) == native.schema(), "see docs/formats.md to regenerate it"


def test_dumps_meet_the_schema():
    validator = jsonschema.Draft202012Validator(native.schema())
    assert all(validator.is_valid(native.dump(sample_run(name))) for name in SAMPLES)
    assert not validator.is_valid({"format": native.VERSION, "steps": [{"kind": "song"}]})


def test_a_minimal_record_gets_an_id_and_times_in_utc():
    run = one_run({"format": native.VERSION, "started_at": "2026-03-01T10:00:00"})
    assert (run.format, run.started_at) == ("firstfault", datetime(2026, 3, 1, 10, tzinfo=UTC))
    assert run.id


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"format": "firstfault.trajectory/2"}, "not 'firstfault.trajectory/2'"),
        ({"stepz": []}, "stepz"),
        ({"steps": [{"kind": "message", "turn": 0}]}, "steps[0].turn"),
        ({"steps": [{"kind": "message", "turn": -1}], "turns": [{}]}, "steps[0].turn"),
        ({"steps": [{"kind": "tool"}]}, "must have a `call`"),
        ({"turns": [{"toolset": 0}]}, "turns[0].toolset"),
    ],
)
def test_mistakes_are_named(fields, cause):
    (rejected,) = items_of({"format": native.VERSION} | fields)
    assert cause in rejected.cause
