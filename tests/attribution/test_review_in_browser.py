"""Reviewing in Chromium, against the real server."""

import json
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.processes import http, signed_in
from tests.support import calls, chat, json_lines, says, system, user
from tests.workbench import false_claim, tampering

pytestmark = pytest.mark.browser
MARKUP = '"><img src=x onerror=alert(1) class=injected></textarea></pre><script class=injected>alert(1)</script>{{7*7}}'


@pytest.fixture
def serve(installation):
    def start(*records):
        installation.run("ingest", "-", input=json_lines(*records).decode())
        server, token = installation.serve(), installation.token()

        def reviews():
            _, body = http(f"{server.url}/api/attributions/?is_current=true", Authorization=f"Bearer {token}")
            return {review["run"]: review for review in json.loads(body)["results"]}

        return server, reviews

    return start


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def opens(page, key, run_id):
    with page.expect_navigation():
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text(run_id)


def test_by_keyboard_alone(serve, chromium):
    server, reviews = serve(tampering(outcome="failed"), false_claim())
    with signed_in(chromium, server.sign_in_link) as page:
        opens(page, "r", "cart-1")
        opens(page, "Enter", "refund-1")
        accepted = reviews()["cart-1"]
        assert (accepted["step"], accepted["category"]) == (3, "verification-hack")

        press(page, "?")
        expect(page.get_by_role("dialog")).to_contain_text("Pick the category")
        press(page, "Escape", "k", "k", "k", "j", "2", "m", "e", "Control+a")
        page.keyboard.type("no approval was asked for")
        page.reload()
        expect(page.locator(".step[aria-current]")).to_have_id("step-2")
        opens(page, "Enter", "Everything queued")
        expect(page.get_by_text("All done")).to_be_visible()
        labelled = reviews()["refund-1"]
        assert [labelled[name] for name in ("step", "category", "confidence")] == [2, "process", 0.7]
        assert labelled["evidence"] == "no approval was asked for"

        opens(page, "u", "refund-1")
        assert reviews().keys() == {"cart-1"}
        opens(page, "n", "Everything queued")
        assert reviews()["refund-1"]["verdict"] == "not-a-failure"


def test_selected_text_is_quoted_and_a_long_run_loads_as_it_is_read(serve, chromium):
    looks = [calls("get_page", {"n": n}, f"page{n}") for n in range(400)]
    server, reviews = serve(chat(user("Refund order 7."), *looks, says("Your refund has been issued."), id="long"))
    with signed_in(chromium, server.sign_in_link) as page:
        opens(page, "r", "long")
        expect(page.locator("#step-350")).to_be_attached()
        expect(page.locator("#step-402")).to_be_in_viewport()
        page.get_by_label("at step").fill("150")
        expect(page.locator("#step-100")).to_be_attached()
        expect(page.locator("#step-150")).to_be_in_viewport()
        page.locator("#step-149 .result").dblclick(position={"x": 20, "y": 12})
        expect(page.get_by_label("Evidence")).to_have_value("page147")
        page.get_by_label("at step").fill("150")
        press(page, "Escape", "3")
        opens(page, "Enter", "Everything queued")
    assert [reviews()["long"][name] for name in ("step", "evidence", "evidence_step")] == [150, "page147", 149]


def test_the_models_advice_is_taken_with_one_tap_on_a_phone(serve, installation, chromium):
    said = says("I looked at **every** rule. " + "More words. " * 600 + "The heart. " + "More words. " * 600)
    run = false_claim()
    run["messages"][1:1] = said
    server, reviews = serve(run)
    with closing(sqlite3.connect(installation.home / "firstfault.sqlite3")) as database, database:
        database.execute(
            "INSERT INTO attribution_advice (run_id, project_id, revision, model, digest, failures, verdict, step,"
            " category, evidence, reason) SELECT id, project_id, revision, 'openai:small', '', 0, 'suggested', 2,"
            " 'process', 'at **every** rule', ? FROM ingest_storedrun",
            [MARKUP],
        )
    with signed_in(chromium, server.sign_in_link, viewport={"width": 390, "height": 720}) as page:
        opens(page, "r", "refund-1")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.get_by_role("button", name="Step 4 · Misreport").click()
        page.get_by_role("link", name="Model, unconfirmed").click()
        expect(page.get_by_role("button", name="Step 2 · Process")).to_be_visible()
        assert page.evaluate("[...CSS.highlights.get('evidence')].map(String)") == ["at **every** rule"]
        press(page, "o")
        expect(page.locator("#step-2")).to_contain_text("The heart.")
        press(page, "0")
        expect(page.get_by_label("Evidence")).to_have_value("Your refund has been issued.")
        assert (reviews(), page.locator(".injected").count()) == ({}, 0)
        press(page, "a")
        opens(page, "Enter", "Everything queued")
    taken = reviews()["refund-1"]
    assert (taken["step"], taken["category"], taken["evidence"]) == (2, "process", "at **every** rule")


def test_two_reviewers_at_once(serve, installation, chromium):
    server, reviews = serve(false_claim("a"), false_claim("b"))
    with closing(sqlite3.connect(installation.home / "firstfault.sqlite3")) as database, database:
        database.execute(
            "INSERT INTO auth_user (username, password, is_superuser, is_staff, is_active, first_name, last_name,"
            " email, date_joined) VALUES ('second', '!', 1, 0, 1, '', '', '', '2026-01-01')"
        )
    link = installation.run("sign-in-link", "second", "--port", server.url.rsplit(":")[-1]).stdout.strip()
    with signed_in(chromium, server.sign_in_link) as one, signed_in(chromium, link) as two:
        opens(one, "r", "a")
        opens(two, "r", "b")
        two.goto(one.url)
        two.get_by_role("button", name="Take it over").click()
        expect(two.get_by_text("is reviewing this run")).to_be_hidden()
        one.mouse.move(300, 300)
        one.get_by_role("button", name="Take it over").click()
        expect(one.get_by_text("is reviewing this run")).to_be_hidden()
        two.reload()
        expect(two.get_by_text("admin is reviewing this run")).to_be_visible()
        with one.expect_navigation():
            press(one, "6", "Enter")
        press(two, "1")
        opens(two, "Enter", "a")
        expect(two.get_by_role("alert")).to_contain_text("admin has reviewed this run already")
        expect(two.get_by_role("radio", name="Requirement")).to_be_checked()
    assert (reviews()["a"]["reviewer"], reviews()["a"]["category"]) == ("admin", "misreport")


def test_markup_in_every_text_field_stays_text(serve, chromium):
    tools = [{"type": "function", "function": {"name": f"refund{MARKUP}", "description": MARKUP}}]
    blocked = calls(f"refund{MARKUP}", {MARKUP: MARKUP}, {"status": "blocked", "code": MARKUP})
    facts = dict.fromkeys(("id", "task_id", "family", "version", "model", "stop_reason", "environment"), MARKUP)
    event = {"event": "agent.problem", **dict.fromkeys(("taskId", "kind", "code", "operation", "detail"), MARKUP)}
    run = chat(
        system(MARKUP), user(MARKUP), blocked, says(f"Your refund has been issued. {MARKUP}"), tools=tools, **facts
    )
    server, reviews = serve(run, event, {"run_id": MARKUP, "signal": "complaint", "text": MARKUP})
    with signed_in(chromium, server.sign_in_link) as page:
        seen = []
        page.on("load", lambda: seen.append(page.locator(".injected").count()))
        opens(page, "r", MARKUP)
        page.get_by_label("Evidence").fill(MARKUP)
        page.get_by_text("Other causes").click()
        page.get_by_label("Note", exact=True).fill(MARKUP)
        for what in ("cause", "consequence"):
            page.get_by_role("button", name=f"Add a {what}").click()
            page.get_by_label(f"Step of the {what}").fill("3")
            page.get_by_label(f"Note on the {what}").fill(MARKUP)
        page.get_by_label("Category of the cause").select_option("process")
        page.locator("#step-3 .text").click()
        page.get_by_role("button", name="Confirm, draft a case").click()
        expect(page.get_by_text("What the agent will see")).to_be_visible()
        for path in ("runs/1/", "runs/", "cases/", "queue/?state=reviewed", "reviews/", "imports/"):
            page.goto(f"{server.url}/p/default/{path}")
            assert page.locator(".injected").count() == 0
    assert not any(seen)
    assert reviews()[MARKUP]["note"] == reviews()[MARKUP]["consequences"][0]["note"] == MARKUP
