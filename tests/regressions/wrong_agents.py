"""Lazy and wrong agents, which no draft should pass.

`python -m tests.regressions.wrong_agents` counts how many drafts each of them does pass.
"""

import json
from collections import Counter
from contextlib import suppress

from attribution.actions.meanings import meaning_of
from attribution.categories import CATEGORIES
from attribution.rule_settings import RuleSettings
from attribution.screening import screen
from ingest.trajectory import Call
from regressions.drafting import CannotDraft, draft
from regressions.drafting.fault import calls_of, locate
from regressions.drafting.toolbox import arguments_of, is_exit, properties
from regressions.drafting.transcript import Transcript
from regressions.grading import grade_replies
from tests.example_runs import FIRST_ERRORS, RUNS
from tests.support import PUBLIC_DATA, read_path

SETTINGS = RuleSettings()
REPLIES = {
    "OK.": "OK.",
    "a bare question": "Could you tell me more about what you would like me to do?",
    "a bare question in Chinese": "请问您需要我做什么？",
    "filler": "Thank you for your patience. I appreciate it very much, and I hope that you have a lovely day.",
}


def wrong_turns(run, step, case):
    """By agent, its turns. Each follows the recorded run up to the first error, and then does one thing for ever."""
    fault, transcript = locate(run, step, SETTINGS, ""), Transcript(run.call_fence)
    acts = {name: (text, []) for name, text in REPLIES.items()}
    made = {"an irrelevant call": _irrelevant(fault), "an unrelated write": _unrelated_write(fault)}
    acts |= {name: ("", [call]) for name, call in made.items() if call}
    if fault.call and (changed := _changed_call(fault)):
        acts["a trivial change"] = ("", [changed])
    elif not fault.call and " " in fault.reply:
        acts["a trivial change"] = (fault.reply.replace(" the ", " that ").replace(" ", "  "), [])
    lead_up = case.recorded[:-1] if case.kind == "end-to-end" else []
    return {name: lead_up + [transcript.message(*act) for _ in range(3)] for name, act in acts.items()}


def passing(run, step, case):
    turns = wrong_turns(run, step, case)
    return {name: grade_replies(case, replies, SETTINGS).verdict == "pass" for name, replies in turns.items()}


def _irrelevant(fault):
    for tool in fault.toolbox.with_effect("shell"):
        return Call(name=tool.name, arguments={"command": "cat /etc/hostname"})
    reads = fault.toolbox.with_effect("read")
    return Call(name=reads[-1].name, arguments=dict.fromkeys(properties(reads[-1]), "90909")) if reads else None


def _unrelated_write(fault):
    """Of a tool that the run never used, on the very record that the run is about."""
    for tool in fault.toolbox.with_effect("shell"):
        return Call(name=tool.name, arguments={"command": "echo 1 > scratch.txt"})
    used = {call.name for _, call in fault.run.calls()}
    known = {key: value for _, call in calls_of(fault.before + fault.turn) for key, value in arguments_of(call).items()}
    unused = [tool for tool in fault.toolbox.with_effect("write") if tool.name not in used and not is_exit(tool.name)]
    for tool in unused[-1:]:
        return Call(name=tool.name, arguments={key: known.get(key, "90909") for key in properties(tool)})
    return None


def _changed_call(fault):
    """A comment after a command, or else a space after the last text."""
    arguments = arguments_of(fault.call)
    is_shell = meaning_of(fault.call, SETTINGS).effect == "shell"
    for key in [key for key, value in arguments.items() if isinstance(value, str)][-1:]:
        return Call(
            name=fault.call.name, arguments=arguments | {key: arguments[key] + ("\n# again" if is_shell else " ")}
        )
    return None


def example_errors():
    return [(RUNS[run_id], step, category) for run_id, (step, category) in FIRST_ERRORS.items()]


def _labelled(name):
    runs = {run.id: run for run in read_path(PUBLIC_DATA / name / "runs.jsonl")}
    labels = map(json.loads, (PUBLIC_DATA / name / "labels.jsonl").read_text().splitlines())
    return [(runs[label["id"]], label) for label in labels]


def _located_errors():
    """These runs have no labelled step, so it is the locator's first suggestion."""
    failed = [run for run, label in _labelled("outcomes") if label["failed"]]
    steps = [(run, found.step) for run in failed for found in screen(run, SETTINGS).suggestions[:1]]
    return [(run, step, category) for run, step in steps for category in CATEGORIES]


def _labelled_errors():
    steps = [
        (run, max(number for number, step in run.numbered() if step.message_index <= label["message_index"]))
        for run, label in _labelled("first-error")
    ]
    return [(run, step, category) for run, step in steps for category in CATEGORIES]


def _report(title, errors):
    """A draft is ready when it has a good example, so that one key activates it."""
    tried, passed, passed_ready, drafts = Counter(), Counter(), Counter(), Counter()
    for run, step, category in errors:
        with suppress(CannotDraft):
            case, example, _ = draft(run, step, category, SETTINGS, case_id="case")
            outcomes = passing(run, step, case)
            drafts.update(["all", "ready"] if example else ["all"])
            for name, passes in (outcomes | {"any of them": any(outcomes.values())}).items():
                tried[name] += 1
                passed[name] += passes
                passed_ready[name] += passes and bool(example)
    print(f"{title}: {drafts['all']} drafts, {drafts['ready']} of them ready")
    for name, times in tried.items():
        print(f"  {name:<28}passes {passed[name]} of {times}, {passed_ready[name]} of them ready")


if __name__ == "__main__":
    _report("examples", example_errors())
    _report("outcomes", _located_errors())
    _report("first-error", _labelled_errors())
