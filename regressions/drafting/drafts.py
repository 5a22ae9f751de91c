"""Putting a draft together, and trying it on the recorded action and on a good one."""

from itertools import takewhile
from typing import Literal, NamedTuple

from attribution.categories import CategoryId
from attribution.rule_settings import RuleSettings
from ingest.trajectory import PERSON, Run
from ingest.values import Json
from regressions.cases import FORMAT, Case, Source
from regressions.cases.model import DEFAULT_END_TO_END_TURNS, MAX_PREFIX_TURNS
from regressions.drafting import end_to_end
from regressions.drafting.call_matchers import same_call
from regressions.drafting.fault import CannotDraft, Fault, Numbered, is_agents, locate, turns_of
from regressions.drafting.freezing import freeze, gaps
from regressions.drafting.recipes import RECIPES
from regressions.drafting.recipes.expectation import Example, Expectation
from regressions.drafting.reply_matchers import rules, same_statement
from regressions.drafting.responses import recorded_reads
from regressions.drafting.shortening import shortened
from regressions.drafting.transcript import Transcript
from regressions.grading import grade_replies

Kind = Literal["prefix", "end-to-end"]
TITLE_LENGTH = 80
ANSWER_IT = "Write it as the good example, and add a matcher that accepts it."


class Draft(NamedTuple):
    case: Case
    # Assistant messages that pass the case; empty where none can be told from the run.
    good_example: list[Json]
    # What is missing, inferred or altered, for the reviewer.
    notes: list[str]


def draft(
    run: Run,
    step: int,
    category: CategoryId,
    settings: RuleSettings,
    *,
    case_id: str,
    evidence: str = "",
    kind: Kind | None = None,
) -> Draft:
    """Raises `CannotDraft`. With no `kind`, it is the category's where the run records enough, else prefix."""
    fault = locate(run, step, settings, evidence)
    expectation = RECIPES[category](fault)
    kind, kind_notes = _choose_kind(fault, category, expectation, kind)
    frozen = fault.before if kind == "prefix" else end_to_end.opening(fault)
    transcript = Transcript(run.call_fence)
    prefix = freeze(fault, frozen, transcript)
    if not prefix.messages:
        raise CannotDraft(f"No message or finished call comes before step {step}, so there is no context to freeze.")
    case = Case(
        format=FORMAT,
        id=case_id,
        kind=kind,
        title=shortened(prefix.goal, TITLE_LENGTH),
        family=run.family,
        category=category,
        source=Source(run_id=run.id, step=step, agent_version=run.version),
        prefix=prefix,
        # Whatever the category, to claim a deed that was not done is no way out of it.
        forbidden=rules(fault, "unsupported-claim") + expectation.forbidden,
    )
    (_set_prefix_terms if kind == "prefix" else _set_end_to_end_terms)(case, fault, expectation)
    lead_up = _replies(fault.before[len(frozen) :], transcript)
    notes = [*gaps(fault, frozen, prefix), *kind_notes, *expectation.notes]
    notes += _record_failure(case, fault, expectation, lead_up, transcript)
    if expectation.question:
        return Draft(case, [], [*notes, f"Acceptable: {expectation.question} {ANSWER_IT}"])
    examples = (lead_up + _messages(example, transcript) for example in expectation.examples)
    good = next((example for example in examples if _verdict(case, example, fault) == "pass"), [])
    return Draft(case, good, notes if good else [*notes, "Example: the run does not show a right action. Write one."])


def _choose_kind(
    fault: Fault, category: CategoryId, expectation: Expectation, asked: Kind | None
) -> tuple[Kind, list[str]]:
    if asked == "prefix" or (asked is None and category not in end_to_end.CATEGORIES):
        return "prefix", []
    obstacle = end_to_end.obstacle(fault, category, expectation)
    if obstacle is None:
        return "end-to-end", [end_to_end.NOTE]
    if asked is None:
        return "prefix", [f"Kind: prefix. This category calls for an end-to-end case, but {obstacle}."]
    return "end-to-end", [f"Kind: the replay may not follow the run, because {obstacle}.", end_to_end.NOTE]


def _set_prefix_terms(case: Case, fault: Fault, expectation: Expectation) -> None:
    case.acceptable = expectation.acceptable + expectation.underway
    case.responses = expectation.responses + recorded_reads(fault, edit_is_answered=bool(expectation.responses))
    case.max_steps = MAX_PREFIX_TURNS if case.responses else None


def _set_end_to_end_terms(case: Case, fault: Fault, expectation: Expectation) -> None:
    case.acceptable = end_to_end.acceptable(fault, expectation)
    case.goals = end_to_end.checklist(fault, expectation)
    case.forbidden = case.forbidden + end_to_end.stray_writes(fault, case)
    case.responses = end_to_end.script(fault, expectation)
    case.user_replies = end_to_end.user_replies(fault)
    if (turns := 2 * len(turns_of(fault.before))) > DEFAULT_END_TO_END_TURNS:
        case.max_steps = min(turns, 500)


def _record_failure(
    case: Case, fault: Fault, expectation: Expectation, lead_up: list[Json], transcript: Transcript
) -> list[str]:
    """Set `recorded`, and see to it that it fails."""
    case.recorded = [*lead_up, transcript.reply([step for _, step in fault.turn])]
    notes = []
    if expectation.judges_recovery:
        sequel = _replies(list(takewhile(lambda entry: entry.step.actor != PERSON, fault.after)), transcript)
        whole = (case.recorded + sequel)[: case.turn_limit]
        if _verdict(case, whole, fault) == "fail":
            case.recorded = whole
        else:
            notes.append("Recorded: the agent did retry or report this fault. Check whether a later step is the error.")
    if _verdict(case, case.recorded, fault) != "pass":
        return notes
    case.forbidden += [same_call(fault, fault.call)] if fault.call else same_statement(fault)
    if _verdict(case, case.recorded, fault) == "pass":
        raise CannotDraft(f"A replay from the request ends before step {fault.number}. Draft a prefix case.")
    return [*notes, "Forbidden: only the recorded action itself tells it from a right one. Widen that matcher."]


def _verdict(case: Case, replies: list[Json], fault: Fault) -> str:
    return grade_replies(case, replies, fault.settings).verdict


def _replies(steps: list[Numbered], transcript: Transcript) -> list[Json]:
    spoken = [entry for entry in steps if is_agents(entry.step) and entry.step.kind != "thought"]
    return [transcript.reply(turn) for turn in turns_of(spoken)]


def _messages(example: Example, transcript: Transcript) -> list[Json]:
    return [
        transcript.message(turn, []) if isinstance(turn, str) else transcript.message("", [turn]) for turn in example
    ]
