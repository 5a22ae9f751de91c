"""Splitting a file into records, and what happens to the bad ones."""

import io
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest import documents, reading
from ingest.items import ProblemEvent, Rejected, Signal, Skipped
from ingest.sources import from_stream
from ingest.trajectory import Run
from tests.ingest.format_samples import ITEMS, SAMPLES, claude_line, codex_line, one_run
from tests.support import calls, chat, json_lines, read_bytes, says, user

A, B = (json.dumps(chat(user("你好"), id=name), ensure_ascii=False) for name in "ab")
PROBLEM = json.dumps({"event": "agent.problem", "taskId": "t1", "kind": "unknown-tool"})


def summary(data):
    data = data.encode() if isinstance(data, str) else data
    return [(at.line, at.item.id if isinstance(at.item, Run) else type(at.item)) for at in read_bytes(data)]


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"\ufeff\r\n{A}\r\n\r\n{B}\r\n",
        f"{A}\r{B}\r",
        f"{A}{B}",
        f"{A},\n{B},\n",
        f"[{A},{B}]",
        f"[\n{A},\n{B}\n]",
        f"[{A}\n,{B}\n]",
        f"[{A},\n{B}]",
        f'{{"runs": [\n{A},\n{B}\n]}}',
        "\n".join(json.dumps(json.loads(record), indent=2) for record in (A, B)),
    ],
)
def test_records_however_they_are_laid_out(text):
    assert [name for _, name in summary(text)] == ["a", "b"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"messages": [', "cut off"),
        (b'{"messages" []}', "at column 13"),
        (b'{"colour": 1}', "its keys: colour"),
        (b'{"messages": []}', "at least one message"),
        (b'{"messages": [{"role": "user"}], "timestamp": "soon"}', "is not a time"),
        (b'{"messages": [{"role": "user", "content": "\xe9!"}]}', "not UTF-8"),
        (b"oops", "not JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[" * 30 + b"]" * 30, "nested too deeply"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_a_bad_line_is_named_and_its_neighbours_are_kept(line, cause):
    data = b"\n".join([A.encode(), line, B.encode()])
    assert summary(data) == [(1, "a"), (2, Rejected), (3, "b")]
    assert cause in read_bytes(data)[1].item.cause
    assert summary(b"\n".join([line, A.encode(), B.encode()])) == [(1, Rejected), (2, "a"), (3, "b")]


def test_an_array_cut_inside_a_character_keeps_its_complete_records():
    data = f"[\n{A},\n{B}\n]".encode()
    assert summary(data[: data.rindex("好".encode()) + 1]) == [(2, "a"), (3, Rejected)]


def test_lines_are_counted_across_long_blank_stretches():
    assert summary(A + "\n" * 200_000 + B) == [(1, "a"), (200_001, "b")]


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "no records"), (b"[]", "no records"), (A.encode("utf-16"), "save it as UTF-8")]
)
def test_a_file_with_nothing_to_read_says_why(data, cause):
    (located,) = read_bytes(data)
    assert cause in located.item.cause


def test_nan_nul_and_lone_surrogates_are_cleaned():
    run = one_run(chat(user("a\x00b\ud800"), calls("f", {"x": float("nan")}), cost=float("inf")))
    assert (run.goal, run.step(2).call.arguments, run.cost_usd) == ("a\ufffdb\ufffd", {"x": None}, None)


@pytest.mark.parametrize(("depth", "expected"), [(100, "r"), (101, Rejected)])
def test_the_limit_on_nested_arguments(depth, expected):
    arguments = json.loads('{"a":' * depth + "1" + "}" * depth)
    assert summary(json_lines(chat(calls("f", arguments), id="r"))) == [(1, expected)]


def test_an_oversized_line_costs_only_itself(monkeypatch):
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 200)
    text = f"{A}\n{json.dumps(chat(user('x' * 900)))}\n{B}"
    assert summary(text) == [(1, "a"), (2, Rejected), (3, "b")]
    assert "one JSON document is over" in read_bytes(text.encode())[1].item.cause


def test_a_file_of_nothing_but_bad_records_is_given_up(monkeypatch):
    monkeypatch.setattr(reading, "MAX_REJECTIONS_IN_A_ROW", 5)
    located = read_bytes(b"{}\n" * 1000)
    assert (len(located), "the rest of the file was not read" in located[-1].item.cause) == (6, True)


def test_a_service_log_may_hold_prefixes_words_and_other_lines():
    log = f'starting up\n[2026-03-01 10:00:00] INFO {PROBLEM}\n  at main.js:1\n{{"level": "info"}}\n{{"port": 80}}\n'
    assert summary(log) == [(1, Skipped), (2, ProblemEvent), (3, Skipped), (4, Skipped), (5, Skipped)]


@given(st.binary(max_size=60) | st.text('[]{}",:\n 1a', max_size=30).map(str.encode))
def test_any_bytes_give_an_answer(data):
    assert read_bytes(data)


@pytest.mark.parametrize(
    ("opening", "repeated"),
    [
        ([], chat(user("word " * 20_000))),
        (SAMPLES["codex"][1], codex_line("compacted", replacement_history=ITEMS * 300)),
        (SAMPLES["claude code"][1], claude_line("u9", "a3", "user", "word " * 20_000)),
    ],
    ids=["runs", "codex", "claude code"],
)
def test_memory_does_not_grow_with_the_file(opening, repeated):
    data = json_lines(*opening) + json_lines(repeated) * 200
    # Once before measuring, for whatever is imported or compiled on first use.
    read_bytes(json_lines(*opening, repeated))
    tracemalloc.start()
    try:
        assert all(isinstance(located.item, Run) for located in reading.read(from_stream("big", io.BytesIO(data))))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < len(data) / 3


def test_a_long_first_line_that_is_cut_off_costs_only_itself():
    long = json.dumps(chat(user("x" * 2**21)))
    assert summary(f"{long[:-9]}\n{A}\noops\n{B}") == [(1, Rejected), (2, "a"), (3, Rejected), (4, "b")]


LAYOUTS = {
    "indented array": lambda records: json.dumps(records, indent=2),
    "indented with tabs and CRLF": lambda records: json.dumps(records, indent="\t").replace("\n", "\r\n"),
    "array of lines": lambda records: "[\n" + ",\n".join(map(json.dumps, records)) + "\n]",
    "indented records": lambda records: "\n".join(json.dumps(record, indent=2) for record in records),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("damage", ['"say "hi""', '"open', "[[", "9" * 5000, "[" * 100_000], ids=lambda text: text[:9])
@pytest.mark.parametrize("place", range(3))
def test_a_broken_record_of_a_document_costs_only_itself(layout, damage, place):
    records, expected = [json.loads(A), json.loads(B)], ["a", "b"]
    records.insert(place, chat(user("DAMAGE"), says("Hello.")))
    expected.insert(place, Rejected)
    assert [name for _, name in summary(LAYOUTS[layout](records).replace('"DAMAGE"', damage))] == expected


def test_lines_are_counted_past_a_broken_record():
    assert summary(f'[\n{A},\n{{"messages": [\n{B}\n]') == [(2, "a"), (3, Rejected), (4, "b")]


def test_the_inside_of_a_broken_record_is_never_taken_for_records():
    text = json.dumps([chat(user("DAMAGE"), says("Hello.")), json.loads(A)], indent=0).replace('"DAMAGE"', "oops")
    (located,) = read_bytes(text.encode())
    assert "nothing after it could be read" in located.item.cause


def test_a_derived_id_ignores_the_order_of_keys():
    def run_with(arguments):
        call = {"type": "tool_use", "id": "c1", "name": "f", "input": arguments}
        return one_run({"messages": [{"role": "assistant", "content": [call]}]})

    assert run_with({"a": 1, "b": 2}).id == run_with({"b": 2, "a": 1}).id != run_with({"a": 2, "b": 1}).id


@pytest.mark.parametrize("number", [-1, 1e308, 2**53 - 1])
def test_an_impossible_measure_is_unknown(number):
    reply = {"role": "assistant", "content": "Hello.", "usage": {"prompt_tokens": number, "completion_tokens": 0}}
    run = one_run(chat(user("Hello"), [reply], cost_usd=number, latency_ms=number, first_token_ms=0))
    assert (run.cost_usd, run.latency_ms, run.turns[0].input_tokens) == (None, None, None)
    assert (run.first_token_ms, run.turns[0].output_tokens) == (0, 0)


@pytest.mark.parametrize("unset", ["0001-01-01T00:00:00Z", "1970-01-01T00:00:00Z", "9999-12-31T23:59:59Z", -1, 46418])
def test_a_time_that_stands_for_unset_is_unknown(unset):
    run, event = read_bytes(json_lines(chat(user("Hello"), started_at=unset), json.loads(PROBLEM) | {"time": unset}))
    assert (run.item.started_at, event.item.at) == (None, None)


def test_an_end_before_the_start_is_unknown():
    run = one_run(chat(user("Hello"), started_at="2026-03-02", ended_at="2026-03-01"))
    assert (run.started_at.day, run.ended_at) == (2, None)


@pytest.mark.parametrize("record", [{"simulations": {"id": 1}}, {"eval": {"task": "t"}, "samples": "none"}])
def test_runs_that_are_not_in_a_list_do_not_vanish(record):
    assert summary(f"{A}\n{json.dumps(record)}") == [(1, "a"), (2, Rejected)]


def test_a_date_written_as_a_number_is_that_date():
    assert str(one_run(chat(user("Hello"), timestamp=20270131)).started_at.date()) == "2027-01-31"


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [({"success": 1}, "succeeded"), ({"resolved": "0"}, "failed"), ({"final_status": 0}, "unknown")],
)
def test_a_verdict_written_as_a_number(fields, outcome):
    assert one_run(chat(user("Hello"), **fields)).outcome == outcome


def test_a_bad_first_entry_does_not_hide_a_list_of_records():
    assert summary(f'{{"runs": [null, {A}]}}') == [(1, Rejected), (1, "a")]


def test_a_logged_event_that_is_cut_off_or_followed_by_words_is_not_skipped():
    log = f'INFO {PROBLEM} [] took 3ms\nINFO {PROBLEM[:-9]}\nDEBUG body {{"a": "shorte...\n'
    assert summary(log) == [(1, ProblemEvent), (2, Rejected), (3, Skipped)]


@pytest.mark.parametrize("last", ["plain", '"quoted"'])
def test_a_quote_that_is_never_closed_costs_only_its_row(last):
    table = f'run_id,kind,text\na,complaint,"two\nlines"\nb,complaint,"open\nc,complaint,x\n\nd,complaint,{last}\n'
    assert summary(table) == [(2, Signal), (4, Rejected), (5, Signal), (7, Signal)]
