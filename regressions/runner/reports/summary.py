"""The sentences that every report shares, and the means of keeping a case's text from shaping one."""

import re
from statistics import fmean

from regressions.runner.results import CaseResult, Standing, standings

STANDING_WORDS: dict[Standing, str] = {
    "pass": "passed",
    "fail": "failed",
    "error": "ended in an error",
    "known failing": "known failing",
    "now passing": "known failing but now passing",
}
FIGURES = {"cost_usd": "cost", "first_token_ms": "time to first token", "latency_ms": "latency"}
NOW_PASSING = "It passes now: remove `known_failing`, so that it guards the fix."
# GitHub Actions and Azure Pipelines obey these anywhere in a line of their logs.
_CI_COMMAND = re.compile(r"##(?=(?:vso)?\[)")


def one_line(text: str) -> str:
    """Printable characters only: no escape sequence, no change of direction, and no line that a CI log would obey."""
    line = _CI_COMMAND.sub("## ", " ".join(text.split()))
    return line if line.isprintable() else "".join(char if char.isprintable() else "\ufffd" for char in line)


def code_span(text: str) -> str:
    """Markdown in which nothing is markup, a link or a mention."""
    line = one_line(text)
    ticks = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{ticks} {line} {ticks}"


def tally(results: list[CaseResult]) -> str:
    counts = standings(results)
    parts = [f"{counts[standing]:,} {words}" for standing, words in STANDING_WORDS.items() if counts[standing]]
    flaky = sum(result.flaky for result in results)
    return f"{len(results):,} case{'s' * (len(results) != 1)}: {', '.join(parts)}{f'; {flaky:,} flaky' * bool(flaky)}."


def means(results: list[CaseResult]) -> str:
    parts = []
    for name, label in FIGURES.items():
        known = [value for result in results if (value := getattr(result, name)) is not None]
        coverage = f" ({len(known):,} of {len(results):,} cases)" if len(known) < len(results) else ""
        parts.append(f"{label} {figure(name, fmean(known))}{coverage}" if known else f"{label} unknown")
    return f"Mean per case: {', '.join(parts)}."


def figure(name: str, value: float) -> str:
    if name == "cost_usd":
        return f"${value:,.6f}".rstrip("0").ljust(len(f"${value:,.2f}"), "0")
    return f"{value:,.0f} ms" if value >= 10 else f"{value:.2g} ms"


def marks(result: CaseResult) -> list[str]:
    listed = [name for name in ("critical", "safety", "flaky") if getattr(result, name)]
    return listed + ([f"{result.passes} of {result.attempts} passed"] if (result.attempts or 1) > 1 else [])


def noteworthy(results: list[CaseResult]) -> list[CaseResult]:
    """All but the steady passes, with what turns the run red first."""
    order = ("error", "fail", "now passing", "pass", "known failing")
    chosen = (result for result in results if result.standing != "pass" or result.flaky)
    return sorted(chosen, key=lambda result: (order.index(result.standing), not result.critical))


def explanation(result: CaseResult) -> str:
    return NOW_PASSING if result.standing == "now passing" else result.reason or ""
