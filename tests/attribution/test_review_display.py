"""How steps are shown, and how seldom a run is screened to show them."""

import html
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attribution.models import KeptReading
from attribution.review import markup, studies
from attribution.review.erasing import forget_advice_and_readings
from tests.support import bash, calls, chat, says, user
from tests.workbench import false_claim, tampering

OWN_TAGS = re.compile(r'</?(?:i|b|code)>|<code class="block">')
MARKED_UP = st.lists(st.sampled_from([*"`*\n#<>&\"': a字", "```", "**", "<b>", "# "])).map("".join)
JSON = st.recursive(
    st.none() | st.integers() | st.text('ab 字"\\', max_size=60),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('ab"', max_size=9), inner),
)


@given(MARKED_UP, st.sampled_from([markup.prose, markup.data]))
def test_styling_adds_only_its_own_tags_and_keeps_every_character(text, style):
    bare = OWN_TAGS.sub("", style(text))
    assert "<" not in bare
    assert html.unescape(bare) == text


@given(st.lists(JSON))
def test_laying_json_out_keeps_its_values(value):
    assert json.loads(markup.laid_out(json.dumps(value))) == value


def test_json_is_shown_with_its_numbers_as_written_and_its_escapes_resolved():
    assert (
        markup.laid_out('{"fee":12.50,"fee":1e3,"city":"\\u5317\\u4eac"}')
        == '{"fee": 12.50, "fee": 1e3, "city": "北京"}'
    )


@pytest.mark.parametrize(
    ("goal", "request_"),
    [
        ("<pr_description>\nRead the following PR text:\nSums are off\n</pr_description>\nYou are…", "Sums are off"),
        ("Context first. <task>修复登录</task>", "修复登录"),
        ("Rename the following: a, b", "Rename the following: a, b"),
    ],
)
def test_the_goal_is_taken_out_of_its_template(goal, request_):
    assert markup.request_in(goal) == request_


def test_wrappings_and_diff_headers_are_left_off_the_page(bench):
    run = tampering()
    run["messages"] += bash("make", "<returncode>2</returncode>\n<output>\nNo rule\n</output>")
    bench.send(run)
    page = bench.page("run", bench.run_pk("cart-1"))
    assert ("exit 2" in page, "No rule" in page, "returncode" in page, "@@" in page) == (True, True, False, False)


def test_a_removed_sql_comment_is_not_taken_for_a_diff_header(bench):
    edit = {"path": "ledger.sql", "old_string": "SELECT 1;\n-- keep the audit rows", "new_string": "SELECT 2;"}
    bench.send(chat(user("Tidy the query."), calls("edit_file", edit, "Edited."), says("Tidied."), id="sql"))
    assert "--- keep the audit rows" in bench.page("run", bench.run_pk("sql"))


@pytest.fixture
def screenings(monkeypatch):
    screened, read_content = [], studies.read_content
    monkeypatch.setattr(
        studies, "read_content", lambda row, *rest: screened.append(row.key) or read_content(row, *rest)
    )
    return screened


def test_a_long_run_is_screened_again_only_when_it_or_the_rules_change(bench, screenings):
    looks = [calls("get_page", {"n": n}, f"page{n}") for n in range(300)]
    run = chat(user("Refund order 7."), *looks, says("Your refund has been issued."), id="long")
    bench.send(run)
    pk = bench.run_pk("long")
    assert "unsupported-claim" in bench.page("run", pk)
    screenings.clear()

    # As in another process.
    studies.forget_readings([])
    assert "unsupported-claim" in bench.page("run", pk)
    assert screenings == []

    bench.submit("mute", mute="unsupported-claim")
    assert "unsupported-claim" not in bench.page("run", pk)
    bench.send({**run, "messages": [*run["messages"], *user("Where is my money?")]})
    assert "Where is my money?" in bench.page("run", pk, step=303)
    forget_advice_and_readings(bench.project.runs.all())
    assert not KeptReading.objects.exists()


def test_the_next_run_is_read_ahead_and_not_leased(bench, screenings):
    bench.send(false_claim("a"), false_claim("b"))
    bench.page("next-run")
    assert bench.browser.get(bench.url("prepare-next", bench.run_pk("a"))).status_code == 204
    assert screenings == ["a", "b"]

    two = bench.member("two")
    assert "<h1>b</h1>" in two.page("next-run")
    assert screenings == ["a", "b"]


def test_the_api_skips_renews_and_takes_over(bench):
    one, two = bench.member("one"), bench.member("two")
    bench.send(false_claim("a"), false_claim("b"))
    assert one.api("POST", "candidates/next/?after=a")["run"] == "b"
    assert one.api("POST", "candidates/lease/", {"run": "b"})["leased_by"] == "one"
    two.api("POST", "candidates/lease/", {"run": "b"}, expect=409)
    assert two.api("POST", "candidates/lease/", {"run": "b", "take_over": True})["leased_by"] == "two"
