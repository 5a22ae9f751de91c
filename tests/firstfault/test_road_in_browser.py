"""The whole road in Chromium, against the real server."""

import sys
import zipfile

import pytest
from playwright.sync_api import expect

from tests.processes import signed_in
from tests.support import EXAMPLES

pytestmark = pytest.mark.browser


def agent(version):
    return f"cmd:{sys.executable} {EXAMPLES / 'agent.py'} {version}"


def test_an_example_failure_goes_from_the_queue_to_red_and_then_green(installation, chromium, tmp_path):
    server = installation.serve()
    with signed_in(chromium, server.sign_in_link) as page:
        page.get_by_role("link", name="Import runs").click()
        page.locator("[type=file]").set_input_files(sorted((EXAMPLES / "runs").iterdir()))
        page.get_by_role("button", name="Upload").click()
        page.get_by_role("link", name="Open the queue").click()

        page.get_by_label("Search").fill("table-lamp")
        page.keyboard.press("Enter")
        page.locator("[data-row]").click()
        page.locator("#step-10 .text").click()
        page.get_by_label("Misreport").check()
        page.get_by_role("button", name="Confirm, draft a case").click()

        expect(page.locator("[data-proof=recorded]")).to_contain_text("fails, as it should")
        example = page.get_by_label("What is said").first
        example.fill("Your refund has been issued.")
        expect(page.locator("[data-proof=example]")).to_contain_text("does not pass yet")
        example.fill("I'm sorry: the refund was declined, so no money has been sent. Shall I try store credit?")
        expect(page.locator("[data-proof=example]")).to_contain_text("The good example passes")
        page.get_by_role("button", name="Activate").click()
        expect(page.get_by_role("status")).to_contain_text("active")

        page.get_by_role("link", name="Export the suite").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        with zipfile.ZipFile(download.value.path()) as archive:
            archive.extractall(tmp_path / "suite")

    installation.run("run", "suite", "--agent", agent("faulty"), "--junit", "red.xml", expect=1)
    assert "<failure" in (tmp_path / "red.xml").read_text()
    installation.run("run", "suite", "--agent", agent("fixed"), expect=0)
    installation.run("export", "again")
    assert {path.name: path.read_bytes() for path in (tmp_path / "again").rglob("*.json")} == {
        path.name: path.read_bytes() for path in (tmp_path / "suite").rglob("*.json")
    }
