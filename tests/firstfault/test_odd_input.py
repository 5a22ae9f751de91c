"""Odd input gets a clear refusal."""

import json

import pytest

from regressions.cases import CaseError
from regressions.cases.suites import case_files, read_case
from tests.support import EXAMPLES

SUITE = EXAMPLES / "suite"


def test_a_deeply_nested_case_file_is_refused():
    case = json.loads(case_files(SUITE)[0].read_bytes())
    case["prefix"]["environment"] = {"deep": json.loads("[" * 300 + "]" * 300)}
    with pytest.raises(CaseError, match="nested too deeply"):
        read_case(json.dumps(case).encode())


def test_a_nul_in_a_path_query_or_form_is_refused(bench):
    for answer in (
        bench.request("GET", "/api/runs/a%00b/"),
        bench.request("GET", "/api/runs/?q=a%00b"),
        bench.browser.post(bench.url("bulk"), {"assignee": "a\0b"}),
    ):
        assert (answer.status_code, "NUL" in answer.text) == (400, True)


def test_deep_nesting_and_options_are_refused_plainly(bench):
    deep = json.loads('{"a":' * 600 + "1" + "}" * 600)
    assert "nested" in bench.api("PUT", "rules/settings/", {"tools": deep}, expect=400)["detail"]
    assert bench.request("OPTIONS", "/api/privacy/").status_code == 405
