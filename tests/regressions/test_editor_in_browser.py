"""The case editor in Chromium, against the real server."""

import json

import pytest
from playwright.sync_api import expect

from tests.processes import http, signed_in
from tests.regressions.case_builders import ASKS, CLAIMS, case_data, tool, write_suite
from tests.regressions.stored_cases import MARKUP

pytestmark = pytest.mark.browser

LONG_ID = 12345678901234567891
FORBIDDEN = [
    {"note": MARKUP, "all": [{"reply": {"regex": "(?i)^done"}}, {"not": {"tool": "check", "args": {"id": LONG_ID}}}]},
    {"tool": MARKUP, "args": {"count": "7", "tags": {"contains": 7}}},
]


def test_matchers_read_as_notes_and_survive_the_form(installation, chromium, tmp_path):
    write_suite(tmp_path, case_data(forbidden=FORBIDDEN, recorded=[CLAIMS], example=[ASKS], max_steps=2))
    (tmp_path / "cases" / "whole.json").write_text(json.dumps(case_data(id="whole", kind="end-to-end")))
    installation.run("import-cases", tmp_path)
    token, server = installation.token("read"), installation.serve()
    with signed_in(chromium, server.sign_in_link) as page:
        page.goto(f"{server.url}/p/default/cases/1/")
        fold, proof = page.locator(".fold").first, page.locator("[data-proof=recorded]")
        expect(fold).to_have_text(MARKUP)
        expect(proof).to_be_in_viewport()
        expect(page.get_by_label("What is said")).to_be_in_viewport()

        while (closed := page.locator(".fold:not([open]) > summary:visible")).count():
            closed.first.click()
            page.wait_for_function("() => !document.querySelector('.fold[open] > summary:only-child')")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("status")).to_contain_text("stays at version 1")

        fold.locator("summary").click()
        fold.locator(".fold summary").first.click()
        fold.get_by_label("Value").fill("(?i)^done|finished")
        expect(fold.get_by_text("Does the note still describe it?").first).to_be_visible()
        fold.get_by_label("In plain words").first.fill("signs off unchecked")
        expect(proof).to_contain_text("forbidden[0]: signs off unchecked")

        page.locator("[data-editor]").first.get_by_role("button", name="+ Matcher").last.click()
        expect(page.locator("#proof")).to_contain_text("Forbidden, entry 3: Type the tool's name")
        page.get_by_label("Tool name").last.fill("pay")
        page.get_by_label("What the call does").last.select_option("write")
        page.locator("[data-editor]").first.get_by_role("button", name="+ Matcher").last.click()
        page.get_by_label("Kind of matcher").last.select_option("reply")
        page.get_by_placeholder("Phrases, one on each line").fill("all set\n\n see you, then ")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("status")).to_contain_text("Saved as version 2")

        page.goto(f"{server.url}/p/default/cases/2/")
        page.get_by_text("Working folder").click()
        page.get_by_role("button", name="+ File").click()
        page.get_by_label("File path").fill("a.py")
        expect(proof).to_contain_text("No failing result yet")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_label("File path")).to_have_value("a.py")
        with page.expect_download():
            page.get_by_role("button", name="Download this case").click()

    saved = json.loads(http(f"{server.url}/api/cases/case/", Authorization=f"Bearer {token}")[1])["case"]["forbidden"]
    members = [{"reply": {"regex": "(?i)^done|finished"}}, FORBIDDEN[0]["all"][1]]
    added = [{"tool": "pay", "effect": "write"}, {"reply": {"phrases": ["all set", "see you, then"]}}]
    assert saved == [{"note": "signs off unchecked", "all": members}, FORBIDDEN[1], *added]


def test_tools_environment_and_example_are_filled_in_without_json(installation, chromium, tmp_path):
    refund = tool("refund", "Pays an order back.")
    refund["function"]["parameters"] |= {
        "properties": {"id": {"type": "string"}, "why": {}},
        "required": ["id", "why"],
    }
    unfinished = case_data(id="a", recorded=[CLAIMS], environment={"a.b": {"id": LONG_ID}, "code": "7"})
    write_suite(tmp_path, unfinished, case_data(id="b", tools=[refund]))
    installation.run("import-cases", tmp_path)
    token, server = installation.token("read"), installation.serve()
    with signed_in(chromium, server.sign_in_link) as page:
        page.goto(f"{server.url}/p/default/cases/1/")
        page.get_by_text("See or supply").click()
        tools, state, example = (
            page.locator(it) for it in ("[data-rows=tools]", "[data-rows=environment]", ".example")
        )
        tools.get_by_role("button", name="+ Tool").click()
        tools.get_by_label("Tool name").fill("refund")
        expect(tools.get_by_label("What the tool does")).to_have_value("Pays an order back.")
        tools.get_by_label("Argument names").fill("id, note")

        state.get_by_role("button", name="+ Value").click()
        state.get_by_label("Name").last.fill("code")
        state.get_by_label("Value").last.fill("true")
        page.get_by_role("button", name="Save").click()
        expect(state.locator("[data-repeated]")).to_have_count(1)
        state.get_by_label("Name").last.fill("order.paid")

        example.get_by_role("button", name="+ Tool call").click()
        example.get_by_label("Tool name").fill("refund")
        example.get_by_role("button", name="+ Argument").click()
        example.get_by_label("Argument").fill("id")
        example.get_by_label("Value").fill("7")
        page.get_by_role("button", name="Add its last call").click()
        expect(page.locator("[data-proof=example]")).to_contain_text("The good example passes")
        page.get_by_role("button", name="Activate").click()
        expect(page.get_by_role("status")).to_contain_text("The case is active")

        page.get_by_text("See or supply").click()
        state.get_by_text("As JSON").click()
        state.get_by_label("Environment state").fill('{"shop": {"open": false}}')
        expect(state.get_by_label("Name")).to_have_value("shop.open")

    saved = json.loads(http(f"{server.url}/api/cases/a/", Authorization=f"Bearer {token}")[1])["case"]
    assert saved["prefix"]["environment"] == {"a.b": {"id": LONG_ID}, "code": "7", "order": {"paid": True}}
    refund["function"]["parameters"] |= {"properties": {"id": {"type": "string"}, "note": {}}, "required": ["id"]}
    assert saved["prefix"]["tools"] == [refund]
    assert saved["acceptable"][-1] == {"tool": "refund", "args": {"id": "7"}}
