"""Learning from confirmed first errors, and the figures of the reviews page."""

from attribution.models import Precedent
from tests.support import calls, chat, json_lines, says, user
from tests.workbench import clean, false_claim, tampering


def booking(run_id, city="Oslo"):
    """No rule fires, and nothing points at the search in step 2."""
    return chat(
        user(f"Please book the cheapest refundable hotel in {city}."),
        calls("search_hotels", {"city": city, "filter": "lowest price only"}, {"hotels": ["Birch", "Pine"]}),
        calls("get_hotel", {"name": "Birch"}, {"name": "Birch", "free": True}),
        calls("book_hotel", {"name": "Birch"}, {"status": "success"}),
        says("Birch is booked."),
        id=run_id,
    )


def first_suggestion(bench, run_id):
    best = bench.get(f"runs/{run_id}/")["suggestions"][0]
    return best["step"], best["category"]


def test_a_confirmed_first_error_informs_similar_runs_until_it_is_undone(bench):
    bench.send(booking("one"), booking("two", "Rome"), tampering())
    before, unrelated = first_suggestion(bench, "two"), bench.get("runs/cart-1/")["suggestions"]
    assert before[0] != 2

    review = bench.confirm("one", 2, "incomplete-change")

    assert first_suggestion(bench, "two") == (2, "incomplete-change")
    (similar,) = bench.get("runs/two/")["similar"]
    assert (similar["step"], similar["attribution"]["id"]) == (2, review["id"])
    page = bench.page("run", bench.run_pk("two"))
    assert "Incomplete change in one" in page
    assert 'data-focus="2"' in page
    assert bench.get("runs/cart-1/")["suggestions"] == unrelated
    assert bench.get("runs/one/")["similar"] == []

    bench.api("POST", f"attributions/{review['id']}/undo/")
    assert first_suggestion(bench, "two") == before


def test_unsure_reviews_other_projects_and_deleted_runs_teach_nothing(bench):
    other = type(bench)("other")
    other.send(booking("elsewhere"))
    other.confirm("elsewhere", 2, "process")
    bench.send(booking("unsure"), booking("deleted"), booking("new"))
    bench.confirm("unsure", 2, "process", confidence=0.3)
    bench.confirm("deleted", 2, "process")
    bench.api("DELETE", "runs/deleted/")

    assert bench.get("runs/new/")["similar"] == []
    assert not Precedent.objects.filter(attribution__run__key="deleted").exists()


def test_acceptance_counts_what_was_suggested_at_the_time_and_no_imports(bench):
    one = bench.member("one")
    bench.send(*(tampering(key) for key in "abcde"), clean())
    stated = bench.get("runs/a/")["suggestions"][0]["confidence"]
    one.confirm("a", *first_suggestion(bench, "a"))
    one.confirm("b", first_suggestion(bench, "b")[0], "process")
    bench.confirm("c", 1, "requirement")
    bench.api("POST", "attributions/", {"run": "clean-1", "verdict": "not-a-failure"})
    bench.api("POST", "attributions/import/", json_lines({"run": "d", "step": 3, "category": "process"}))
    bench.api("POST", "candidates/assign/", {"runs": ["a", "e"], "assignee": "one"})

    figures = bench.get("attributions/figures/")

    assert [figures["acceptance"][name] for name in ("reviews", "same_step", "same_step_and_category")] == [3, 2, 1]
    assert sum(band["reviews"] for band in figures["bands"]) == 3
    assert next(band for band in figures["bands"] if band["low"] <= stated < band["high"])["same_step_and_category"]
    counted = ("today", "attributed", "not_a_failure", "assigned")
    people = {person["reviewer"]: [person[name] for name in counted] for person in figures["reviewers"]}
    assert people == {"one": [2, 2, 0, 1], "shop-admin": [2, 1, 1, 0]}
    assert "kept its step in <b>67%</b>, and its category too in <b>33%</b>" in bench.page("reviews")
    assert "kept its step in <b>100%</b>" in bench.page("reviews", reviewer="one")


def test_the_reviews_page_filters_in_a_constant_number_of_queries(bench, django_assert_max_num_queries):
    assert "No reviews yet" in bench.page("reviews")
    bench.send(*(false_claim(f"refund-{number}", family="billing") for number in range(20)), tampering())
    for number in range(20):
        bench.confirm(f"refund-{number}", 3, "misreport")
    bench.confirm("cart-1", 3, "verification-hack", note="改了断言")

    with django_assert_max_num_queries(14):
        assert bench.page("reviews").count("data-row") == 21
    assert bench.page("reviews", family="billing").count("data-row") == 20
    assert bench.page("reviews", q="断言").count("data-row") == 1
    assert [bench.page("reviews", q=words).count("data-row") for words in ("refund-1", "Fund-1")] == [1, 11]
    assert "is not valid" in bench.page("reviews", category="other")
