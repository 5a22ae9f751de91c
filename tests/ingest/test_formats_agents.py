"""The traps of the logs that coding agents and evaluation harnesses write."""

import json

import pytest

from tests.ingest.format_samples import (
    ATIF,
    CALL,
    CALLING,
    CLOSING,
    GOAL,
    INSPECT_CALLING,
    INSPECT_HEADER,
    INSPECT_SAMPLE,
    ITEMS,
    REPLY,
    SAMPLES,
    T0,
    THOUGHT,
    TOOL_RESULT,
    TOOL_USE,
    USER,
    V0_EVENTS,
    V1_EVENTS,
    claude_line,
    codex_line,
    codex_prompt,
    completion,
    items_of,
    model_event,
    one_run,
    outline,
    sample_run,
    v1_event,
)

CLAUDE, CODEX = SAMPLES["claude code"][1], SAMPLES["codex"][1]


def main_thread(run):
    return [step.text for step in run.steps if not step.thread and step.kind == "user"]


def test_claude_code_counts_repeated_lines_once_and_times_calls():
    run = one_run(*CLAUDE, *CLAUDE)
    assert run == sample_run("claude code")
    assert (run.id, run.version, run.step(3).duration_ms) == ("s1", "2.1.0", 2000)


def test_claude_code_wrappers_are_not_the_goal():
    meta = claude_line("m1", None, "user", "Read this first.", isMeta=True)
    command = claude_line("m2", "m1", "user", "<command-name>/clear</command-name>")
    assert one_run(meta, command, claude_line("u1", "m2", "user", GOAL)).goal == GOAL
    assert one_run(command, meta).goal == "Read this first."


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Exit code 2\nno such file", ("failed", 2)), ("The user doesn't want to proceed with this.", ("blocked", None))],
)
def test_claude_code_tells_a_refusal_from_a_failure(text, expected):
    result = claude_line("u2", "a2", "user", [TOOL_RESULT | {"is_error": True, "content": text}])
    call = one_run(*CLAUDE[:4], result).step(3).call
    assert (call.state, call.exit_code) == expected


def test_a_claude_code_subagent_file_is_a_run_linked_to_its_parent():
    child = one_run(*(line | {"isSidechain": True, "agentId": "a7"} for line in CLAUDE[1:]))
    parent = one_run(*CLAUDE[:4], CLAUDE[5] | {"toolUseResult": {"agentId": "a7"}})
    assert (child.goal, child.labels["parent_run"]) == (GOAL, parent.id)
    assert parent.labels["subagent:a7"] == child.id != parent.id


def test_an_inline_claude_code_subagent_has_its_own_thread():
    task = claude_line("x1", None, "user", "Look around.", isSidechain=True)
    reply = claude_line("x2", "x1", "assistant", "Nothing.", isSidechain=True)
    run = one_run(*CLAUDE[:4], task, reply, *CLAUDE[4:])
    side = [(step.actor, step.text) for step in run.steps if step.thread == "subagent-4"]
    assert (run.id, side) == ("s1", [("environment", "Look around."), ("subagent", "Nothing.")])


def test_a_rewound_claude_code_branch_leaves_the_main_thread():
    dead = [claude_line("u3", "a3", "user", "Delete it."), claude_line("a4", "u3", "assistant", "Deleted.")]
    run = one_run(*CLAUDE, *dead, claude_line("u4", "a3", "user", "Fix it."))
    assert main_thread(run) == [GOAL, "Fix it."]
    assert [step.text for step in run.steps if step.thread] == ["Delete it.", "Deleted."]


def test_claude_code_compaction_and_api_failures():
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "b", "parentUuid": None, "sessionId": "s1"}
    summary = claude_line("u3", "b", "user", "So far: one failure.", isCompactSummary=True)
    failure = claude_line("a4", "u3", "assistant", "API Error: 529", {"model": "<synthetic>"}, isApiErrorMessage=True)
    run = one_run(*CLAUDE, boundary, summary, failure)
    assert run.labels["last_compacted_after_step"] == "4"
    assert (run.step(5).actor, run.step(6).kind, run.turns[-1].error) == ("environment", "model", "API Error: 529")


def test_claude_code_sessions_joined_end_to_end():
    other = claude_line("v1", None, "user", "Another task.", sessionId="s2")
    assert [run.id for run in items_of(*CLAUDE, other)] == ["s1", "s2"]


@pytest.mark.parametrize(("origin", "actor"), [("human", "user"), ("peer", "environment")])
def test_a_prompt_queued_while_claude_code_works(origin, actor):
    queued = {"type": "queued_command", "prompt": "Also this.", "origin": {"kind": origin}}
    assert outline(one_run(*CLAUDE, {"type": "attachment", "attachment": queued}))[-1] == f"{actor}: Also this."


def test_a_session_id_alone_does_not_make_a_claude_code_line():
    assert one_run({"type": "chat", "sessionId": "s1", "messages": [USER]}).format == "openai-chat"


def test_claude_code_headless_output():
    run = one_run(
        {"type": "system", "subtype": "init", "session_id": "s1"},
        {"type": "assistant", "session_id": "s1", "message": {"content": [TOOL_USE]}},
        {"type": "user", "session_id": "s1", "message": {"content": [TOOL_RESULT]}},
        {"type": "result", "subtype": "error_max_turns", "session_id": "s1", "total_cost_usd": 0.2},
    )
    assert (outline(run), run.stop_reason, run.cost_usd) == (["agent: bash -> 1 failed"], "error_max_turns", 0.2)


def test_codex_context_comes_before_the_goal_and_tokens_are_not_summed():
    context = [
        codex_prompt("# AGENTS.md instructions for /app"),
        codex_prompt("<environment_context></environment_context>"),
    ]
    run = one_run(CODEX[0], *context, *CODEX[1:])
    assert (run.goal, run.system_prompt, run.model) == (GOAL, "Be brief.", "m1")
    assert [turn.input_tokens for turn in run.turns] == [100, None]


@pytest.mark.parametrize(
    ("output", "code"),
    [
        ("Exit code: 1\nWall time: 1 seconds\nOutput:\n", 1),
        ("Chunk ID: a\nProcess exited with code 2\nOutput:\n", 2),
        (json.dumps({"output": "", "metadata": {"exit_code": 3}}), 3),
        ("Process running with session ID 4\nOutput:\nExit code: 9\n", None),
    ],
)
def test_codex_exit_codes(output, code):
    run = one_run(*CODEX[:6], codex_line("response_item", **ITEMS[2] | {"output": output}))
    assert run.step(3).call.exit_code == code


def test_codex_compaction_repeats_nothing_and_a_rollback_leaves_the_main_thread():
    run = one_run(
        *CODEX,
        codex_line("compacted", message="", replacement_history=ITEMS),
        codex_prompt("Delete it."),
        codex_line("event_msg", type="thread_rolled_back", num_turns=1),
        codex_prompt("Fix it."),
    )
    assert (len(list(run.calls())), main_thread(run)) == (1, [GOAL, "Fix it."])


def test_a_codex_subagent_keeps_its_own_id():
    own = codex_line("session_meta", id="s2", source={"subagent": {"thread_spawn": {"parent_thread_id": "s1"}}})
    run = one_run(own, *CODEX)
    assert (run.id, run.labels["parent_run"]) == ("s2", "s1")


def test_atif_runs_that_share_a_session_get_different_ids():
    first, second = items_of(ATIF, ATIF | {"steps": ATIF["steps"][:2]})
    assert first.id != second.id
    assert one_run(ATIF | {"trajectory_id": "t1"}).id == "t1"


def test_an_embedded_atif_subagent_follows_the_step_that_names_it():
    handing = {"source": "agent", "message": "Over to you."}
    handing["observation"] = {"results": [{"subagent_trajectory_ref": [{"trajectory_id": "sub"}]}]}
    child = {"trajectory_id": "sub", "agent": {"name": "scout"}, "steps": [{"source": "agent", "message": "Found it."}]}
    run = one_run(ATIF | {"steps": [handing, ATIF["steps"][2]], "subagent_trajectories": [child]})
    assert outline(run) == ["agent: Over to you.", "scout: Found it.", f"agent: {REPLY}"]
    assert [step.thread for step in run.steps] == ["", "sub", ""]


def test_an_atif_reply_split_over_steps_is_one_turn():
    thinking = {"source": "agent", "timestamp": T0, "reasoning_content": THOUGHT, "metrics": {"prompt_tokens": 9}}
    calling = ATIF["steps"][1] | {"timestamp": T0, "metrics": None, "message": "Executed bash c1"}
    run = one_run(ATIF | {"steps": [thinking, calling]})
    assert (outline(run), len(run.turns)) == ([f"agent: {THOUGHT}", "agent: bash -> 1 failed"], 1)


def test_an_atif_observation_without_a_call_comes_from_the_environment():
    step = {"source": "agent", "message": "ls", "observation": {"results": [{"content": "a.py"}]}}
    assert outline(one_run(ATIF | {"steps": [step]})) == ["agent: ls", "environment: a.py"]


def test_swe_agent_submitted_is_not_a_verdict():
    run = sample_run("swe-agent")
    assert (run.outcome, run.stop_reason, run.model, run.cost_usd) == ("unknown", "submitted", "m1", 0.5)
    assert (run.step(3).message_index, run.step(3).duration_ms) == (2, 2000)


def test_a_mini_swe_agent_reply_with_two_blocks_ran_nothing():
    two = {"role": "assistant", "content": "```bash\nls\n```\n```bash\npwd\n```"}
    reminder = {"role": "user", "content": "One action, please."}
    run = one_run([USER, two, reminder, *SAMPLES["mini-swe-agent 1"][1][0]["messages"][1:]])
    assert (run.format, run.call_fence, run.step(3).actor) == ("mini-swe-agent", "bash", "environment")
    assert [call.exit_code for _, call in run.calls()] == [1]


@pytest.mark.parametrize(("status", "state"), [("Submitted", "success"), ("UserInterruption", "blocked")])
def test_mini_swe_agent_records_the_submit_command_as_skipped(status, state):
    skipped = {"role": "tool", "extra": {"returncode": -1, "exception_info": "action was not executed"}}
    record = {"trajectory_format": "mini-swe-agent-1.1", "info": {"exit_status": status}}
    ((_, call),) = one_run(record | {"messages": [CALLING, skipped]}).calls()
    assert (call.state, call.exit_code) == (state, None)


def test_parallel_openhands_calls_share_a_turn():
    response = completion({"content": "Both.", "tool_calls": [CALL, CALL | {"id": "c2"}]})
    actions = [
        V0_EVENTS[3] | {"id": number, "tool_call_metadata": {"tool_call_id": f"c{number}", "model_response": response}}
        for number in (1, 2)
    ]
    run = one_run(*actions, {"observation": "error", "cause": 2, "content": "boom", "extras": {}})
    assert (outline(run), len(run.turns)) == (["agent: Both.", "agent: bash -> None", "agent: bash -> boom"], 1)
    assert run.step(3).call.state == "failed"


def test_old_openhands_evaluations_list_pairs():
    pair = [{"source": "agent", "action": "run", "args": {"command": "ls"}}, {"observation": "run", "content": "a.py"}]
    assert outline(one_run({"history": [pair]})) == ["agent: run -> a.py"]


@pytest.mark.parametrize(
    ("kind", "fields", "state"),
    [("AgentErrorEvent", {"error": "no"}, "failed"), ("UserRejectObservation", {"rejection_reason": "no"}, "blocked")],
)
def test_openhands_errors_and_refusals_answer_their_calls(kind, fields, state):
    ((_, call),) = one_run(*V1_EVENTS[:3], v1_event(3, kind, tool_call_id="c1", **fields)).calls()
    assert (call.result, call.state) == ("no", state)


def test_an_inspect_subagent_comes_from_the_events():
    inner = INSPECT_CALLING | {"content": "", "tool_calls": [{"id": "c9", "function": "grep", "arguments": {}}]}
    events = [
        model_event(INSPECT_CALLING),
        {"event": "span_begin", "id": "sub", "type": "agent", "name": "scout"},
        model_event(inner, span_id="sub", input=[], input_refs=[[1, 2]]),
        {
            "event": "tool",
            "id": "c9",
            "function": "grep",
            "result": "",
            "error": {"type": "timeout", "message": "slow"},
        },
        model_event(CLOSING),
    ]
    pool = {"messages": [USER, {"role": "user", "content": "Look around."}]}
    run = one_run(INSPECT_HEADER, INSPECT_SAMPLE | {"events": events, "events_data": pool})
    assert outline(run)[3:] == ["environment: Look around.", "scout: grep -> slow", f"agent: {REPLY}"]
    assert (run.id, run.task_id, run.toolsets[0][0].description) == ("ev:1:1", "repair:1", "Run it.")


@pytest.mark.parametrize(
    ("values", "outcome"),
    [(["C"], "succeeded"), ([0.5], "partial"), (["C", 0], "partial"), ([7], "unknown"), ([], "unknown")],
)
def test_inspect_scores(values, outcome):
    scores = {f"scorer{place}": {"value": value} for place, value in enumerate(values)}
    assert one_run(INSPECT_HEADER, INSPECT_SAMPLE | {"scores": scores}).outcome == outcome
