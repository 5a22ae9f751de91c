"""The report for a person at a terminal."""

from collections.abc import Iterator

from typer import style

from regressions.runner.reports.summary import explanation, marks, means, noteworthy, one_line, tally
from regressions.runner.results import CaseResult, Standing

COLOURS: dict[Standing, str] = {
    "pass": "yellow",
    "fail": "red",
    "error": "magenta",
    "known failing": "yellow",
    "now passing": "green",
}
ACTIONS_SHOWN = 8


def terminal_report(results: list[CaseResult]) -> str:
    # An outage gives every case the same reason, which is worth reading once.
    alike: dict[tuple[str, str | None], list[CaseResult]] = {}
    for result in noteworthy(results):
        alike.setdefault(("", result.reason) if result.verdict == "error" else (result.id, None), []).append(result)
    lines = [line for group in alike.values() for line in _lines(group)]
    is_red = any(result.is_red for result in results)
    return "\n".join([*lines, style(tally(results), fg="red" if is_red else "green", bold=True), means(results)])


def _lines(group: list[CaseResult]) -> Iterator[str]:
    for result in group:
        label = "FLAKY" if result.standing == "pass" else result.standing.upper()
        details = "  ".join(filter(None, [one_line(result.title or ""), ", ".join(marks(result))]))
        heading = f"{style(label, fg=COLOURS[result.standing], bold=True)} {style(one_line(result.id), bold=True)}"
        yield heading + (style(f"  {details}", dim=True) if details else "")
    first = group[0]
    yield f"  {one_line(explanation(first))}"
    if first.standing == "fail" and len(first.actions) > 1:
        yield from (style(f"    - {one_line(action)}", dim=True) for action in first.actions[-ACTIONS_SHOWN:])
    yield ""
