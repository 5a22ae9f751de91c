"""A decision, for a terminal and as Markdown."""

from collections.abc import Callable, Iterator

from typer import style

from regressions.gate.decisions import Check, Decision, Status
from regressions.runner.reports.summary import code_span, one_line

HEADLINES = {
    "pass": ("The gate is open.", "green"),
    "fail": ("The gate blocks this release.", "red"),
    "error": ("No decision: some cases ended in an error. Run them again.", "magenta"),
}
COLOURS: dict[Status, str | None] = {
    "passed": "green",
    "blocked": "red",
    "waived": "yellow",
    "unknown": "yellow",
    "skipped": None,
}
CASE_LISTS = {
    "errors": "Ended in an error",
    "newly_failing": "Passed in the baseline and fail now",
    "missing": "Missing since the baseline",
    "relaxed": "Lost a mark, or became known failing, since the baseline",
    "flaky": "Flaky",
    "known_failing": "Known failing",
    "now_passing": "Known failing, but pass now",
    "added": "New since the baseline",
}
IDS_SHOWN = 50

# Makes untrusted text safe for one kind of output.
Escape = Callable[[str], str]


def terminal_decision(decision: Decision) -> str:
    lines = []
    for check in decision.checks:
        status = style(f"{check.status.upper():<8}", fg=COLOURS[check.status], bold=True)
        lines.append(f"{status} {check.name}" + style(f"  guards against {check.guards_against}", dim=True))
        lines += [f"{'':<9}{line}" for line in _findings(check, decision.tier, one_line)]
    headline, colour = HEADLINES[decision.verdict]
    return "\n".join([*lines, "", *_remarks(decision, one_line), style(headline, fg=colour, bold=True)])


def markdown_decision(decision: Decision) -> str:
    lines = ["## Firstfault gate", "", f"**{HEADLINES[decision.verdict][0]}**", ""]
    for check in decision.checks:
        lines.append(f"- **{check.name}: {check.status}.** It guards against {check.guards_against}.")
        lines += [f"  - {line}" for line in _findings(check, decision.tier, code_span)]
    return "\n".join(lines) + "\n" + "".join(f"\n{remark}\n" for remark in _remarks(decision, code_span))


def _findings(check: Check, tier: int, escape: Escape) -> Iterator[str]:
    if check.status == "skipped":
        yield f"Tier {tier} does not run it."
    for problem in check.problems:
        yield escape(problem.message) + (f" See {_ids(problem.cases, escape)}." if problem.cases else "")
    if check.status == "blocked" and all(problem.waivable for problem in check.problems):
        yield "A reason and a named approver can waive this."
    yield from check.unknown + check.held


def _remarks(decision: Decision, escape: Escape) -> Iterator[str]:
    for name, label in CASE_LISTS.items():
        if ids := getattr(decision, name):
            yield f"{label}: {_ids(ids, escape)}"
    if decision.waiver:
        yield f"Waived by {escape(decision.waiver.approver)}: {escape(decision.waiver.reason)}"


def _ids(ids: list[str], escape: Escape) -> str:
    more = f" and {len(ids) - IDS_SHOWN:,} more" if len(ids) > IDS_SHOWN else ""
    return ", ".join(map(escape, ids[:IDS_SHOWN])) + more
