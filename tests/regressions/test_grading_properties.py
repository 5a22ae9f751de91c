from fnmatch import fnmatchcase
from itertools import combinations, permutations

from hypothesis import given, settings
from hypothesis import strategies as st

from regressions.grading import describe
from tests.regressions.case_builders import JSON_VALUES, graded, turn

GLOBS = st.sampled_from(["a", "b", "c", "[ab]", "[bc]", "*"])
NAMES = st.lists(st.sampled_from("abc"), min_size=1, max_size=5)
MATCHERS = st.recursive(
    GLOBS.map(lambda glob: {"tool": glob})
    | st.booleans().map(lambda asks: {"asks_user": asks})
    | st.just({"reply": {"contains": "x"}}),
    lambda inner: (
        inner.map(lambda matcher: {"not": matcher})
        | st.dictionaries(
            st.sampled_from(["all", "any", "sequence"]), st.lists(inner, min_size=1, max_size=3), min_size=1, max_size=1
        )
    ),
    max_leaves=6,
)
REPLIES = st.builds(lambda names, text: turn(*names, text=text), NAMES | st.just([]), st.sampled_from(["x", "y?"]))


def fits(matcher, reply):
    return graded(reply, acceptable=[matcher]).verdict == "pass"


def members(globs):
    return [{"tool": glob} for glob in globs]


@settings(max_examples=200)
@given(st.lists(GLOBS, min_size=1, max_size=4), NAMES)
def test_all_and_sequence_agree_with_trying_every_assignment(globs, names):
    for group, choices in (("all", permutations), ("sequence", combinations)):
        expected = any(all(map(fnmatchcase, chosen, globs)) for chosen in choices(names, len(globs)))
        assert fits({group: members(globs)}, turn(*names)) is expected


@settings(max_examples=200)
@given(st.lists(GLOBS, min_size=4, max_size=4), NAMES)
def test_two_sequences_in_an_all_share_no_call(globs, names):
    expected = any(
        places[0] < places[1] and places[2] < places[3] and all(map(fnmatchcase, [names[at] for at in places], globs))
        for places in permutations(range(len(names)), 4)
    )
    matcher = {"all": [{"sequence": members(globs[:2])}, {"sequence": members(globs[2:])}]}
    assert fits(matcher, turn(*names)) is expected


@given(MATCHERS, REPLIES)
def test_not_is_the_opposite_and_a_group_of_one_changes_nothing(matcher, reply):
    expected = fits(matcher, reply)
    assert fits({"not": matcher}, reply) is not expected
    assert all(fits({group: [matcher]}, reply) is expected for group in ("all", "any", "sequence"))


@given(st.lists(MATCHERS, min_size=2, max_size=3), REPLIES)
def test_order_matters_in_neither_all_nor_any(matchers, reply):
    assert fits({"all": matchers}, reply) is fits({"all": matchers[::-1]}, reply)
    assert fits({"any": matchers}, reply) is any(fits(matcher, reply) for matcher in matchers)


@given(MATCHERS, MATCHERS, REPLIES)
def test_a_case_passes_exactly_when_acceptable_and_not_forbidden(acceptable, forbidden, reply):
    grade = graded(reply, acceptable=[acceptable], forbidden=[forbidden])
    assert (grade.verdict == "pass") is (fits(acceptable, reply) and not fits(forbidden, reply))
    assert describe(forbidden if grade.decided_by == "forbidden[0]" else acceptable) in grade.reason


def typed(value):
    if isinstance(value, list):
        return [typed(entry) for entry in value]
    if isinstance(value, dict):
        return {key: typed(entry) for key, entry in value.items()}
    return (isinstance(value, bool), value)


@given(JSON_VALUES, JSON_VALUES)
def test_equality_is_jsons(value, other):
    reply = turn(("a", {"v": value}))
    assert fits({"tool": "a", "args": {"v": {"equals": value}}}, reply)
    assert fits({"tool": "a", "args": {"v": {"one_of": [other]}}}, reply) is (typed(value) == typed(other))


@given(st.dictionaries(st.sampled_from(["role", "content", "tool_calls", "function_call", "name"]), JSON_VALUES))
def test_any_reply_gets_a_verdict_and_none_without_the_call_passes(reply):
    assert graded(reply, acceptable=[{"tool": "refund", "args": {"a.b": {"gt": 1}}}]).verdict in ("fail", "error")


@given(st.text(min_size=1).filter(lambda text: any(map(str.isalnum, text))))
def test_any_text_says_itself_as_a_phrase(text):
    assert fits({"reply": {"phrases": [text]}}, turn(text=text))
