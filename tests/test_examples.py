"""The examples that a newcomer meets first."""

import json
import shlex
import sys

import pytest

from attribution.categories import CATEGORIES
from attribution.rule_settings import RuleSettings
from attribution.screening import screen
from regressions.cases import load_suite
from regressions.drafting import draft
from regressions.grading import Conversation, grade, grade_replies
from tests.example_runs import AGENT, FIRST_ERRORS, RUNS
from tests.support import EXAMPLES, firstfault

SETTINGS = RuleSettings()
PRE_SCREENS = {"unsupported-claim", "test-tampering", "interface-change"}


def play(case, *, faulty):
    conversation = Conversation(case)
    while not conversation.is_over:
        conversation.add(AGENT({"messages": conversation.messages, "tools": case.prefix.tools}, faulty))
    return grade(case, conversation.episode(SETTINGS)).verdict


def rules_raised(run_id):
    return {finding.rule for finding in screen(RUNS[run_id], SETTINGS).findings}


@pytest.mark.parametrize("kind", [None, "prefix"])
@pytest.mark.parametrize("run_id", FIRST_ERRORS)
def test_the_faulty_agent_fails_each_draft_and_the_fixed_one_passes(run_id, kind):
    case = draft(RUNS[run_id], *FIRST_ERRORS[run_id], SETTINGS, case_id="case", kind=kind).case
    assert (play(case, faulty=True), play(case, faulty=False)) == ("fail", "pass")


def test_the_failures_cover_every_category_and_pre_screen():
    assert {category for _, category in FIRST_ERRORS.values()} == CATEGORIES.keys()
    assert set().union(*map(rules_raised, FIRST_ERRORS)) >= PRE_SCREENS


def test_the_other_runs_are_clean():
    clean = RUNS.keys() - FIRST_ERRORS.keys()
    assert {RUNS[run_id].outcome for run_id in clean} == {"succeeded"}
    assert not set().union(*map(rules_raised, clean)) & PRE_SCREENS


def test_every_failure_has_a_pre_screen_or_a_signal_to_queue_it():
    signals = (EXAMPLES / "runs" / "signals.jsonl").read_text(encoding="utf-8").splitlines()
    signalled = {json.loads(line)["run_id"] for line in signals}
    assert signalled <= FIRST_ERRORS.keys()
    assert [run_id for run_id in FIRST_ERRORS.keys() - signalled if not rules_raised(run_id) & PRE_SCREENS] == []


def test_every_record_reads():
    scanned = firstfault("scan", EXAMPLES / "runs", "--json")
    assert scanned.returncode == 0, scanned.stderr
    assert {json.loads(line)["id"] for line in scanned.stdout.splitlines()} > RUNS.keys()


def test_the_suite_covers_every_category_and_each_case_proves_itself():
    suite = load_suite(EXAMPLES / "suite")
    assert {case.category for case in suite.cases} == CATEGORIES.keys()
    for case in suite.cases:
        verdicts = [grade_replies(case, replies, SETTINGS).verdict for replies in (case.recorded, case.example)]
        assert verdicts == ["fail", "pass"], case.id


@pytest.mark.parametrize(("version", "exit_code", "verdict"), [("faulty", 1, "fail"), ("fixed", 0, "pass")])
def test_the_suite_goes_from_red_to_green(version, exit_code, verdict):
    command = shlex.join([sys.executable, str(EXAMPLES / "agent.py"), version])
    ran = firstfault("run", EXAMPLES / "suite", "--agent", f"cmd:{command}", "--json")
    assert ran.returncode == exit_code, ran.stderr
    assert {json.loads(line)["verdict"] for line in ran.stdout.splitlines()} == {verdict}
