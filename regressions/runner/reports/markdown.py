"""The report for a pull request or a job summary. Text from cases and agents stands only in code spans."""

from collections import defaultdict

from regressions.runner.reports.summary import code_span, explanation, marks, means, noteworthy, tally
from regressions.runner.results import CaseResult

# A job summary has a size limit, and nobody reads further.
CASES_SHOWN = 100


def markdown_report(results: list[CaseResult]) -> str:
    lines = ["## Firstfault results", "", f"**{tally(results)}** {means(results)}", ""]
    listed = noteworthy(results)
    for result in listed[:CASES_SHOWN]:
        lines.append(f"- **{', '.join([result.standing, *marks(result)])}** {code_span(result.id)}")
        lines.append(f"  - {code_span(explanation(result))}")
    if len(listed) > CASES_SHOWN:
        lines.append(f"- and {len(listed) - CASES_SHOWN:,} more")
    families = defaultdict(list)
    for result in results:
        if result.family:
            families[result.family].append(result)
    if families:
        lines += ["", "### By family", ""]
        lines += [f"- {code_span(name)} {tally(members)}" for name, members in sorted(families.items())]
    return "\n".join(lines) + "\n"
