"""What the live receiver relies on."""

import copy
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.formats.traces.live import Pack, assemble, decode_request, redact_pack
from ingest.items import BadRecordError
from ingest.redaction import Policy, apply_policy, redact
from ingest.trajectory import Run
from tests.ingest.span_builders import (
    ANSWER,
    ASKED,
    EXPECTED,
    LOOKED,
    START,
    TRACE,
    adk,
    export,
    genai,
    llm,
    order_spans,
    outline,
    protobuf,
    span,
    tool,
    vercel,
)
from tests.support import calls, system

JUNK = st.sampled_from([None, True, -1, 1e308, 10**30, "", "\ud800", '[{"role":', "[1]", "{}", [], {}, [[]], {"a": 1}])


def stored(pack):
    return msgspec.msgpack.decode(msgspec.msgpack.encode(redact(pack)), type=Pack)


def packs_of(*spans):
    return decode_request(protobuf(*spans), is_json=False).packs


def test_protobuf_and_json_give_the_same_run():
    (pack,) = decode_request(json.dumps(export(*order_spans())).encode(), is_json=True).packs
    assert (pack.trace_id, len(pack.span_ids), pack.start) == (TRACE, 4, START + 10**7)
    assert outline(assemble([pack])) == EXPECTED
    assert assemble(map(stored, packs_of(*order_spans()))) == assemble([pack])


def test_a_pack_holds_each_text_once_and_common_ones_apart():
    (pack,) = packs_of(*order_spans())
    assert msgspec.msgpack.encode(pack).count(b"Where is order 7?") == 1
    assert list(pack.texts.values()).count("shipped") == 1
    assert "Be brief." in pack.shared
    assert "Be brief." not in pack.texts.values()
    assert sum("get_order" in text for text in pack.shared) == 2


def test_a_later_pack_can_leave_out_what_is_stored():
    (early,), (late,) = packs_of(*order_spans()[:2]), packs_of(*order_spans()[2:])
    trimmed = late.without(early.content_keys)
    assert b"Where is order 7?" not in msgspec.msgpack.encode(trimmed)
    assert assemble([stored(trimmed), stored(early)]) == assemble([early, late])


def test_a_projects_patterns_cannot_break_a_pack():
    (pack,) = packs_of(*order_spans())
    cleaned = apply_policy(pack, Policy(patterns=[r"\d{4,}", "user", "shipped"]))
    run = assemble([stored(cleaned)])
    assert (run.id, [step.kind for step in run.steps]) == (TRACE, ["user", "tool", "message"])
    assert "shipped" not in run.step(2).call.result


@pytest.mark.parametrize(
    "label", ["password: hunter2xyz", "sk-" + "Ab3dE6gH9jK2mN5pQ8sT", 'a\npassword\t= "hunter2xyz"', "a\0", "\ud800"]
)
def test_the_short_way_through_a_clean_pack_misses_no_name_id_or_error(label):
    (call,) = calls(label, {})
    spans = [
        span(2, {}, status={"code": 2, "message": label}),
        span(2, tool(label, {}, "done")),
        span(2, llm(ASKED, ANSWER, **{"llm.model_name": label})),
        span(2, llm(ASKED, [call])),
        span(2, llm(system(label) + ASKED[1:], ANSWER)),
    ]
    # Twice, since what was clean is remembered.
    for raw in spans * 2:
        (pack,) = decode_request(json.dumps(export(raw)).encode(), is_json=True).packs
        assert redact_pack(pack)[0] == redact(pack) != pack


def test_the_more_redacted_copy_of_a_text_wins():
    (plain,) = packs_of(*order_spans())
    cleaned = apply_policy(plain, Policy(patterns=["shipped"]))
    assert assemble([plain, cleaned]) == assemble([cleaned, plain]) == assemble([cleaned])


SPANS = [
    *order_spans(),
    span(5, llm(ASKED, LOOKED[:1]), parent=2, at=20, name="inner"),
    span(6, tool("get_order", {"id": 8}, "lost"), at=30),
    span(7, llm(ASKED[1:], ANSWER), parent=6, at=30),
    # The same span again, with other content.
    span(6, tool("get_order", {"id": 8}, "gone"), at=30),
    span(8, {"http.method": "GET", "firstfault.version": "2"}, at=20),
]


@given(st.lists(st.lists(st.sampled_from(range(len(SPANS))), min_size=1, max_size=6), min_size=1, max_size=6))
def test_order_batching_and_repetition_change_nothing(batches):
    sent = sorted({index for batch in batches for index in batch})
    packs = [stored(pack) for batch in batches for pack in packs_of(*(SPANS[index] for index in batch))]
    before = copy.deepcopy(packs)
    assert assemble(packs) == assemble(packs_of(*(SPANS[index] for index in sent)))
    assert packs == before


@pytest.mark.parametrize("is_json", [False, True])
def test_a_bad_id_costs_only_its_span(is_json):
    bare = {"traceId": TRACE, "spanId": "00000000000000aa", "parentSpanId": ""}
    spans = [*order_spans(), bare, bare | {"traceId": "0" * 32}, bare | {"spanId": ""}]
    batch = decode_request(json.dumps(export(*spans)).encode() if is_json else protobuf(*spans), is_json)
    assert (batch.spans, batch.rejected) == (7, {"the trace id is all zeros": 1, "the span id is missing": 1})
    assert outline(assemble(batch.packs)) == EXPECTED


@pytest.mark.parametrize(
    ("body", "is_json"),
    [(b"\xff\xff", False), (b"{", True), (b"[]", True), (b'{"a": 1}', True), (b'{"resourceSpans": 1}', True)],
)
def test_an_unreadable_body_is_refused(body, is_json):
    with pytest.raises(BadRecordError):
        decode_request(body, is_json)


def test_an_empty_export_is_valid():
    assert decode_request(b"", is_json=False).spans == decode_request(b"{}", is_json=True).spans == 0


def mutated(value, data):
    """The value with one member replaced, inside JSON strings too."""
    if isinstance(value, str) and value.startswith(("{", "[")) and value.endswith(("}", "]")):
        return json.dumps(mutated(json.loads(value), data))
    if isinstance(value, dict | list) and value and data.draw(st.integers(0, 9)):
        key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        value = copy.copy(value)
        value[key] = mutated(value[key], data)
        return value
    return data.draw(JUNK)


@given(st.data())
def test_a_mutated_span_is_rejected_or_gives_a_valid_run(data):
    spans = [*order_spans(), *(span(n, fields) for n, fields in enumerate(genai() + adk() + vercel(), start=5))]
    spans = [raw | {"attributes": mutated(raw["attributes"], data)} for raw in spans] + [mutated(spans[0], data)]
    batch = decode_request(json.dumps(export(*spans)).encode(), is_json=True)
    assert sum(len(pack.spans) for pack in batch.packs) + batch.rejected.total() == len(spans)
    for pack in batch.packs:
        run = redact(assemble([stored(pack)]))
        assert msgspec.msgpack.decode(msgspec.msgpack.encode(run), type=Run) == run
