"""What a draft freezes, and what it says about the parts that it could not."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attribution.categories import CATEGORIES
from attribution.rule_settings import RuleSettings
from ingest.trajectory import Call, Run, Step, Tool, Turn
from regressions.cases import dump_case, load_case
from regressions.drafting import CannotDraft, draft, near_duplicates
from regressions.grading import grade_replies
from tests.support import (
    PUBLIC_DATA,
    bash,
    calls,
    make_run,
    needs_public_data,
    read_path,
    read_runs,
    says,
    system,
    user,
)

SETTINGS = RuleSettings()


def drafted(run, step=None, category="requirement", case_id="case"):
    return draft(run, step or len(run.steps), category, SETTINGS, case_id=case_id)


def assert_sound(case):
    """Each call is answered at once under an id of its own, the file loads, and the recorded action fails."""
    seen, waiting = set(), []
    for message in case.prefix.messages:
        if message["role"] == "tool":
            assert message["tool_call_id"] == waiting.pop(0)
            continue
        assert not waiting
        waiting = [call["id"] for call in message.get("tool_calls", [])]
        assert len(seen | set(waiting)) == len(seen) + len(waiting)
        seen.update(waiting)
    assert not waiting
    assert load_case(json.loads(dump_case(case))) == case
    assert grade_replies(case, case.recorded, SETTINGS).verdict == "fail"


def test_the_cut_falls_before_the_whole_turn():
    look, cancel = calls("get_order", {"order_id": 7}, "open"), calls("cancel_order", {"order_id": 7}, "cancelled")
    both = look[0] | {"content": "On it.", "tool_calls": look[0]["tool_calls"] + cancel[0]["tool_calls"]}
    case = drafted(make_run(system("Be kind."), user("Hold order 7."), [both, look[1], cancel[1]])).case

    assert case.prefix.messages == system("Be kind.") + user("Hold order 7.")
    assert case.prefix.goal == "Hold order 7."
    assert case.recorded == [both]
    note = "calls cancel_order with “order_id 7”"
    assert case.forbidden[1:] == [{"note": note, "tool": "cancel_order", "args": {"order_id": 7}}]


def test_thoughts_and_unanswered_calls_stay_out_and_repeated_ids_are_renamed():
    first, second = calls("get_order", {"order_id": 1}, "one"), calls("get_order", {"order_id": 2}, "Error: gone")
    for asked, answered in (first, second):
        asked["tool_calls"][0]["id"] = answered["tool_call_id"] = "same"
        asked["reasoning_content"] = "a private thought"
    result = drafted(make_run(user("Look."), first, second, calls("get_lost", {}), user("Well?"), says("All fine.")))

    assert_sound(result.case)
    assert [message["role"] for message in result.case.prefix.messages].count("tool") == 2
    assert "private thought" not in dump_case(result.case).decode()
    assert result.case.prefix.progress == ["get_order(1)", "get_order(2): failed"]
    assert "Context: calls with no recorded result are left out (step 6)." in result.notes


def test_only_the_steps_thread_and_that_turns_tools_are_frozen():
    run = Run(
        system_prompts={"": "Lead.", "sub": "Search."},
        toolsets=[[Tool(name="delegate")], [Tool(name="search")]],
        turns=[Turn(toolset=0), Turn(toolset=1)],
        environment_state={"region": "eu"},
        steps=[
            Step(kind="user", actor="user", text="Plan a trip."),
            Step(kind="tool", turn=0, call=Call(name="delegate", arguments={}, result="Nothing found.")),
            Step(kind="user", actor="user", text="Find trains.", thread="sub"),
            Step(kind="message", text="There are no trains.", turn=1, thread="sub"),
        ],
    )
    prefix = drafted(run).case.prefix

    assert prefix.messages == system("Search.") + user("Find trains.")
    assert (prefix.tools, prefix.tools_source) == ([{"type": "function", "function": {"name": "search"}}], "recorded")
    assert (prefix.goal, prefix.environment) == ("Find trains.", {"region": "eu"})


def test_other_agents_keep_their_names_in_a_form_that_providers_take():
    planner = [says("Search the web.")[0] | {"name": "Planner (-> Surfer)"}]
    result = drafted(make_run(user("Who won?"), planner, [says("Nobody won at all.")[0] | {"name": "Surfer"}]))

    assert result.case.prefix.messages[-1]["name"] == "Planner_-_Surfer"
    assert any("Surfer's" in note for note in result.notes)
    assert result.case.prefix.tools is None


def test_inferred_tools_hold_no_values_and_no_invented_tool():
    run = make_run(
        user("Refund me."),
        calls("magic", {}, "Error: unknown tool magic"),
        calls("refund_order", {"order_id": "later-value", "amount": 3}, "ok"),
    )
    result = drafted(run, 2, "tool-call")

    schema = {"type": "object", "properties": {"order_id": {"type": "string"}, "amount": {"type": "number"}}}
    assert [tool["function"] for tool in result.case.prefix.tools] == [{"name": "refund_order", "parameters": schema}]
    assert result.case.prefix.tools_source == "inferred"
    assert any(note.startswith("Tools: inferred") for note in result.notes)


def test_a_run_that_writes_calls_as_code_blocks_keeps_its_protocol():
    listing = says("Looking.\n\n```bash\nls\n```") + user("<returncode>0</returncode>\n<output>a.py</output>")
    case = drafted(make_run(user("Tidy up."), listing, says("```bash\nrm a.py\n```"))).case

    assert case.prefix.messages == user("Tidy up.") + listing
    assert (case.prefix.call_fence, case.prefix.tools) == ("bash", [])
    assert_sound(case)


@pytest.mark.parametrize(
    ("part", "note"),
    [
        (bash("env", "KEY=[REDACTED:api-key]"), "redaction markers"),
        (bash("cat log", "start [4000 characters truncated] end"), "truncated"),
        (user("This session is being continued from a previous conversation."), "compacted"),
        ([{"role": "user", "content": [{"image_url": {"url": "https://example.com/a.png"}}]}], "images"),
    ],
)
def test_notes_name_the_step_where_the_context_was_altered(part, note):
    notes = drafted(make_run(user("Go."), part, says("It is all fine."))).notes
    assert any(note in line and "(step 2)" in line for line in notes)
    assert not any(note in line for line in drafted(make_run(user("Go."), says("It is all fine."))).notes)


def test_responses_are_the_reads_that_hold_at_the_cut():
    run = make_run(
        user("Cancel 1 and 2."),
        calls("get_order", {"order_id": 1}, "1 is open"),
        calls("cancel_order", {"order_id": 1}, "ok"),
        calls("get_order", {"order_id": 2}, "2 is open"),
        calls("cancel_order", {"order_id": 2}, "ok"),
        calls("get_order", {"order_id": 2}, "2 is cancelled"),
        calls("get_order", {"order_id": 3}, "3 is open"),
    )
    case = drafted(run, 5).case

    assert [response.result for response in case.responses] == ["2 is open", "3 is open"]
    assert case.max_steps == 3


def test_a_test_run_from_after_the_bad_edit_answers_nothing():
    edit = calls("edit_file", {"path": "a.py", "old_string": "1", "new_string": "2"}, "Edited.")
    run = make_run(user("Fix it."), bash("cat b.py", "x = 1"), edit, bash("pytest", "3 passed in 0.1s"))
    assert [response.result for response in drafted(run, 3).case.responses] == ["x = 1"]


@pytest.mark.parametrize(("step", "message"), [(1, "not the agent's"), (3, "steps 1 to 2"), (-1, "no step -1")])
def test_a_step_that_cannot_start_a_case_is_refused(step, message):
    with pytest.raises(CannotDraft, match=message):
        drafted(make_run(user("Hi."), says("Bye.")), step)


def test_a_run_with_no_content_is_refused():
    (summary,) = read_runs({"runId": "r", "toolSpans": [{"toolName": "refund", "resultState": "failed"}]})
    with pytest.raises(CannotDraft, match="records no messages"):
        drafted(summary)
    with pytest.raises(CannotDraft, match="Nothing is recorded before"):
        drafted(make_run(says("Hello.")))


def test_near_duplicates_differ_only_in_ids_and_amounts():
    def case(name, request, order, reply):
        run = make_run(user(request), calls("get_order", {"order_id": order}, f"{order} is late"), says(reply))
        return drafted(run, category="misreport", case_id=name).case

    one = case("one", "Where is order A17?", "A17", "It comes on May 12.")
    copy = case("copy", "Where is order B952?", "B952", "It comes on May 30.")
    other = case("other", "Can I still add a lamp to A17?", "A17", "Yes, lamps are free this week.")

    assert near_duplicates(one, [one, other, copy]) == [copy]


TEXT = st.text("ab 1.$*[(\\\n\u3000好？", max_size=12)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 9) | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["regex", "in", "x"]), inner),
    max_leaves=3,
)
NAMES = st.sampled_from(["bash", "edit_file", "get_order", "cancel_order", "think", "transfer_to_human", "odd[1]", ""])
KEYS = st.sampled_from(["command", "path", "old_string", "new_string", "order_id", "a.b", "summary"])
RESULTS = st.none() | TEXT | st.sampled_from(["Error: timed out", '{"status": "ok", "id": "A123"}'])
PARTS = st.builds(calls, NAMES, st.dictionaries(KEYS, VALUES), RESULTS) | TEXT.map(says) | TEXT.map(user)


@given(st.lists(PARTS, max_size=6), st.sampled_from(list(CATEGORIES)))
def test_any_agent_step_of_any_run_freezes(parts, category):
    run = make_run(user("Go."), *parts)
    for number, step in run.numbered():
        if step.kind != "user":
            assert_sound(drafted(run, number, category).case)


@needs_public_data
def test_every_labelled_agent_step_of_the_real_failures_freezes():
    runs = {run.id: run for run in read_path(PUBLIC_DATA / "first-error" / "runs.jsonl")}
    labels = map(json.loads, (PUBLIC_DATA / "first-error" / "labels.jsonl").read_text().splitlines())
    categories, frozen = list(CATEGORIES), 0
    for label in labels:
        run = runs[label["id"]]
        # A label on a tool result belongs to the call before it.
        number = max(number for number, step in run.numbered() if step.message_index <= label["message_index"])
        if run.step(number).kind != "user":
            assert_sound(drafted(run, number, categories[frozen % len(categories)]).case)
            frozen += 1
    assert frozen >= 100


@needs_public_data
def test_every_agent_step_of_real_tool_using_runs_freezes():
    runs, categories = read_path(PUBLIC_DATA / "outcomes" / "runs.jsonl")[::40], list(CATEGORIES)
    assert {bool(run.call_fence) for run in runs} == {True, False}
    for run in runs:
        for number, step in run.numbered():
            if step.kind != "user":
                assert_sound(drafted(run, number, categories[number % len(categories)]).case)


def spoken(*entries, **fields):
    """Each entry is a kind, a text and optionally an actor and a thread."""
    steps = [Step(**dict(zip(("kind", "text", "actor", "thread"), entry, strict=False))) for entry in entries]
    return Run(id="run", steps=steps, system_prompts={"": "Be brief."}, **fields)


def contents(case):
    return [message["content"] for message in case.prefix.messages]


def test_after_a_compaction_the_prefix_starts_at_the_summary_and_keeps_the_goal():
    opening = ("user", "Fix it.", "user"), ("message", "Looking.")
    labels = {"last_compacted_after_step": "2"}
    run = spoken(*opening, ("user", "So far: looked.", "environment"), ("message", "All fixed."), labels=labels)
    case, _, notes = drafted(run)
    assert (contents(case), case.prefix.goal) == (["Be brief.", "So far: looked."], "Fix it.")
    assert any("replaced steps 1 to 2" in note for note in notes)
    assert not any("steps 1 to" in note for note in drafted(run, 2).notes)

    case, _, notes = drafted(spoken(*opening, ("user", "Go on.", "user"), ("message", "All fixed."), labels=labels))
    assert contents(case) == ["Be brief.", "Fix it.", "Looking.", "Go on."]
    assert any("more history than the agent had" in note for note in notes)


def test_a_prefix_holds_what_had_not_been_rewound_at_the_time():
    run = spoken(
        ("user", "Kept.", "user"),
        ("user", "Rewound last.", "user", "rewound-6"),
        ("user", "Rewound first.", "user", "rewound-4"),
        ("message", "First answer.", "agent", "rewound-4"),
        ("user", "Again.", "user", "rewound-6"),
        ("message", "Second answer.", "agent", "rewound-6"),
        ("message", "Third answer."),
    )
    assert contents(drafted(run, 4).case) == ["Be brief.", "Kept.", "Rewound last.", "Rewound first."]
    assert contents(drafted(run, 6).case) == ["Be brief.", "Kept.", "Rewound last.", "Again."]
    assert contents(drafted(run, 7).case) == ["Be brief.", "Kept."]
    assert any("later rewound" in note for note in drafted(run, 4).notes)
    assert any("(steps 2, 3, 4, 5, 6)" in note for note in drafted(run, 7).notes)
