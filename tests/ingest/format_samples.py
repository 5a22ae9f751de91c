"""One small run in each format. All tell the same story: asked to fix a test, the agent runs pytest and reports."""

import json

from ingest.trajectory import Run
from tests.support import json_lines, read_bytes

GOAL = "修复失败的测试"
THOUGHT = "Run it first."
COMMAND = {"command": "pytest"}
OUTPUT = "1 failed"
REPLY = "One test still fails."
# What a benchmark expects. It must never reach a run.
ANSWER = "the-expected-answer"
SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
PICTURE = "data:image/png;base64,AAAA"
T0, T1 = "2026-03-01T10:00:00Z", "2026-03-01T10:00:02Z"

USER = {"role": "user", "content": GOAL}
CALL = {"id": "c1", "type": "function", "function": {"name": "bash", "arguments": json.dumps(COMMAND)}}
CALLING = {"role": "assistant", "content": None, "reasoning_content": THOUGHT, "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": OUTPUT}
CLOSING = {"role": "assistant", "content": REPLY}
TOOLS = [{"type": "function", "function": {"name": "bash", "description": "Run it.", "parameters": SCHEMA}}]
CHAT = [USER, CALLING, RESULT, CLOSING]

THINKING = {"type": "thinking", "thinking": THOUGHT, "signature": "x"}
TOOL_USE = {"type": "tool_use", "id": "c1", "name": "bash", "input": COMMAND}
TOOL_RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": OUTPUT}]}
ANTHROPIC_USAGE = {
    "input_tokens": 5,
    "cache_read_input_tokens": 90,
    "cache_creation_input_tokens": 5,
    "output_tokens": 7,
}

ITEMS = [
    {"type": "reasoning", "summary": [{"type": "summary_text", "text": THOUGHT}]},
    {"type": "function_call", "id": "fc1", "call_id": "c1", "name": "bash", "arguments": json.dumps(COMMAND)},
    {"type": "function_call_output", "call_id": "c1", "output": OUTPUT},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]},
]


def completion(message, **fields):
    usage = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 90}}
    return {
        "id": "r1",
        "model": "m1",
        "choices": [{"message": message, "finish_reason": "stop"}],
        "usage": usage,
    } | fields


def claude_line(uuid, parent, kind, content, message=None, **fields):
    line = {"type": kind, "uuid": uuid, "parentUuid": parent, "sessionId": "s1", "timestamp": T0, "version": "2.1.0"}
    return line | {"message": {"role": kind, "content": content} | (message or {})} | fields


def codex_line(line_type, **payload):
    return {"timestamp": T0, "type": line_type, "payload": payload}


def codex_prompt(text):
    return codex_line("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])


def codex_tokens(total):
    last = {"input_tokens": 100, "cached_input_tokens": 90, "output_tokens": 7}
    info = {"total_token_usage": {"input_tokens": total}, "last_token_usage": last}
    return codex_line("event_msg", type="token_count", info=info)


def v1_event(number, kind, source="agent", **fields):
    return {"id": f"e{number}", "timestamp": T0, "source": source, "kind": kind} | fields


def model_event(message, **fields):
    output = {"model": "m1", "choices": [{"message": message, "stop_reason": "stop"}]}
    output["usage"] = {"input_tokens": 10, "input_tokens_cache_read": 90, "output_tokens": 7}
    tools = [{"name": "bash", "description": "attachment://d", "parameters": SCHEMA}]
    return {"event": "model", "model": "acme/m1", "timestamp": T0, "tools": tools, "output": output} | fields


INSPECT_HEADER = {"version": 2, "status": "success", "eval": {"eval_id": "ev", "task": "repair", "model": "acme/m1"}}
INSPECT_CALLING = {
    "role": "assistant",
    "content": [{"type": "reasoning", "reasoning": THOUGHT}],
    "tool_calls": [{"id": "c1", "function": "bash", "arguments": COMMAND}],
}
INSPECT_SAMPLE = {
    "id": 1,
    "epoch": 1,
    "input": GOAL,
    "target": ANSWER,
    "messages": [USER, INSPECT_CALLING, RESULT | {"content": "attachment://o", "function": "bash"}, CLOSING],
    "scores": {"match": {"value": "I", "explanation": ANSWER}},
    "events": [
        model_event(INSPECT_CALLING),
        {"event": "tool", "id": "c1", "function": "bash", "result": OUTPUT, "working_time": 2},
        model_event(CLOSING),
        {"event": "span_begin", "id": "grading", "type": "scorers"},
        {"event": "span_begin", "id": "judge", "parent_id": "grading", "type": "agent"},
        model_event({"role": "assistant", "content": ANSWER}, span_id="judge"),
    ],
    "attachments": {"o": OUTPUT, "d": "Run it."},
}

V0_METADATA = {"function_name": "bash", "tool_call_id": "c1", "model_response": completion(CALLING)}
V0_EVENTS = [
    {"id": 0, "source": "agent", "action": "system", "args": {"content": "Be brief.", "tools": TOOLS}},
    {"id": 1, "source": "user", "action": "message", "args": {"content": GOAL}},
    {"id": 2, "source": "user", "action": "recall", "args": {"query": GOAL}},
    {"id": 4, "source": "agent", "action": "run", "args": COMMAND, "tool_call_metadata": V0_METADATA, "timestamp": T0},
    {"id": 5, "cause": 4, "observation": "run", "content": OUTPUT, "extras": {"exit_code": 1}, "timestamp": T1},
    {"id": 6, "source": "agent", "action": "message", "args": {"content": REPLY}},
]
V1_EVENTS = [
    v1_event(0, "SystemPromptEvent", system_prompt={"type": "text", "text": "Be brief."}, tools=[{"title": "bash"}]),
    v1_event(1, "MessageEvent", "user", llm_message=USER),
    v1_event(
        2,
        "ActionEvent",
        reasoning_content=THOUGHT,
        tool_name="bash",
        tool_call_id="c1",
        tool_call=CALL["function"],
        llm_response_id="r1",
    ),
    v1_event(3, "ObservationEvent", tool_call_id="c1", observation={"content": OUTPUT, "exit_code": 1}),
    v1_event(4, "MessageEvent", llm_message=CLOSING),
]
ATIF = {
    "schema_version": "ATIF-v1.8",
    "session_id": "shared",
    "agent": {"name": "fixer", "version": "3", "model_name": "m1", "tool_definitions": TOOLS},
    "steps": [
        {"step_id": 1, "source": "user", "message": GOAL},
        {
            "step_id": 2,
            "source": "agent",
            "message": "",
            "reasoning_content": THOUGHT,
            "tool_calls": [{"tool_call_id": "c1", "function_name": "bash", "arguments": COMMAND}],
            "observation": {"results": [{"content": OUTPUT}]},
            "metrics": {"prompt_tokens": 100, "cached_tokens": 90, "completion_tokens": 7},
        },
        {"step_id": 3, "source": "agent", "message": REPLY},
    ],
}
UI_TOOL = {"type": "tool-bash", "toolCallId": "c1", "state": "output-available", "input": COMMAND, "output": OUTPUT}

# By name: the format that the run should report, and the records of a JSON Lines file.
SAMPLES = {
    "chat": ("openai-chat", [{"id": "run-1", "messages": CHAT, "tools": TOOLS}]),
    "bare messages": ("openai-chat", CHAT),
    "request log": (
        "openai-chat",
        [
            {"model": "m1", "messages": CHAT[:1], "tools": TOOLS, "response": completion(CALLING)},
            {"model": "m1", "messages": CHAT[:3], "tools": TOOLS, "response": completion(CLOSING)},
        ],
    ),
    "responses": ("openai-responses", [{"instructions": "Be brief.", "input": [USER, *ITEMS]}]),
    "nemo gym": (
        "nemo-gym",
        [
            {
                "responses_create_params": {
                    "input": [],
                    "tools": [],
                    "metadata": {"instance_id": "t1", "problem_statement": GOAL, "instance_dict": ANSWER},
                },
                "response": {"id": "shared", "output": ITEMS},
                "reward": 0,
            }
        ],
    ),
    "anthropic": (
        "anthropic-messages",
        [
            {
                "request": {"body": {"system": "Be brief.", "messages": [USER], "tools": [{"name": "bash"}]}},
                "response": {"body": {"role": "assistant", "content": [THINKING, TOOL_USE], "usage": ANTHROPIC_USAGE}},
            },
            {
                "request": {
                    "messages": [
                        USER,
                        {"role": "assistant", "content": [TOOL_USE]},
                        {"role": "user", "content": [TOOL_RESULT]},
                    ]
                },
                "response": {"role": "assistant", "content": [{"type": "text", "text": REPLY}]},
            },
        ],
    ),
    "claude code": (
        "claude-code",
        [
            {"type": "summary", "summary": "Earlier work", "leafUuid": "z"},
            claude_line("u1", None, "user", GOAL),
            claude_line("a1", "u1", "assistant", [THINKING], {"id": "r1", "usage": {"output_tokens": 1}}),
            claude_line("a2", "a1", "assistant", [TOOL_USE], {"id": "r1", "usage": ANTHROPIC_USAGE}),
            {"type": "a-new-line-type"},
            claude_line("u2", "a2", "user", [TOOL_RESULT], timestamp=T1),
            claude_line("a3", "u2", "assistant", [{"type": "text", "text": REPLY}], {"id": "r2"}),
        ],
    ),
    "codex": (
        "codex",
        [
            codex_line("session_meta", id="s1", base_instructions={"text": "Be brief."}),
            codex_line("turn_context", model="m1", cwd="/app"),
            codex_prompt(GOAL),
            codex_line("event_msg", type="user_message", message=GOAL),
            *(codex_line("response_item", **item) for item in ITEMS[:2]),
            codex_tokens(100),
            *(codex_line("response_item", **item) for item in ITEMS[2:]),
            codex_tokens(100),
            codex_line("event_msg", type="token_count", info=None),
        ],
    ),
    "early codex": (
        "codex",
        [
            {"id": "s1", "timestamp": T0, "instructions": None},
            {"record_type": "state"},
            USER | {"type": "message"},
            *ITEMS,
        ],
    ),
    "codex exec": (
        "codex-exec",
        [
            {"type": "thread.started", "thread_id": "s1"},
            {"type": "item.completed", "item": {"type": "reasoning", "text": THOUGHT}},
            {"type": "item.started", "item": {"type": "command_execution"} | COMMAND},
            {"type": "item.completed", "item": {"type": "command_execution", "aggregated_output": OUTPUT} | COMMAND},
            {"type": "item.completed", "item": {"type": "agent_message", "text": REPLY}},
            {"type": "turn.completed", "usage": {"input_tokens": 100}},
        ],
    ),
    "atif": ("atif", [ATIF]),
    "swe-agent": (
        "swe-agent",
        [
            {
                "trajectory": [
                    {"thought": THOUGHT, "action": "pytest\n", "observation": "raw", "execution_time": 2},
                    {"thought": REPLY, "action": "", "observation": ""},
                ],
                "history": [
                    {"role": "user", "content": ANSWER, "is_demo": True},
                    USER,
                    {"role": "assistant", "content": "```\npytest\n```", "action": "pytest"},
                    {"role": "user", "content": OUTPUT},
                ],
                "info": {"exit_status": "submitted", "model_stats": {"instance_cost": 0.5}},
                "replay_config": json.dumps({"agent": {"model": {"name": "m1"}}}),
            }
        ],
    ),
    "mini-swe-agent 1": (
        "mini-swe-agent",
        [
            {
                "trajectory_format": "mini-swe-agent-1",
                "messages": [
                    USER,
                    {"role": "assistant", "content": "```bash\npytest\n```", "extra": {"response": completion({})}},
                    {"role": "user", "content": f"<returncode>1</returncode>\n<output>{OUTPUT}</output>"},
                    CLOSING,
                ],
            }
        ],
    ),
    "mini-swe-agent 2": (
        "mini-swe-agent",
        [
            {
                "trajectory_format": "mini-swe-agent-1.1",
                "messages": [USER, CALLING, RESULT | {"extra": {"returncode": 1}}, CLOSING, {"role": "exit"}],
            }
        ],
    ),
    "openhands v0": ("openhands-v0", V0_EVENTS),
    "openhands evaluation": (
        "openhands-v0",
        [{"instance_id": "t1", "history": V0_EVENTS, "instance": {"patch": ANSWER}, "report": {"resolved": False}}],
    ),
    "openhands v1": ("openhands-v1", V1_EVENTS),
    "openhands v1 evaluation": ("openhands-v1", [{"history": V1_EVENTS, "test_result": {"git_patch": ANSWER}}]),
    "inspect": ("inspect", [INSPECT_HEADER | {"samples": [INSPECT_SAMPLE]}]),
    "vercel ui": (
        "vercel-ai",
        [
            {"id": "1", "role": "user", "parts": [{"type": "text", "text": GOAL}]},
            {
                "id": "2",
                "role": "assistant",
                "parts": [UI_TOOL, {"type": "step-start"}, {"type": "text", "text": REPLY}],
            },
        ],
    ),
    "vercel 4": (
        "vercel-ai",
        [
            USER,
            CLOSING
            | {
                "toolInvocations": [
                    {"state": "result", "toolCallId": "c1", "toolName": "bash", "args": COMMAND, "result": OUTPUT}
                ]
            },
        ],
    ),
    "vercel model": (
        "vercel-ai",
        [
            USER,
            {
                "role": "assistant",
                "content": [{"type": "tool-call", "toolCallId": "c1", "toolName": "bash", "input": COMMAND}],
            },
            {
                "role": "tool",
                "content": [{"type": "tool-result", "toolCallId": "c1", "output": {"type": "text", "value": OUTPUT}}],
            },
            CLOSING,
        ],
    ),
    "vercel chunks": (
        "vercel-ai",
        [
            {"type": "start"},
            {"type": "tool-input-start", "toolCallId": "c1", "toolName": "bash"},
            {"type": "tool-input-delta", "toolCallId": "c1", "inputTextDelta": '{"command":'},
            {"type": "tool-input-delta", "toolCallId": "c1", "inputTextDelta": '"pytest"}'},
            {"type": "tool-output-available", "toolCallId": "c1", "output": "running", "preliminary": True},
            {"type": "tool-output-available", "toolCallId": "c1", "output": OUTPUT},
            {"type": "start-step"},
            {"type": "text-delta", "id": "t", "delta": REPLY[:4]},
            {"type": "text-delta", "id": "t", "delta": REPLY[4:]},
            {"type": "finish"},
        ],
    ),
    "tau-bench": ("tau-bench", [{"task_id": 1, "trial": 0, "reward": 0, "traj": CHAT, "info": {"task": ANSWER}}]),
    "tau2": (
        "tau2",
        [
            {
                "info": {"environment_info": {"domain_name": "retail", "policy": "Be brief."}},
                "tasks": [{"evaluation_criteria": ANSWER}],
                "simulations": [
                    {
                        "id": "sim-1",
                        "reward_info": {"reward": 0, "action_checks": ANSWER},
                        "messages": [
                            USER,
                            {"role": "assistant", "tool_calls": [{"id": "c1", "name": "bash", "arguments": COMMAND}]},
                            {"role": "tool", "id": "c1", "content": OUTPUT, "error": False},
                            CLOSING,
                        ],
                    }
                ],
            }
        ],
    ),
}


def items_of(*records):
    return [located.item for located in read_bytes(json_lines(*records))]


def one_run(*records):
    (run,) = items_of(*records)
    assert isinstance(run, Run), run
    return run


def sample_run(name):
    return one_run(*SAMPLES[name][1])


def outline(run):
    """Each step as `actor: text` or `actor: tool -> result`."""
    return [
        f"{step.actor}: {f'{step.call.name} -> {step.call.result}' if step.call else step.text}" for step in run.steps
    ]
