import json
import re
import time

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.redaction import PERSONAL_KINDS, Policy, PolicyError, StandIns, apply_policy, preview
from ingest.trajectory import Run, Step
from tests.support import calls, make_run, user

EVERYTHING = Policy(personal_data=list(PERSONAL_KINDS))
PERSONAL = [
    ("email", "ann.lee+shop@mail.corp.test"),
    ("email", "13912345678@mail.test"),
    ("phone", "13912345678"),
    ("phone", "+86 139-1234-5678"),
    ("phone", "１３９１２３４５６７８"),
    ("phone", "010-62345678"),
    ("phone", "(415) 555-2671"),
    ("phone", "415.555.2671"),
    ("phone", "415 555 2671"),
    ("phone", "+1 415 555 2671"),
    ("phone", "+44 20 7946 0958"),
    ("card", "4111 1111 1111 1111"),
    ("card", "5555555555554444"),
    ("card", "3782-822463-10005"),
    ("card", "6205500000000000004"),
    ("identity-number", "11010519491231002X"),
    ("identity-number", "078-05-1120"),
    ("ip-address", "203.0.113.9"),
    ("ip-address", "2001:db8::8a2e:370:7334"),
]
EXPORTED = [value for kind, value in PERSONAL if kind != "ip-address"]


@pytest.mark.parametrize(("kind", "value"), PERSONAL)
@pytest.mark.parametrize("template", ["It is §.", "我的是§，谢谢", '{"a": "b\\n§"}', 'got {"a": "b\\n§"}'])
def test_personal_data_is_removed_when_its_kind_is_chosen(kind, value, template):
    text = template.replace("§", value)
    assert apply_policy(text, EVERYTHING) == template.replace("§", f"[REDACTED:{kind}]")
    assert apply_policy(text, Policy()) is text


@pytest.mark.parametrize(
    "text",
    [
        "2024-05-15 15:00:00, 1715785200, 1715785200123, 0.13912345678",
        "order #W4111111111111111, credit_card_4421486, 4111 1111 1111 1112",
        "123e4567-e89b-12d3-a456-13912345678a",
        "git@github.com:a/b.git logo@2x.png react@18.2.0 @app.route",
        "127.0.0.1 version 1.2.3.4 1.2.3.4.5 a[1::2] 12:30:45",
    ],
)
def test_numbers_that_name_nobody_stay(text):
    assert apply_policy(text, EVERYTHING) == StandIns().replace(text) == text


def test_a_label_makes_plain_digits_personal():
    value = {"phoneNumber": 4155552671, "order": 4155552672, "note": "护照号：E12345678"}
    assert apply_policy(value, EVERYTHING) == {
        "phoneNumber": "[REDACTED:phone]",
        "order": 4155552672,
        "note": "护照号：[REDACTED:identity-number]",
    }


def test_a_policy_leaves_the_structure_of_a_run():
    run = make_run(user("acme user"), calls("acme_find", {"id": "acme"}, "ok"), id="acme-1")
    cleaned = apply_policy(run, Policy(patterns=["acme|user|tool"]))
    assert (cleaned.id, cleaned.goal) == ("acme-1", "[REDACTED:custom] [REDACTED:custom]")
    assert (cleaned.steps[1].kind, cleaned.steps[1].call.name) == ("tool", "acme_find")
    assert cleaned.steps[1].call.arguments == {"id": "[REDACTED:custom]"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"patterns": ["(a"]}, r"`\(a` is not valid: missing \)"),
        ({"patterns": ["(?<=a)b"]}, "no look-around"),
        ({"patterns": ["a*"]}, "matches the empty string"),
        ({"patterns": [r"\b"]}, "matches the empty string"),
        ({"patterns": ["a" * 1001]}, "longer than"),
        ({"patterns": ["a"] * 101}, "at most 100"),
        ({"personal_data": ["name"]}, "name"),
    ],
)
def test_a_bad_policy_is_refused_with_its_cause(fields, cause):
    with pytest.raises(PolicyError, match=cause):
        Policy(**fields)
    with pytest.raises(msgspec.ValidationError, match=cause):
        msgspec.convert(fields, Policy)


def test_the_preview_lists_what_was_replaced():
    shown = preview("EMP-12, a@b.test, password=" + "abc123xyz", Policy(patterns=[r"EMP-\d+"], personal_data=["email"]))
    assert shown.text == "[REDACTED:custom], [REDACTED:email], password=[REDACTED:password]"
    assert set(shown.replaced) == {("custom", "EMP-12"), ("email", "a@b.test"), ("password", "abc123xyz")}


TEXTS = st.lists(st.sampled_from([value for _, value in PERSONAL]) | st.text(max_size=5), max_size=5).map(", ".join)


@given(TEXTS)
def test_a_policy_keeps_json_valid_and_settles(text):
    policy = Policy(patterns=["[A-Z]{2}", '"'], personal_data=list(PERSONAL_KINDS))
    cleaned = apply_policy(json.dumps({"a": text, "b": 13912345678}), policy)
    assert json.loads(cleaned)["b"] == "[REDACTED:phone]"
    assert apply_policy(cleaned, policy) == cleaned


@pytest.mark.parametrize(("kind", "value"), [pair for pair in PERSONAL if pair[1] in EXPORTED])
def test_a_stand_in_is_of_the_same_kind_and_its_matcher_still_matches(kind, value):
    stand_ins = StandIns()
    case = stand_ins.replace({"text": value, "result": json.dumps([value]), "regex": rf"(?i){re.escape(value)}\b"})
    assert case["text"] != value
    assert json.loads(case["result"]) == [case["text"]]
    assert re.fullmatch(case["regex"], case["text"])
    assert apply_policy(case["text"], EVERYTHING) == f"[REDACTED:{kind}]"
    assert stand_ins.replaced == [(kind, value, case["text"], 3)]


def test_a_pattern_that_allows_any_spacing_gets_the_same_stand_in():
    card = "4539 1488 0343 6467"
    case = StandIns().replace({"text": card, "regex": card.replace(" ", r"\s+")})
    assert case["text"] != card
    assert re.fullmatch(case["regex"], case["text"])


def test_one_value_has_one_stand_in_however_it_is_written():
    stand_ins = StandIns()
    spellings = ["call 4155552671", {"phone": 4155552671}, '{"n": 4155552671}', "+1 (415) 555-2671", r"415-?555-?2671"]
    assert stand_ins.replace(spellings) == [
        "call 2025550101",
        {"phone": 2025550101},
        '{"n": 2025550101}',
        "+1 (202) 555-0101",
        r"202-?555-?0101",
    ]
    assert stand_ins.replace(["Ann@B.test", {"ann@b.test": 1}]) == ["person1@example.com", {"person1@example.com": 1}]
    assert stand_ins.replace([13912345678, "+8613912345678"]) == [15400000002, "+8615400000002"]


def test_a_stand_in_does_not_depend_on_its_original():
    assert StandIns().replace("ann@a.test 13912345678") == StandIns().replace("bob@b.test 18887654321")


@given(st.lists(st.integers(13000000000, 19999999999) | st.integers(15400000000, 15400000005), unique=True))
def test_different_values_never_share_a_stand_in_or_keep_an_original(numbers):
    replaced = StandIns().replace(numbers)
    assert len(set(replaced) - set(numbers)) == len(numbers)


@given(TEXTS)
def test_no_original_survives_an_export(text):
    exported = json.loads(StandIns().replace(json.dumps([text])))[0]
    assert not [value for value in EXPORTED if value in exported]


@pytest.mark.parametrize("unit", ["a.", "a@", "1", "1 ", "+1", "\\", "a:", "phone "])
def test_hostile_text_takes_linear_time(unit):
    def cost(size):
        text = unit * (size // len(unit)) + "@ 123"
        start = time.process_time()
        StandIns().replace(apply_policy(text, EVERYTHING))
        return time.process_time() - start

    assert cost(40_000) < 24 * cost(5_000) + 0.05


def test_a_pattern_of_digits_leaves_figures_and_thread_names():
    run = Run(latency_ms=1200.0, system_prompts={"7": "room 7"}, steps=[Step(kind="user", thread="7", message_index=7)])
    expected = msgspec.structs.replace(run, system_prompts={"7": "room [REDACTED:custom]"})
    assert apply_policy(run, Policy(patterns=[r"\d+"])) == expected
