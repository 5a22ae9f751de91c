"""Span conventions and their assembly into runs."""

import json

import pytest

from ingest.trajectory import ENVIRONMENT
from tests.ingest.span_builders import (
    ANSWER,
    ASKED,
    EXPECTED,
    LOOKED,
    LOOKUP,
    TRACE,
    adk,
    flat,
    genai,
    llm,
    order_spans,
    outline,
    pairs,
    root,
    run_of,
    span,
    tool,
    vercel,
)
from tests.support import calls, says, system, user


def test_a_repeated_history_gives_each_step_once():
    run = run_of(*order_spans())
    assert (run.id, run.format, run.system_prompt, outline(run)) == (TRACE, "otlp", "Be brief.", EXPECTED)
    assert [[tool.name for tool in run.tools_offered(step)] for step in run.steps[1:]] == [
        ["get_order"],
        ["get_order", "refund"],
    ]
    assert [(turn.model, turn.input_tokens) for turn in run.turns] == [("m-1", 40), (None, None)]
    assert (run.cost_usd, run.latency_ms, run.session, run.outcome) == (0.75, 900, "s-1", "unknown")
    assert (run.step(2).duration_ms, run.step(2).actor, run.step(2).call.state) == (3, "shop", None)


def test_facts_of_the_run_come_from_spans_and_resources():
    resource = {"service.version": "1.0", "deployment.environment.name": "prod", "firstfault.family": "orders"}
    own = {"firstfault.version": "1.1", "firstfault.outcome": "failed", "metadata": {"task_id": 12}}
    run = run_of(root(own), *order_spans()[:3], resource=resource)
    assert (run.version, run.environment, run.family) == ("1.1", "prod", "orders")
    assert (run.task_id, run.outcome) == ("12", "failed")


def test_errors_of_tools_models_and_the_root():
    raised = {"name": "exception", "attributes": pairs({"exception.type": "KeyError", "exception.message": "no 7"})}
    run = run_of(
        span(2, llm(ASKED, LOOKED[:1])),
        span(3, tool("get_order", {"id": 7}, ""), status={"code": "STATUS_CODE_ERROR"}, events=[raised]),
        span(4, llm(ASKED + LOOKED[:1], []), status={"code": 2, "message": "rate limited"}),
        root({"error.type": "RateLimitError"}),
    )
    call = run.step(2).call
    assert (call.state, call.error_code, call.result) == ("failed", "KeyError", "no 7")
    assert (run.step(3).kind, run.turns[1].error) == ("model", "rate limited")
    assert (run.outcome, run.error_code) == ("failed", "RateLimitError")


def test_a_retry_repeats_no_message():
    failed = span(2, llm(ASKED, []), status={"code": 2})
    run = run_of(failed, span(3, llm(ASKED, ANSWER)), root())
    assert outline(run) == [EXPECTED[0], ("model", ""), EXPECTED[2]]


@pytest.mark.parametrize("parent", [2, 1], ids=["nested", "side by side"])
def test_a_call_traced_twice_counts_once(parent):
    without_ids = {key: value for key, value in llm(ASKED, LOOKED[:1]).items() if not key.endswith("tool_call.id")}
    inner = llm(ASKED, LOOKED[:1], **{"llm.token_count.prompt": 40})
    run = run_of(
        span(2, without_ids, name="ChatOpenAI"),
        span(5, inner, parent=parent, at=21, lasts=3, name="ChatCompletion"),
        span(3, tool("get_order", {"id": 7}, "shipped")),
        span(6, tool("get_order", {"id": 7}, "shipped"), parent=3, at=31, lasts=1),
        span(4, llm(ASKED + LOOKED, ANSWER)),
        root(),
    )
    assert outline(run) == EXPECTED
    assert [turn.input_tokens for turn in run.turns] == [40, None]


def test_parallel_calls_with_the_same_reply_stay_apart():
    run = run_of(span(2, llm(ASKED, ANSWER)), span(3, llm(ASKED, ANSWER), at=21), root())
    assert len(run.turns) == 2


def test_a_subagent_has_a_thread_and_an_actor():
    asked = calls("ask_expert", {"q": "7?"}, "shipped")
    briefed = system("You look up orders.") + user("7?")
    run = run_of(
        span(2, llm(ASKED, asked[:1])),
        span(3, tool("ask_expert", {"q": "7?"}, "shipped"), lasts=45),
        span(4, {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "expert"}, parent=3, lasts=34),
        span(5, llm(briefed, LOOKED[:1]), parent=4),
        span(6, tool("get_order", {"id": 7}, "shipped"), parent=4),
        span(7, llm(briefed + LOOKED, says("shipped")), parent=4, lasts=2),
        span(8, llm(ASKED + asked, ANSWER)),
        root(),
    )
    assert [(step.thread, step.actor) for step in run.steps] == [
        ("", "user"),
        ("", "shop"),
        ("expert", ENVIRONMENT),
        ("expert", "expert"),
        ("expert", "expert"),
        ("", "shop"),
    ]
    assert run.system_prompts == {"": "Be brief.", "expert": "You look up orders."}


def test_a_side_call_before_the_agent_is_not_the_main_thread():
    title = span(9, llm(system("Name this chat.") + user("Title: order 7"), says("Order 7")), at=11)
    run = run_of(title, *order_spans())
    assert run.goal == "Where is order 7?"
    assert [bool(step.thread) for step in run.steps] == [True, True, False, False, False]


def test_a_trimmed_history_adds_only_what_is_new():
    again = calls("get_order", {"id": 7}, "delivered")
    run = run_of(
        *order_spans()[:2],
        span(4, llm(ASKED + LOOKED, again[:1])),
        span(5, llm(ASKED[:1] + again + user("Thanks"), ANSWER)),
    )
    assert outline(run) == [*EXPECTED[:2], ("get_order", {"id": 7}, "delivered"), ("user", "Thanks"), EXPECTED[2]]
    assert run.latency_ms is None


def test_calls_of_an_earlier_trace_are_context_and_not_counted_again():
    run = run_of(span(2, llm(ASKED + LOOKED + ANSWER + user("Thanks"), says("Any time."))), root())
    assert not list(run.calls())
    assert [step.actor for step in run.steps] == ["user", *[ENVIRONMENT] * 3, "user", "shop"]
    assert "shipped" in run.step(3).text


def test_a_scratchpad_that_grows_in_one_prompt():
    first, thought = "Question: order 7?\nThought:", "Action: get_order"
    run = run_of(
        span(2, llm(user(first), says(thought))),
        span(3, llm(user(f"{first} {thought}\nObservation: shipped"), ANSWER)),
    )
    assert outline(run) == [("user", first), ("message", thought), ("user", "Observation: shipped"), EXPECTED[2]]


def test_tool_spans_without_ids_are_paired_by_their_arguments():
    both = [{"role": "assistant", "tool_calls": [calls("get_order", {"id": n})[0]["tool_calls"][0] for n in (7, 8)]}]
    run = run_of(
        span(2, llm(ASKED, both)),
        span(3, tool("get_order", "{'id': 8}", "lost")),
        span(4, tool("get_order", {"args": [], "kwargs": {"id": 7}}, "shipped")),
        span(5, tool("log", {"text": "done"}, "ok")),
    )
    assert outline(run)[1:] == [EXPECTED[1], ("get_order", {"id": 8}, "lost"), ("log", {"text": "done"}, "ok")]


def test_messages_are_sorted_by_number():
    history = [message for n in range(6) for message in user(f"q{n}") + says(f"a{n}")] + user("last")
    run = run_of(span(2, dict(sorted(llm(history, ANSWER).items()))))
    assert [step.text for step in run.steps] == [message["content"] for message in history + ANSWER]


def test_dropped_attributes_are_recovered_from_the_request():
    request = {"input.value": {"messages": ASKED + LOOKED, "tools": [LOOKUP]}}
    kept = {key: value for key, value in llm(ASKED + LOOKED, ANSWER, **request).items() if "messages.0." not in key}
    kept["output.value"] = {"choices": [{"message": ANSWER[0], "finish_reason": "stop"}]}
    run = run_of(span(4, kept, droppedAttributesCount=4))
    assert (outline(run), run.system_prompt, run.turns[-1].stop_reason) == (EXPECTED, "Be brief.", "stop")
    assert run.toolsets[0][0].name == "get_order"


def test_thoughts_that_only_the_response_holds():
    response = {"choices": [{"message": ANSWER[0] | {"reasoning_content": "I recall it."}}]}
    run = run_of(span(2, llm(ASKED, ANSWER, **{"output.value": response})))
    assert outline(run)[1:] == [("thought", "I recall it."), EXPECTED[2]]


def test_arguments_cut_by_a_length_limit_are_not_the_models_error():
    cut = llm(ASKED, LOOKED[:1]) | {"llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": '{"i'}
    assert run_of(span(2, cut)).step(2).call.malformed
    assert not run_of(span(2, cut), span(3, tool("get_order", '{"i', "shipped"))).step(2).call.malformed


def test_no_content_still_gives_steps():
    chat = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m-1", "gen_ai.usage.prompt_tokens": 5}
    hidden = llm(user("__REDACTED__"), says("__REDACTED__"), **{"input.value": "__REDACTED__"})
    run = run_of(
        span(2, chat),
        span(3, {"gen_ai.operation.name": "execute_tool"}, name="execute_tool get_order"),
        span(4, hidden),
        span(5, {"http.method": "POST"}),
    )
    assert outline(run) == [("model", ""), ("get_order", None, None), ("model", "")]
    assert (run.turns[0].input_tokens, run.toolsets) == (5, [])


def test_the_root_gives_the_task_and_the_answer_that_model_spans_lack():
    run = run_of(
        span(2, {"gen_ai.operation.name": "chat"}),
        root({"input.value": {"task": "Where is order 7?"}, "output.value": "It has shipped."}),
    )
    assert outline(run) == [EXPECTED[0], EXPECTED[2]]


def test_an_agent_span_with_no_model_spans_is_the_run():
    whole = {"input.value": "Where is order 7?", **flat("output", LOOKED[:1] + ANSWER)}
    assert outline(run_of(root(whole), span(3, tool("get_order", {"id": 7}, "shipped")))) == EXPECTED


def openllmetry():
    def numbered(prefix, *messages):
        return {f"{prefix}.{n}.{key}": value for n, message in enumerate(messages) for key, value in message.items()}

    call = {"role": "assistant", "tool_calls.0.id": "c", "tool_calls.0.name": "get_order"}
    call["tool_calls.0.arguments"] = '{"id": 7}'
    result = {"role": "tool", "tool_call_id": "c", "content": "shipped"}
    common = {"llm.request.type": "chat", **numbered("llm.request.functions", {"name": "get_order"})}
    return [
        common | numbered("gen_ai.prompt", *ASKED) | numbered("gen_ai.completion", call),
        common | numbered("gen_ai.prompt", *ASKED, call, result) | numbered("gen_ai.completion", *ANSWER),
    ]


@pytest.mark.parametrize("convention", [genai, openllmetry, adk, vercel])
def test_every_convention_gives_the_same_steps(convention):
    run = run_of(*(span(number, attributes) for number, attributes in enumerate(convention(), start=2)))
    assert (outline(run), run.system_prompt) == (EXPECTED, "Be brief.")
    assert [tool.name for tool in run.tools_offered(run.step(2))] == ["get_order"]


def test_json_cut_by_a_length_limit_keeps_what_is_whole():
    first, second = genai()
    first["gen_ai.output.messages"] = first["gen_ai.output.messages"][:30]
    assert outline(run_of(span(2, first), span(3, second))) == EXPECTED
    second["gen_ai.input.messages"] = second["gen_ai.input.messages"][:-20]
    assert outline(run_of(span(3, second))) == [EXPECTED[0], ("get_order", {"id": 7}, None), EXPECTED[2]]


def test_content_in_span_events():
    def event(name, **attributes):
        return {"name": f"gen_ai.{name}", "attributes": pairs(attributes)}

    asked = event("user.message", content="Where is order 7?")
    call = json.dumps([{"toolUse": {"toolUseId": "c", "name": "get_order", "input": {"id": 7}}}])
    ran = [event("tool.message", content={"id": 7}), event("choice", message=json.dumps([{"text": "shipped"}]))]
    run = run_of(
        span(2, {"gen_ai.operation.name": "chat"}, events=[asked, event("choice", message=call)]),
        span(3, {"gen_ai.tool.name": "get_order", "gen_ai.tool.call.id": "c"}, events=ran),
        span(4, {"gen_ai.operation.name": "chat"}, events=[event("choice", message=ANSWER[0], finish_reason="stop")]),
    )
    assert (outline(run), run.turns[1].stop_reason) == (EXPECTED, "stop")


def test_spans_whose_parents_form_a_loop():
    assert outline(run_of(span(2, llm(ASKED, ANSWER), parent=3), span(3, {}, parent=2))) == [EXPECTED[0], EXPECTED[2]]


def test_arguments_nested_too_deeply_stay_text():
    deep = '{"a":' * 400 + "1" + "}" * 400
    assert run_of(span(2, tool("get_order", deep, "ok"))).step(1).call.arguments == deep


@pytest.mark.parametrize(("name", "arguments"), [("shop.get_order", "7"), ("FunctionTool.call", {"id": 7})])
def test_a_tool_span_under_another_name_is_still_its_call(name, arguments):
    assert outline(run_of(span(2, llm(ASKED, LOOKED[:1])), span(3, tool(name, arguments, "shipped")))) == EXPECTED[:2]
