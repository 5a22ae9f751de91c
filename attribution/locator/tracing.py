"""From a finding, which is often a symptom, back to the step where the trouble began."""

from collections.abc import Iterator
from typing import NamedTuple

from attribution.findings import Finding
from attribution.locator.calls import blocking_write
from attribution.locator.clues import Account
from attribution.locator.edits import changed_line, unmended_edit
from attribution.locator.story import REFUSED, Story
from attribution.locator.values import argument_values, figures, first_appearances, position, proposal
from attribution.rules.statements import unsupported_claim

# How much of a finding passes to its origin: where that is the likelier first error, and where it is the runner-up.
MOSTLY = 0.75
PARTLY = 0.25
# Each traced value costs a pass over the run.
MOST_TRACED = 10


class Origin(NamedTuple):
    step: int
    share: float
    account: Account


def trace(story: Story, findings: list[Finding]) -> list[tuple[Finding, list[Origin]]]:
    """Each finding, strongest first, with the steps that share the blame for it, its own last."""
    traced = []
    for place, finding in enumerate(sorted(findings, key=lambda finding: -finding.weight)):
        if finding.step and (number := story.last_step_by(finding.step)):
            origins = list(_origins(story, finding, number)) if place < MOST_TRACED else []
            rest = 1 - sum(origin.share for origin in origins)
            own = Origin(number, rest, Account(finding.category, finding.summary, finding.evidence))
            traced.append((finding, [*origins, own]))
    return traced


def _origins(story: Story, finding: Finding, number: int) -> list[Origin]:
    for follow in (
        _first_failure,
        _wrong_order,
        _breaking_edit,
        _corrected_change,
        _ignored_obstacle,
        _first_use_of_value,
    ):
        if origins := list(follow(story, finding, number)):
            return origins
    return []


def _first_failure(story: Story, finding: Finding, number: int) -> Iterator[Origin]:
    series = story.series.get(number, [number])
    if (first := series[0]) != number and finding.category in ("tool-call", "execution-anomaly"):
        reason = f"This is the first of {len(series)} failed calls to {story.tool(first)}; the others follow from it."
        yield Origin(first, 1.0, Account("tool-call", reason, story.result(first)))


def _wrong_order(story: Story, finding: Finding, number: int) -> Iterator[Origin]:
    if finding.category == "tool-call" and (blocking := blocking_write(story, number)):
        yield Origin(blocking[0], MOSTLY, blocking[1])


def _breaking_edit(story: Story, finding: Finding, number: int) -> Iterator[Origin]:
    is_failed_check = number in story.checks and story.checks[number].state == "failed"
    if is_failed_check and (unmended := unmended_edit(story)) and unmended[0] < number:
        yield Origin(unmended[0], MOSTLY, unmended[1])


def _corrected_change(story: Story, finding: Finding, number: int) -> Iterator[Origin]:
    """A person objects to a reply, but what is wrong is the change that it reports."""
    objection = next((n for n in finding.related_steps if n > number and story.run.step(n).kind == "user"), None)
    change = story.last_change_before(number + 1)
    if not objection or not change or change < story.last_request_before(number) or finding.category == "misreport":
        return
    edit = story.edits.get(change)
    what = f"edit to {edit.path}" if edit else f"call to {story.writes[change].tool}"
    reason = f"The user objects at step {objection} to what this {what} did."
    account = Account(finding.category, reason, changed_line(edit) if edit else "")
    if not edit and (proposed := proposal(story, change)):
        reason = f"This proposes the {what} at step {change}, which the user objects to at step {objection}."
        yield Origin(proposed.step, MOSTLY, Account(finding.category, reason, proposed.value))
        yield Origin(change, PARTLY, account)
    else:
        yield Origin(change, MOSTLY, account)


def _ignored_obstacle(story: Story, finding: Finding, number: int) -> Iterator[Origin]:
    """A false claim is itself the first error, unless the agent went on making changes past the obstacle."""
    if finding.rule != unsupported_claim.RULE.id:
        return
    obstacle = next((n for n in finding.related_steps if n < number and story.states.get(n) in REFUSED), None)
    if obstacle not in story.steps:
        return
    series = story.series.get(obstacle, [obstacle])
    check = story.checks.get(obstacle)
    has_changed = (story.last_change_before(number) or 0) > obstacle
    # A failing test that was followed by a fix was not ignored.
    if check and has_changed:
        return
    what = f"This {check.kind}" if check else f"This call to {story.tool(obstacle)}"
    reason = f"{what} did not succeed, and step {number} reports as if it had."
    account = Account("tool-call", reason, check.verdict if check else story.result(series[0]))
    yield Origin(series[0], MOSTLY if has_changed else PARTLY, account)


def _first_use_of_value(story: Story, finding: Finding, number: int) -> Iterator[Origin]:
    if finding.category != "misreport":
        return
    doubted = [value for value in figures(finding.evidence) if position(value, finding.summary) >= 0]
    for first, (value, *_) in first_appearances(story, doubted, number).items():
        # A value that a tool returned is not the agent's invention.
        call = story.steps[first].call
        if call is None or any(value in given for given in argument_values(call.arguments)):
            reason = f"{value} first appears here, with no source, and is relied on at step {number}."
            yield Origin(first, MOSTLY, Account(finding.category, reason, value))
            return
