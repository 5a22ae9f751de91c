"""Problem events as findings."""

from collections.abc import Iterable
from typing import NamedTuple

from attribution.categories import CategoryId
from attribution.findings import HITS_PER_RULE, Finding
from ingest.items import ProblemEvent

RULE = "problem-event"
VERSION = 1
WEIGHT = 0.6


class ProblemKind(NamedTuple):
    meaning: str
    category: CategoryId
    fixed_in: str


PROBLEM_KINDS = {
    "plan-rejected": ProblemKind(
        "The host refused the agent's plan", "tool-call", "the contract, or that operation's diagnostics"
    ),
    "invalid-input": ProblemKind(
        "Arguments broke the tool's schema", "tool-call", "the schema's description and examples"
    ),
    "unknown-tool": ProblemKind(
        "The agent invented a tool name", "tool-call", "tool descriptions, or the model allow-list"
    ),
    "no-tool-stop": ProblemKind(
        "The agent stopped with nothing completed", "premature-stop", "the system prompt and tool descriptions"
    ),
    "library-miss": ProblemKind(
        "A look-up found nothing or was redirected", "tool-call", "coverage and aliases of the index"
    ),
}
OTHER_KIND = ProblemKind("The host logged a problem", "execution-anomaly", "")


def event_findings(events: Iterable[ProblemEvent]) -> list[Finding]:
    """An event counts model calls within a request, which places it on no step of the run."""
    return [_finding(event) for event in list(events)[:HITS_PER_RULE]]


def _finding(event: ProblemEvent) -> Finding:
    known = PROBLEM_KINDS.get(event.kind, OTHER_KIND)
    return Finding(
        rule=RULE,
        version=VERSION,
        category=known.category,
        step=None,
        message_index=None,
        kind=" ".join(filter(None, (event.kind, event.code, event.operation))),
        summary=f"{known.meaning}{f' ({event.operation})' if event.operation else ''}.",
        evidence=": ".join(filter(None, (event.code, event.detail))) or event.kind,
        weight=WEIGHT,
    )
