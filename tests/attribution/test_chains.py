from typing import get_args

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from attribution.chains import diagnose, gaps, stages
from ingest.trajectory import Run, Stage, StageEntry, StageStatus, Step, Turn
from tests.support import calls, make_run, read_runs, says, system, user

VALIDATE, COMMIT = "publication_validation", "publication_commit"


def at(stage, status="ok", thing=None, revision=None, **fields):
    return {"stage": stage, "status": status, "objectId": thing, "revision": revision, **fields}


def commit(thing="A", revision=1):
    return at(COMMIT, "ok", thing, revision)


def receipt(thing="A", revision=1, level="received", status="ok"):
    return at("delivery", status, thing, revision, level=level)


def rejected(thing="A", revision=1, seen_by="t2", **fields):
    return at(VALIDATE, "rejected", thing, revision, consumedByModelTurnId=seen_by, **fields)


def revised(thing="A", revision=2, by="t2"):
    return [at(VALIDATE, "ok", thing, revision, proposedByModelTurnId=by), commit(thing, revision)]


def run_of(timeline=(), **fields):
    (run,) = read_runs({"runId": "r", "timeline": list(timeline), **fields})
    return run


@pytest.mark.parametrize(
    ("timeline", "expected"),
    [
        ([], None),
        ([at("provider_dispatch")], "unknown"),
        ([at("provider_response", "unknown")], "unknown"),
        ([at("stream_assemble", "failed"), at("stream_assemble")], "unknown"),
        ([at("response_parse", "failed"), at("response_parse"), commit()], None),
        ([at("response_parse"), at("response_parse", "failed")], "response_parse"),
        ([at("response_parse", "failed"), at("response_parse", "unknown")], "response_parse"),
        ([at("schema_validation", "failed"), at("schema_validation"), commit()], "schema_validation"),
        ([at("tool_execution", "failed", "x"), at("tool_execution", "ok", "x"), commit()], None),
        ([at("tool_execution", "failed", "x"), at("tool_execution", "ok", "y"), commit()], "tool_execution"),
        ([rejected(), commit("A", 2)], VALIDATE),
        ([rejected(), at("provider_dispatch", "failed"), at("provider_dispatch")], VALIDATE),
        ([rejected(), at("runtime_orchestration", "cancelled")], "runtime_orchestration"),
        ([commit(), receipt(status="failed")], "delivery"),
    ],
)
def test_the_blocker_is_the_last_failure_not_overcome(timeline, expected):
    assert diagnose(run_of(timeline, errorCode="PROVIDER_UNAVAILABLE")).terminal_blocker == expected


@pytest.mark.parametrize(
    ("timeline", "expected"),
    [
        ([at("provider_response", "failed")], None),
        ([at("provider_response", "timeout", reasonCodes=["provider_timeout"])], "unknown"),
        ([at("provider_response", "timeout", timeoutOwner="gateway")], "unknown"),
        ([at("stream_assemble", "cancelled", timeoutOwner="user")], "user"),
        ([at("provider_response", "timeout", timeoutOwner="business"), at("delivery", "cancelled")], "business"),
        ([at("provider_response", "timeout", timeoutOwner="provider"), at("tool_execution", "timeout")], "unknown"),
        (
            [
                at("tool_execution", "timeout", timeoutOwner="business"),
                at("provider_response", "timeout", timeoutOwner="provider"),
                at("provider_response"),
            ],
            "business",
        ),
    ],
)
def test_the_timeout_owner_is_only_what_was_recorded(timeline, expected):
    assert diagnose(run_of(timeline)).timeout_owner == expected


def test_the_other_failures_contribute_in_order():
    timeline = [at("provider_dispatch", "failed", reasonCodes=["a", "b"]), at("tool_execution", "timeout"), rejected()]
    assert diagnose(run_of(timeline)).contributing_failures == [
        "provider_dispatch:a",
        "provider_dispatch:b",
        "tool_execution:timeout",
    ]


@pytest.mark.parametrize(
    ("timeline", "delivery", "confidence"),
    [
        ([commit()], "committed", "partial"),
        ([commit(), receipt(level="rendered"), receipt(level="emitted")], "rendered", "confirmed"),
        ([commit(), commit("B"), receipt(level="rendered"), receipt("B", level="emitted")], "emitted", "confirmed"),
        ([commit(), commit("B"), receipt(), receipt()], "committed", "partial"),
        ([commit(), receipt(), commit("A", 2)], "committed", "partial"),
        ([commit("A", 10), commit("A", 9), receipt("A", 9)], "committed", "partial"),
        ([commit("A", "f3"), commit("A", "a1"), receipt("A", "a1")], "received", "confirmed"),
        ([commit("A", "1"), receipt("A", 1)], "received", "confirmed"),
        ([commit(), receipt("A", None)], "committed", "partial"),
        ([commit("A", None), receipt("A", None)], "received", "confirmed"),
        ([commit("A", None), receipt("A", None), commit("A", None)], "committed", "partial"),
        ([commit(None), receipt(None)], "committed", "partial"),
        ([commit(), receipt(status="failed")], "committed", "confirmed"),
        ([commit(), receipt(status="unknown")], "committed", "partial"),
        ([at(COMMIT, "failed", "A", 1)], "none", "confirmed"),
        ([at("provider_response", "timeout")], "none", "partial"),
        ([rejected()], "none", "partial"),
        ([at(COMMIT, "unknown", "A", 1), at("runtime_orchestration", "failed")], "unknown", "partial"),
        ([receipt(status="failed")], "unknown", "partial"),
        ([receipt()], "unknown", "partial"),
    ],
)
def test_delivery_is_matched_by_identity(timeline, delivery, confidence):
    found = diagnose(run_of(timeline))
    assert (found.delivery, found.confidence) == (delivery, confidence)


@pytest.mark.parametrize(
    ("timeline", "expected"),
    [
        ([at(COMMIT, "failed", "A", 1), commit()], None),
        ([rejected(), *revised()], "proven"),
        ([rejected("A", "f3"), *revised("A", "a1")], "proven"),
        ([rejected(), rejected("A", 2, "t3", proposedByModelTurnId="t2"), *revised("A", 3, "t3")], "proven"),
        ([rejected(seen_by=None), *revised(by=None)], "unknown"),
        ([rejected(), *revised(by="t3")], "unknown"),
        ([rejected(), *revised("B")], "unknown"),
        ([rejected(), *revised("A", 1)], "unknown"),
        ([rejected("A", 3), *revised("A", 2)], "unknown"),
        ([rejected(None), *revised(None)], "unknown"),
        ([rejected(), revised()[0]], "unknown"),
        ([rejected(), revised()[0], commit("A", 3)], "unknown"),
        ([rejected(), at(COMMIT, "ok", "A", 2, proposedByModelTurnId="t2")], "unknown"),
        ([rejected(), rejected("B"), *revised()], "unknown"),
        ([rejected(), *revised(), rejected("A", 3)], "unknown"),
    ],
)
def test_a_repair_needs_every_link(timeline, expected):
    assert diagnose(run_of(timeline)).repair == expected


def test_a_summary_proves_its_blocked_call_and_nothing_about_delivery():
    spans = [
        {"toolName": "look_up", "resultState": "failed", "errorCode": "BUSY"},
        {"toolName": "look_up", "resultState": "success"},
        {"toolName": "refund", "resultState": "blocked", "errorCode": "APPROVAL"},
        {"toolName": "refund", "resultState": "partial"},
    ]
    found = diagnose(run_of(finalStatus="success", toolSpans=spans))
    assert (found.terminal_blocker, found.contributing_failures) == ("tool_execution", ["tool_execution:BUSY"])
    assert (found.delivery, found.repair, found.confidence) == ("unknown", None, "partial")


def test_a_model_error_stands_until_a_later_call_answers():
    turns = [Turn(error="Request timed out\nTraceback"), Turn()]
    stopped = diagnose(Run(turns=turns[:1]))
    assert (stopped.terminal_blocker, stopped.timeout_owner) == ("provider_response", "unknown")
    retried = diagnose(Run(turns=turns, steps=[Step(kind="message", turn=1)]))
    assert (retried.terminal_blocker, retried.contributing_failures) == (None, ["provider_response:Request timed out"])


def test_a_timeline_outranks_the_spans_beside_it():
    spans = [{"toolName": "refund", "resultState": "failed"}]
    assert diagnose(run_of([at("tool_execution", "ok", "c1"), commit()], toolSpans=spans)).terminal_blocker is None
    assert diagnose(run_of([rejected()], toolSpans=spans)).terminal_blocker == VALIDATE


def test_stages_show_what_is_known_inferred_and_missing():
    timeline = [
        at("provider_dispatch", "failed", reasonCodes=["503"]),
        at("provider_dispatch"),
        at("stream_assemble", "unknown"),
        rejected(reasonCodes=["NO_SOURCE"]),
    ]
    views = stages(run_of(timeline, modelSpans=[{"model": "m"}]))
    assert [view.stage for view in views] == list(get_args(Stage))
    assert [
        (view.stage, view.state, view.codes, view.is_blocker, view.is_inferred)
        for view in views
        if view.state != "not-recorded"
    ] == [
        ("provider_dispatch", "overcome", ["503"], False, False),
        ("provider_response", "ok", [], False, True),
        ("stream_assemble", "unknown", [], False, False),
        (VALIDATE, "failed", ["NO_SOURCE"], True, False),
    ]


def test_gaps_name_what_a_run_lacks():
    parts = system("Be kind."), user("Hi"), calls("a", {}, "ok"), calls("b", {}), says("Done")
    known = {"outcome": "failed", "version": "1", "task_id": "t", "family": "f", "model": "m", "stop_reason": "stop"}
    found = gaps(make_run(*parts, **known, started_at="2027-01-01"))
    assert [(gap.field, gap.missing, gap.of) for gap in found] == [
        ("tools offered", 3, 3),
        ("tool results", 1, 2),
        ("tool result state", 1, 1),
        ("stage timeline", 1, 1),
    ]


def test_gaps_name_what_a_timeline_lacks():
    found = {gap.field for gap in gaps(run_of([at("tool_execution", "timeout"), rejected(seen_by=None), commit()]))}
    assert found >= {"messages", "reason codes", "timeout owner", "object id", "feedback consumer", "delivery receipt"}


ENTRIES = st.builds(
    StageEntry,
    stage=st.sampled_from(get_args(Stage)),
    status=st.sampled_from(get_args(StageStatus)) | st.just("ok"),
    object_id=st.sampled_from([None, "A", "B"]),
    revision=st.sampled_from([None, 1, 2, "x"]),
    level=st.sampled_from([None, "emitted", "rendered"]),
)


@given(st.lists(ENTRIES, max_size=12))
def test_the_drawing_and_the_diagnosis_agree(timeline):
    run = Run(timeline=timeline)
    found = diagnose(run)
    drawn = [view.stage for view in stages(run) if view.is_blocker and view.state == "failed"]
    assert drawn == ([] if found.terminal_blocker in (None, "unknown") else [found.terminal_blocker])
    assert found.confidence == "partial" or "unknown" not in msgspec.structs.astuple(found)
