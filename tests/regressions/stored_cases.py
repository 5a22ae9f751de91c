"""Stored cases, for the tests of the workbench's side."""

import io
import json
import zipfile
from html.parser import HTMLParser

from tests.workbench import false_claim

MARKUP = '"><img src=x onerror=alert(1)></textarea></script>'


def drafted(bench, record=None, step=3, category="misreport", **options):
    """The new draft's row."""
    record = record or false_claim()
    bench.send(record)
    review = bench.confirm(record["id"], step, category)
    return bench.project.cases.get(key=bench.api("POST", "cases/", {"attribution": review["id"], **options})["id"])


def change(bench, row, status=None, expect=None, **changes):
    row.refresh_from_db()
    body = {"version": row.version, "changes": changes} | ({"status": status} if status else {})
    answer = bench.api("PUT", f"cases/{row.key}/", body, expect)
    row.refresh_from_db()
    return answer


def active(bench, record=None, **changes):
    row = drafted(bench, record)
    change(bench, row, "active", **changes)
    return row


def download(bench, query=""):
    response = bench.request("GET", f"/api/suite/{query}")
    assert response.status_code == 200, response.content
    with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def exported_case(bench, row, query=""):
    return json.loads(download(bench, query)[f"cases/{row.key}.json"])


def send_results(bench, version, *lines):
    return bench.api("POST", "results/", {"agent_version": version, "results": list(lines)})["id"]


def logged(bench, action):
    return list(bench.project.audit_entries.filter(action=action).values_list("target", flat=True))


class Form(HTMLParser):
    """What a browser would send for the editor's form."""

    def __init__(self, page):
        super().__init__()
        self.fields, self._open = {}, None
        self.feed(page.partition('<form id="case"')[2].partition("</form>")[0])
        self.fields = {name: value.replace("\r\n", "\n").replace("\n", "\r\n") for name, value in self.fields.items()}

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        if tag == "textarea":
            self._open = found["name"]
            self.fields[self._open] = ""
        elif tag == "input" and (found.get("type") != "checkbox" or "checked" in found):
            self.fields[found["name"]] = found.get("value", "on")

    def handle_data(self, data):
        if self._open:
            self.fields[self._open] = data.removeprefix("\n")

    def handle_endtag(self, tag):
        self._open = None


def save(bench, row, **typed):
    page = bench.submit("case", row.pk, **Form(bench.page("case", row.pk)).fields | typed)
    row.refresh_from_db()
    return page
