"""Message lists, request logs and streamed responses."""

import json

import pytest

from ingest.formats import exchanges
from ingest.items import Rejected
from tests.ingest.format_samples import (
    CALL,
    CALLING,
    CHAT,
    CLOSING,
    COMMAND,
    GOAL,
    ITEMS,
    PICTURE,
    REPLY,
    RESULT,
    TOOL_RESULT,
    TOOL_USE,
    TOOLS,
    UI_TOOL,
    USER,
    completion,
    items_of,
    one_run,
    outline,
    sample_run,
)
from tests.support import json_lines, read_bytes

CHAT_CHUNKS = [
    {"id": "r1", "choices": [{"delta": {"tool_calls": [fragment]}}]}
    for fragment in (
        {"index": 0, "id": "c1", "function": {"name": "bash", "arguments": ""}},
        {"index": 1, "id": "c2", "function": {"name": "ls", "arguments": "{}"}},
        {"index": 0, "function": {"arguments": '{"command":'}},
        {"index": 0, "function": {"arguments": '"pytest"}'}},
    )
] + [{"id": "r1", "object": "chat.completion.chunk", "choices": [], "usage": {"completion_tokens": 7}}]
ANTHROPIC_EVENTS = [
    {"type": "message_start", "message": {"role": "assistant", "usage": {"output_tokens": 1}}},
    {"type": "content_block_start", "index": 0, "content_block": TOOL_USE | {"input": {}}},
    {"type": "content_block_delta", "index": 0, "delta": {"partial_json": '{"command":'}},
    {"type": "ping"},
    {"type": "content_block_delta", "index": 0, "delta": {"partial_json": '"pytest"}'}},
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 7}},
]
RESPONSES_EVENTS = [
    {"type": "response.output_item.done", "item": ITEMS[1]},
    {"type": "response.completed", "response": {"object": "response", "output": [], "usage": {"output_tokens": 7}}},
]


def exchange(history, reply, **request):
    return {"request": {"messages": history} | request, "response": completion(reply)}


def says(text):
    return {"role": "assistant", "content": text}


@pytest.mark.parametrize("key", ["messages", "trajectory", "conversation", "history", "transcript"])
@pytest.mark.parametrize("written", [list, json.dumps])
def test_messages_under_any_usual_key(key, written):
    assert outline(one_run({key: written(CHAT)})) == outline(sample_run("chat"))


def test_a_reused_id_pairs_with_the_nearest_unanswered_call():
    run = one_run({"messages": [USER, CALLING, CALLING, RESULT]})
    assert [call.result for _, call in run.calls()] == [None, "1 failed"]


def test_invalid_arguments_are_kept_as_the_model_wrote_them():
    broken = CALLING | {"tool_calls": [CALL | {"function": {"name": "bash", "arguments": '{"command": '}}]}
    ((_, call),) = one_run({"messages": [USER, broken]}).calls()
    assert (call.arguments, call.malformed) == ('{"command": ', True)


def test_the_old_function_call_shape():
    old = [
        {"role": "assistant", "function_call": CALL["function"]},
        {"role": "function", "name": "bash", "content": "ok"},
    ]
    assert outline(one_run({"messages": old})) == ["agent: bash -> ok"]


@pytest.mark.parametrize(
    "part",
    [
        {"type": "image_url", "image_url": {"url": PICTURE}},
        {"type": "input_image", "image_url": PICTURE},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
        {"type": "image", "image": PICTURE},
    ],
)
def test_images_are_media_and_not_text(part):
    (step,) = one_run({"messages": [{"role": "user", "content": [{"type": "text", "text": GOAL}, part]}]}).steps
    assert (step.text, step.media) == (GOAL, [PICTURE])


def test_injected_context_is_not_the_goal():
    run = one_run(
        {"messages": [{"role": "user", "content": f"<system-reminder>Be careful.</system-reminder>\n{GOAL}"}]}
    )
    assert outline(run) == ["environment: <system-reminder>Be careful.</system-reminder>", f"user: {GOAL}"]


def test_adjacent_responses_items_are_one_turn_and_keep_their_own_places():
    run = sample_run("responses")
    assert [(step.turn, step.message_index) for step in run.steps] == [(None, 0), (0, 1), (0, 2), (1, 4)]
    assert run.system_prompt == "Be brief."


def test_custom_and_hosted_tools():
    custom = {"type": "custom_tool_call", "call_id": "c1", "name": "apply_patch", "input": "*** Begin Patch"}
    hosted = {"type": "web_search_call", "id": "w1", "status": "completed", "action": {"query": "pytest"}}
    (_, patch), (_, search) = one_run({"input": [USER, custom, hosted]}).calls()
    assert (patch.arguments, patch.malformed) == ("*** Begin Patch", False)
    assert (search.name, search.arguments, search.state) == ("web_search", {"query": "pytest"}, "success")


def test_a_server_tool_is_answered_inside_the_reply():
    failure = {
        "type": "web_search_tool_result",
        "tool_use_id": "c1",
        "content": {"type": "web_search_tool_result_error"},
    }
    reply = {"role": "assistant", "content": [TOOL_USE | {"type": "server_tool_use"}, failure]}
    ((_, call),) = one_run({"messages": [USER, reply]}).calls()
    assert call.state == "failed"


def test_a_person_may_speak_in_the_message_that_holds_results():
    answer = {"role": "user", "content": [TOOL_RESULT | {"is_error": True}, {"type": "text", "text": "Stop."}]}
    run = one_run({"messages": [{"role": "assistant", "content": [TOOL_USE]}, answer]})
    assert outline(run) == ["agent: bash -> 1 failed", "user: Stop."]
    assert run.step(1).call.state == "failed"


@pytest.mark.parametrize(
    ("fields", "state"),
    [
        ({"state": "output-error", "errorText": "boom"}, "failed"),
        ({"state": "output-denied"}, "blocked"),
        ({"preliminary": True}, "partial"),
    ],
)
def test_vercel_tool_states(fields, state):
    assert one_run({"role": "assistant", "parts": [UI_TOOL | fields]}).step(1).call.state == state


@pytest.mark.parametrize("chunks", [CHAT_CHUNKS, ANTHROPIC_EVENTS, RESPONSES_EVENTS])
def test_streamed_fragments_are_joined_wherever_they_are_written(chunks):
    events = "".join(f"event: x\ndata: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n"
    runs = [
        one_run({"messages": [USER], "response": chunks}),
        one_run({"request": {"messages": [USER]}, "response": {"status_code": 200, "body": events}}),
        one_run(USER, *chunks),
        *(located.item for located in read_bytes(events.encode())),
    ]
    assert [(next(run.calls())[1].arguments, run.turns[0].output_tokens) for run in runs] == [(COMMAND, 7)] * 4


def test_interleaved_conversations_are_told_apart_by_their_replies():
    more = {"role": "user", "content": "And?"}
    first, second = items_of(
        exchange([USER], says("A")),
        exchange([USER], says("B")),
        exchange([USER, says("B"), more], says("B2")),
        exchange([USER, says("A"), more], says("A2")),
    )
    assert [step.text for step in first.steps] == [GOAL, "B", "And?", "B2"]
    assert [step.text for step in second.steps] == [GOAL, "A", "And?", "A2"]


def test_each_turn_keeps_the_tools_of_its_own_request():
    run = one_run(exchange(CHAT[:1], CALLING, tools=TOOLS), exchange(CHAT[:3], CLOSING, tools=[]))
    assert [len(run.toolsets[turn.toolset]) for turn in run.turns] == [1, 0]


def test_a_growing_request_log_keeps_its_run_id():
    opening = {"messages": CHAT[:1], "response": completion(CALLING, id="chatcmpl-7QyqpwdfhqwajicIEznoc6Q47XAyW")}
    assert one_run(opening).id == one_run(opening, exchange(CHAT[:3], CLOSING)).id


def test_requests_logged_without_responses():
    run = one_run({"model": "m1", "messages": CHAT[:1]}, {"model": "m1", "messages": CHAT[:3]})
    assert outline(run) == outline(sample_run("chat"))[:-1]


def test_a_failed_request_and_its_retry_are_one_run():
    failed = {"request": {"messages": [USER]}, "response": {"status_code": 429, "body": {"error": {"message": "slow"}}}}
    run = one_run(failed, exchange([USER], CLOSING))
    assert [step.kind for step in run.steps] == ["user", "model", "message"]
    assert run.turns[0].error == "slow"


def test_a_regenerated_reply_leaves_the_main_thread():
    run = one_run(exchange(CHAT[:1], CALLING), exchange(CHAT[:3], says("Done.")), exchange(CHAT[:3], CLOSING))
    assert [(step.text, bool(step.thread)) for step in run.steps[-2:]] == [("Done.", True), (REPLY, False)]


def test_previous_response_id_links_requests_or_marks_the_gap():
    opening = {"input": GOAL, "response": {"id": "r1", "output": ITEMS[:2]}}
    sequel = {"input": ITEMS[2:3], "previous_response_id": "r1", "response": {"output": ITEMS[3:]}}
    assert outline(one_run(opening, sequel)) == outline(sample_run("chat"))
    assert one_run(sequel).labels == {"history": "incomplete"}


def test_quiet_conversations_are_let_go_before_the_log_ends(monkeypatch):
    monkeypatch.setattr(exchanges, "MAX_OPEN_CONVERSATIONS", 2)
    log = exchanges.FORMAT.open()
    finished = [log.add(exchange([{"role": "user", "content": text}], CLOSING)) for text in "abc"]
    assert [[run.goal for run in runs] for runs in finished] == [[], [], ["a"]]


def test_a_bad_message_on_its_own_line_costs_only_itself():
    bad, good = read_bytes(json_lines(USER, {"role": "wizard"}, CLOSING))
    assert (bad.line, "'wizard'" in bad.item.cause) == (2, True)
    assert [step.message_index for step in good.item.steps] == [0, 2]


def test_a_bad_simulation_costs_only_itself():
    bad, good = items_of({"simulations": [{"messages": []}, {"messages": CHAT}]})
    assert isinstance(bad, Rejected)
    assert bad.cause.startswith("simulation 0:")
    assert good.goal == GOAL


def test_a_tau2_user_calls_tools_too():
    run = one_run({"reward_info": {}, "messages": [USER | {"content": None, "tool_calls": [CALL]}, RESULT]})
    assert outline(run) == ["user: bash -> 1 failed"]


@pytest.mark.parametrize("key", ["conversation_id", "sessionId", "run_id"])
def test_logged_messages_are_told_apart_by_their_conversation(key):
    one, two = items_of(
        {"role": "system", "content": "Be brief."},
        {key: "one", "role": "user", "content": "Where is order 1?"},
        {key: "two", "role": "user", "content": "Where is order 2?"},
        {"role": "assistant", "content": "Lost."},
        {key: "one", "role": "assistant", "content": "Shipped."},
    )
    assert (one.id, one.system_prompt, two.id) == ("one", "Be brief.", "two")
    assert [step.text for step in one.steps] == ["Where is order 1?", "Shipped."]
    assert [step.text for step in two.steps] == ["Where is order 2?", "Lost."]
