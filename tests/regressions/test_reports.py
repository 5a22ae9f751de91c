import re

from hypothesis import example, given
from hypothesis import strategies as st
from junitparser import JUnitXml
from markdown_it import MarkdownIt

from regressions.gate import Waiver, decide
from regressions.gate.reports import markdown_decision, terminal_decision
from regressions.runner.reports.junit import junit_report
from regressions.runner.reports.markdown import markdown_report
from regressions.runner.reports.terminal import terminal_report
from regressions.runner.results import CaseResult

RESULTS = [
    CaseResult(id="fine", verdict="pass", family="orders", cost_usd=0.01, latency_ms=1500),
    CaseResult(id="shaky", verdict="pass", flaky=True, attempts=3, passes=2, cost_usd=0.03, latency_ms=500),
    CaseResult(id="broken", verdict="fail", reason="It refunded.", critical=True, actions=["called a()", "called b()"]),
    CaseResult(id="later", verdict="fail", reason="Not yet.", known_failing=True),
    CaseResult(id="down-1", verdict="error", reason="It is down."),
    CaseResult(id="down-2", verdict="error", reason="It is down."),
]
MARKUP = [
    "\x1b[2J",
    "\n::error::x",
    "##[error]",
    "`",
    "``",
    "<b>",
    "]]>",
    "[a](b)",
    "\n# ",
    "|",
    "\x00",
    "\u202e",
    "\\",
    "*",
]
UNTRUSTED = st.lists(st.sampled_from(MARKUP) | st.text(max_size=3), max_size=6).map(lambda parts: "x" + "".join(parts))


def unstyled(text):
    return re.sub(r"\x1b\[\d+m", "", text)


def test_the_terminal_names_what_needs_a_look():
    report = unstyled(terminal_report(RESULTS))
    assert "fine" not in report
    assert "FAIL broken  critical\n  It refunded.\n    - called a()\n    - called b()" in report
    assert "FLAKY shaky  flaky, 2 of 3 passed" in report
    assert "ERROR down-1\nERROR down-2\n  It is down." in report
    assert report.splitlines()[-2:] == [
        "6 cases: 2 passed, 1 failed, 2 ended in an error, 1 known failing; 1 flaky.",
        "Mean per case: cost $0.02 (2 of 6 cases), time to first token unknown, latency 1,000 ms (2 of 6 cases).",
    ]


def test_junit_keeps_failures_errors_and_known_failures_apart():
    (suite,) = JUnitXml.fromstring(junit_report(RESULTS))
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == (6, 1, 2, 1)
    outcomes = {case.name: [(type(entry).__name__, entry.message) for entry in case.result] for case in suite}
    assert outcomes["fine"] == []
    assert outcomes["broken"] == [("Failure", "It refunded.")]
    assert outcomes["later"] == [("Skipped", "Not yet.")]
    assert outcomes["down-1"] == [("Error", "It is down.")]
    assert [(case.classname, case.time) for case in suite][0:1] == [("orders", 1.5)]


def test_markdown_lists_cases_and_families():
    report = markdown_report(RESULTS)
    assert "- **fail, critical** ` broken `\n  - ` It refunded. `" in report
    assert "- ` orders ` 1 case: 1 passed." in report


def rendered(text):
    """Every report, with this text wherever a case or an agent could put it."""
    fields = {"id": text, "reason": text, "title": text, "family": text, "actions": [text, text], "critical": True}
    old, new = CaseResult(verdict="pass", cost_usd=1, **fields), CaseResult(verdict="fail", cost_usd=2, **fields)
    decision = decide([new], [old], waiver=Waiver(reason=text, approver=text))
    terminal = unstyled(terminal_report([new]) + terminal_decision(decision))
    return terminal, markdown_report([new]) + markdown_decision(decision), junit_report([new])


def structure(markdown):
    return [(token.type, [child.type for child in token.children or ()]) for token in MarkdownIt().parse(markdown)]


@given(UNTRUSTED)
@example("x" + "".join(MARKUP))
def test_a_cases_text_shapes_no_report(text):
    (terminal, markdown, junit), (plain_terminal, plain_markdown, _) = rendered(text), rendered("x")
    assert terminal.replace("\n", "").isprintable()
    assert terminal.count("\n") == plain_terminal.count("\n")
    assert "##[" not in terminal
    assert structure(markdown) == structure(plain_markdown)
    assert [len(case.result) for suite in JUnitXml.fromstring(junit) for case in suite] == [1]
