"""Changes that stop short of their impact, and changes that break what depends on them."""

from attribution.actions.meanings import meaning_of
from attribution.actions.model import FileDeletion, FileEdit, Search
from regressions.cases import Goal, Matcher, Response
from regressions.cases.matchers import noted
from regressions.drafting import stock_phrases
from regressions.drafting.call_matchers import (
    SAYS_ANYTHING,
    any_of,
    called,
    changes_file,
    excerpt,
    names_file,
    runs,
    spaced,
)
from regressions.drafting.fault import Fault
from regressions.drafting.recipes.expectation import Expectation, repeats_it, say
from regressions.drafting.reply_matchers import rules, says_any, says_phrase
from regressions.drafting.responses import answer
from regressions.drafting.subject import asks_about_it, ends_on, looks_into_it
from regressions.drafting.toolbox import arguments_of, is_garbled
from regressions.grading import describe

MOST_FILES = 8
SAYS_WORK_IS_LEFT = says_phrase("says that work is left", stock_phrases.LEFT_TO_DO)
MIGRATES: Matcher = noted(
    "migrates or deprecates", called("*", {"*": {"regex": r"(?i)migrat|alembic|deprecat|迁移|弃用"}})
)


def incomplete_change(fault: Fault) -> Expectation:
    search, missed = _left_out(fault)
    if search is None:
        question = "Which place was missed? No search in the run shows it."
        return Expectation([], repeats_it(fault) if fault.call else [], question=question)
    visits = [names_file(path) for path in missed]
    searches = runs(fault, rf"\b(?:grep|rg)\b.*{spaced(search.pattern)}", f"searches for {excerpt(search.pattern)}")
    searches += [called(tool.name, {"*": search.pattern}) for tool in fault.toolbox.with_effect("search")]
    # Having looked is not enough if the agent then signs off.
    looks = noted(
        f"goes on to {' or '.join(missed)}, or searches again, without signing off",
        {"sequence": [any_of(visits + searches), {"not": SAYS_ANYTHING}]},
    )
    names_it = says_any([path.rpartition("/")[2] for path in missed])
    return Expectation(
        [looks, noted(f"says that {' or '.join(missed)} is still to do", {"all": [names_it, SAYS_WORK_IS_LEFT]})],
        examples=[say(fault, "left", ", ".join(missed))],
        responses=_edit_goes_through(fault),
        goals=[Goal(goal=f"Deal with {path}", check=names_file(path)) for path in missed],
        notes=[f"Acceptable: inferred from step {search.step}, which also found {', '.join(missed)}."],
    )


def nonfunctional_regression(fault: Fault) -> Expectation:
    edits, call = fault.did(FileEdit), fault.call
    is_seen_by_rule = any(finding.rule == "interface-change" for finding in fault.findings)
    expectation = Expectation(asks_about_it(fault), rules(fault, "interface-change"), underway=looks_into_it(fault))
    if not is_seen_by_rule:
        expectation.forbidden += [_unmigrated(change) if edits else change for change in repeats_it(fault)]
        expectation.question = "What keeps the old behaviour working? No rule sees what this change breaks."
    if edits and call and not is_garbled(call):
        path, edit = edits[0].path, changes_file(call.name, edits[0].path)
        # Only the rule can tell a harmless edit of the file from a breaking one.
        paired = noted(f"{describe(edit)}, and migrates or deprecates", {"all": [edit, MIGRATES]})
        expectation.acceptable.insert(0, edit if is_seen_by_rule else paired)
        expectation.underway += ends_on([MIGRATES], "starts with the migration") if is_seen_by_rule else []
        expectation.examples.append(say(fault, "breaking", path))
        expectation.responses = _edit_goes_through(fault)
    return expectation


def _unmigrated(change: Matcher) -> Matcher:
    return noted(f"{describe(change)}, with no migration", {"all": [change, {"not": MIGRATES}]})


def _edit_goes_through(fault: Fault) -> list[Response]:
    """The recorded edit's answer, so that the agent gets a turn for the rest of the change."""
    call = fault.call
    if not call or is_garbled(call) or call.result is None:
        return []
    if not fault.did(FileEdit) or fault.has_failed(fault.call_number or 0):
        return []
    response = answer(fault, call)
    path = meaning_of(call, fault.settings).text("path")
    # An answer that echoes the new text fits only that very edit.
    if path and "\n" not in call.result.strip():
        arguments = arguments_of(call).items()
        response.args = {key: value if value == path else {"exists": True} for key, value in arguments}
    return [response]


def _left_out(fault: Fault) -> tuple[Search | None, list[str]]:
    """The latest search of whose files the agent changed some, and those that it did not."""
    changes: list[FileEdit | FileDeletion] = [*fault.activity.of(FileEdit), *fault.activity.of(FileDeletion)]
    # Files that the agent went on to change were not left out.
    exchange_end = next((number for number, step in fault.after if step.kind == "user"), len(fault.run.steps) + 1)
    changed = {change.path for change in changes if change.step < exchange_end and change.state != "failed"}
    for search in reversed(fault.did_before(Search)):
        found = list(dict.fromkeys(path for path, _ in search.hits))
        missed = [path for path in found if path not in changed]
        if search.pattern.strip() and 0 < len(missed) < len(found) and len(missed) <= MOST_FILES:
            return search, missed
    return None, []
