from datetime import UTC, datetime

import pytest

from ingest.items import Signal, Skipped
from tests.ingest.format_samples import items_of
from tests.support import read_bytes

AT = datetime(2026, 3, 14, 9, 30, tzinfo=UTC)
CORRECTION = Signal(run_id="007", kind="correction", text="不对, 是\n周五", step=3, at=AT)
ROW = ["007", "correction", '"不对, 是\n周五"', "3", "2026-03-14 09:30"]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"run_id": "r", "kind": "complaint", "text": "Rude."}, Signal(run_id="r", kind="complaint", text="Rude.")),
        ({"runId": 7, "type": "Thumbs_Down"}, Signal(run_id="7", kind="thumbs-down")),
        ({"traceId": "r", "feedback": "👎"}, Signal(run_id="r", kind="thumbs-down")),
        ({"run_id": "r", "resolved": False}, Signal(run_id="r", kind="verifier", outcome="failed")),
        ({"run_id": "r", "kind": "verifier", "reward": 1}, Signal(run_id="r", kind="verifier", outcome="succeeded")),
        ({"轨迹标识": "r", "类型": "投诉"}, Signal(run_id="r", kind="complaint")),
        (
            {"run_id": "r", "verdict": "Ｆａｉｌｅｄ.", "step": "n/a"},
            Signal(run_id="r", kind="verifier", outcome="failed"),
        ),
        ({"run_id": "r", "rating": "up"}, Skipped(cause="a thumbs-up")),
    ],
)
def test_signals_as_json(record, expected):
    assert items_of(record) == [expected]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("title", [[], ["sep=,", "March feedback", ""]])
def test_a_table_as_spreadsheets_save_it(separator, line_end, title):
    rows = [["Run ID", " Kind", "Comment", "Step", "Time"], [""] * 5, ROW]
    text = "\ufeff" + line_end.join([*title, *map(separator.join, rows), ""])
    (located,) = read_bytes(text.encode(), "feedback.txt")
    assert (located.line, located.item) == (len(title) + 3, CORRECTION)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"r1,praise,,", "'praise'"),
        (b",complaint,,", "needs a `run_id`"),
        (b"r1,verifier,,", "needs an `outcome`"),
        (b"r1,complaint,2.5,", "whole number"),
        (b"r1,complaint,,03/04/2026", "day-first or month-first"),
        (b"r1,complaint,,2026-03-04 10:00 CST", "is not a time"),
        (b"1.23E+17,complaint,,", "format that column as text"),
        (b"r1,complaint,,,extra", "more cells than the header"),
        (b'r1,"complaint"x,,', "invalid CSV"),
        ("r1,投诉,,".encode("gbk"), "save it as UTF-8"),
    ],
)
def test_a_bad_row_is_named_and_its_neighbours_are_kept(row, cause):
    before, bad, after = read_bytes(b"run_id,kind,step,at\nr0,complaint\n" + row + b"\nr2,complaint,,\n")
    assert (before.item.run_id, bad.line, after.item.run_id) == ("r0", 3, "r2")
    assert cause in bad.item.cause


def test_a_table_without_a_run_column_is_refused_once():
    (located,) = read_bytes(b"name,kind\na,complaint\nb,complaint\n")
    assert "`run_id` column" in located.item.cause


@pytest.mark.parametrize(("written", "is_so"), [(True, True), ("True", True), (1, True), ("false", False), (0, False)])
def test_a_summarys_flags_however_they_are_written(written, is_so):
    spans = {"modelSpans": [{"fallbackUsed": written}], "toolSpans": [{"toolName": "pay", "policyGateHit": written}]}
    (run,) = items_of({"runId": "r1", "handoff": {"triggered": written}, "writeGateHit": written, **spans})
    assert (run.handoff.triggered, run.turns[0].fallback_used) == (is_so, is_so)
    assert (bool(run.write_gate), bool(run.step(2).call.policy_gate)) == (is_so, is_so)
