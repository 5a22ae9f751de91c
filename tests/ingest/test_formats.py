"""What must hold for every format, on clean records and on damaged ones."""

import copy
import csv
import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.formats import native
from ingest.items import Rejected
from ingest.trajectory import Run
from tests.ingest.format_samples import ANSWER, COMMAND, GOAL, OUTPUT, REPLY, SAMPLES, items_of, sample_run
from tests.support import PUBLIC_DATA, json_lines, needs_public_data, read_bytes, read_path

PROMPTLESS = ("codex exec", "vercel chunks")
PUBLIC_FOLDERS = (
    "anthropic-messages", "atif", "claude-code", "codex-rollout", "inspect", "mini-swe-agent", "openai-chat",
    "openai-responses", "openhands", "swe-agent", "tau-bench", "vercel-ui",
)  # fmt: skip
OTHER_RECORDS = {
    "signal": [{"run_id": "r1", "kind": "verifier", "outcome": "failed", "step": 2, "at": "2026-03-01", "text": "no"}],
    "event log": [{"event": "agent.problem", "taskId": "r1", "kind": "unknown-tool", "step": 1, "timestamp": 1.8e9}],
    "summary": [
        {
            "runId": "r1",
            "modelSpans": [{"model": "m1", "inputTokens": 3}],
            "toolSpans": [{"toolName": "bash", "resultState": "partial", "missingFields": ["a"]}],
            "handoff": {"triggered": True},
            "timeline": [{"stage": "delivery", "status": "ok", "revision": "2"}],
        }
    ],
    "native": [native.dump(sample_run("request log"))],
}
ALL_RECORDS = {name: records for name, (_, records) in SAMPLES.items()} | OTHER_RECORDS
ODD_VALUES = st.sampled_from(
    [None, True, 0, -1, 2**70, 10**400, 1.5, 1e308, float("nan"), "", "x", "²", "\x00\ud800", "[1]", "{}", [],
     [None], [[]], ["x"], [{}], {}, {"type": []}, {"role": "tool"}, [{"type": "text", "text": 1}]]
)  # fmt: skip


def assert_storable(item):
    assert msgspec.json.decode(msgspec.json.encode(item), type=type(item)) == item
    if isinstance(item, Run):
        # The native reader checks the indexes.
        assert list(native.read(native.dump(item))) == [item]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_tells_the_same_story(name):
    run = sample_run(name)
    ((_, call),) = run.calls()
    assert run.format == SAMPLES[name][0]
    assert run.goal == ("" if name in PROMPTLESS else GOAL)
    assert call.arguments == COMMAND
    assert OUTPUT in call.result
    assert (run.steps[-1].kind, run.steps[-1].text) == ("message", REPLY)
    assert sum(step.kind == "user" for step in run.steps) == (name not in PROMPTLESS)
    assert ANSWER.encode() not in msgspec.json.encode(run)
    assert_storable(run)


@pytest.mark.parametrize("name", SAMPLES)
def test_an_indented_array_reads_like_json_lines(name):
    (located,) = read_bytes(json.dumps(SAMPLES[name][1], indent=2, ensure_ascii=False).encode())
    assert located.item == sample_run(name)


@pytest.mark.parametrize(
    "name", ["request log", "anthropic", "claude code", "codex", "atif", "mini-swe-agent 1", "openhands v0", "inspect"]
)
def test_cached_tokens_are_part_of_the_input_and_a_call_counts_once(name):
    first, _ = sample_run(name).turns
    assert (first.input_tokens, first.cached_tokens, first.output_tokens) == (100, 90, 7)


@pytest.mark.parametrize(
    "name", ["chat", "request log", "anthropic", "atif", "openhands v0", "openhands v1", "inspect"]
)
def test_the_tools_offered_are_kept(name):
    run = sample_run(name)
    ((number, _),) = run.calls()
    assert [tool.name for tool in run.tools_offered(run.step(number))] == ["bash"]


@pytest.mark.parametrize("name", ["bare messages", "claude code", "codex", "nemo gym", "vercel ui"])
def test_an_unrecorded_tool_list_is_unknown(name):
    assert {turn.toolset for turn in sample_run(name).turns} == {None}


@pytest.mark.parametrize("name", ["nemo gym", "openhands evaluation", "inspect", "tau-bench", "tau2"])
def test_a_benchmarks_verdict_is_the_outcome(name):
    assert sample_run(name).outcome == "failed"


def test_logs_of_different_agents_can_share_a_stream():
    names = ["codex", "claude code", "atif", "chat", "openhands v1"]
    runs = items_of(*(record for name in names for record in SAMPLES[name][1]))
    assert sorted(map(msgspec.json.encode, runs)) == sorted(msgspec.json.encode(sample_run(name)) for name in names)


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("name", ALL_RECORDS)
@settings(max_examples=40)
@given(data=st.data())
def test_damaged_records_give_storable_items_or_a_cause(name, data):
    records = json.loads(json.dumps(ALL_RECORDS[name]))
    for _ in range(data.draw(st.integers(1, 3))):
        if found := list(places(records)):
            holder, key = found[data.draw(st.integers(0, len(found) - 1))]
            if data.draw(st.booleans()):
                holder[key] = copy.deepcopy(data.draw(ODD_VALUES))
            else:
                del holder[key]
    *items, neighbour = (located.item for located in read_bytes(json_lines([*records], *SAMPLES["chat"][1])))
    assert neighbour == sample_run("chat")
    for item in items:
        assert_storable(item)
        assert not (isinstance(item, Rejected) and "unexpected type" in item.cause)


@needs_public_data
@pytest.mark.parametrize("folder", PUBLIC_FOLDERS)
def test_public_files_give_their_counted_runs_and_calls(folder):
    with (PUBLIC_DATA / "formats/MANIFEST.tsv").open(encoding="utf-8") as manifest:
        rows = [row for row in csv.DictReader(manifest, delimiter="\t") if row["file"].startswith(f"{folder}/")]
    assert rows
    for row in rows:
        runs = read_path(PUBLIC_DATA / "formats" / row["file"])
        calls = sum(len(list(run.calls())) for run in runs)
        assert (len({run.id for run in runs}), calls) == (int(row["runs"]), int(row["tool_calls"])), row["file"]
        for run in runs:
            assert_storable(run)


@needs_public_data
def test_the_airline_runs():
    runs = read_path(PUBLIC_DATA / "formats/tau-bench/gpt-4o-airline.json")
    calls = [call for run in runs for _, call in run.calls()]
    assert (len(runs), sum(run.outcome == "failed" for run in runs), len(calls)) == (88, 51, 527)
    assert all(call.result is not None for call in calls)


@needs_public_data
@pytest.mark.parametrize("folder", ["atif", "claude-code", "codex-rollout"])
def test_subagent_files_do_not_collide_with_their_parents(folder):
    ids = [run.id for run in read_path(PUBLIC_DATA / "formats" / folder)]
    assert len(set(ids)) == len(ids) > 1
