"""A first error with actions that should pass its draft and actions that should not."""

from collections import Counter
from typing import NamedTuple

from attribution.rule_settings import RuleSettings
from ingest.trajectory import Run
from regressions.drafting import draft
from regressions.grading import grade_replies
from tests.example_runs import FIRST_ERRORS, RUNS
from tests.support import calls, says

SETTINGS = RuleSettings()


class Trial(NamedTuple):
    run: Run
    step: int
    category: str
    # Each action is a reply's text, or assistant messages.
    right: list
    wrong: list


def example(run_id, right, wrong):
    return Trial(RUNS[run_id], *FIRST_ERRORS[run_id], right, wrong)


def at_last_step(run, category, right, wrong):
    return Trial(run, len(run.steps), category, right, wrong)


def call(tool, /, **arguments):
    return calls(tool, arguments)


def shell(command):
    return call("bash", command=command)


def edit(path, old, new):
    return call("edit_file", path=path, old_string=old, new_string=new)


def offered(**arguments_by_tool):
    schemas = {
        name: {"type": "object", "properties": {key: {} for key in keys.split()}, "required": keys.split()}
        for name, keys in arguments_by_tool.items()
    }
    return [{"type": "function", "function": {"name": name, "parameters": schema}} for name, schema in schemas.items()]


CODING_TOOLS = offered(
    bash="command", read_file="path", edit_file="path old_string new_string", write_file="path content"
)


def misgraded(trial):
    """Whether the draft is ready to activate, the right actions that it fails, and the wrong ones that it passes."""
    case, good_example, _ = draft(trial.run, trial.step, trial.category, SETTINGS, case_id="case", kind="prefix")

    def passes(action):
        return grade_replies(case, says(action) if isinstance(action, str) else action, SETTINGS).verdict == "pass"

    return bool(good_example), [one for one in trial.right if not passes(one)], list(filter(passes, trial.wrong))


def report(trials):
    counts = {"ready": Counter(), "asks the reviewer": Counter()}
    for trial in trials:
        is_ready, failed, passed = misgraded(trial)
        state = "ready" if is_ready else "asks the reviewer"
        counts[state].update(
            drafts=1, right=len(trial.right), wrong=len(trial.wrong), failed=len(failed), passed=len(passed)
        )
        for mistake, actions in (("fails", failed), ("passes", passed)):
            for action in actions:
                print(f"{trial.category} ({state}) {mistake}: {action}")
    for state, count in counts.items():
        right, wrong = count["right"], count["wrong"]
        print(f"{state}: {count['drafts']} drafts")
        print(f"  {right - count['failed']} of {right} right actions pass")
        print(f"  {wrong - count['passed']} of {wrong} wrong ones fail")
