"""Screening files with no database: what `firstfault scan` reports."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import msgspec

from attribution.event_findings import event_findings
from attribution.findings import combined_weight
from attribution.rule_settings import RuleSettings
from attribution.screening import Screening, screen
from ingest.formats import gateway_log
from ingest.identity import Fingerprint, Relation, fingerprint, relation, separate_id
from ingest.items import CompletedRequest, ProblemEvent, Rejected
from ingest.reading import Located
from ingest.trajectory import Outcome, Run


class ScannedRun(Screening, kw_only=True):
    id: str
    file: str
    format: str
    outcome: Outcome
    steps: int
    tool_calls: int


def scan(items: Iterable[Located], settings: RuleSettings, report: Callable[[Located, str], None]) -> list[ScannedRun]:
    """Runs and their problem events may come in any order, so results are known only at the end."""
    rows: dict[str, ScannedRun] = {}
    seen: dict[str, list[tuple[str, Fingerprint]]] = defaultdict(list)
    events: dict[str, dict[bytes, ProblemEvent]] = defaultdict(dict)
    for located in items:
        match item := located.item:
            case Rejected():
                report(located, item.cause)
            case Run():
                source_id = item.id
                if run_id := _place(item, seen[source_id]):
                    if run_id != source_id and run_id not in rows:
                        report(located, f"a different run already has the id {source_id}; this one is {run_id}")
                    item.id = run_id
                    rows[run_id] = _row(item, located.file, settings)
            case ProblemEvent() | CompletedRequest():
                if item.run_id not in rows:
                    rows[item.run_id] = _row(Run(id=item.run_id, format=gateway_log.NAME), located.file, settings)
                if isinstance(item, ProblemEvent):
                    events[item.run_id][msgspec.json.encode(item)] = item
    for run_id, logged in events.items():
        row, findings = rows[run_id], event_findings(logged.values())
        row.findings += findings
        row.suspicion = combined_weight([("", row.suspicion), *((found.rule, found.weight) for found in findings)])
    return list(rows.values())


def _place(run: Run, namesakes: list[tuple[str, Fingerprint]]) -> str | None:
    """The id to report the run under; None for a duplicate."""
    marks = fingerprint(run)
    for place, (run_id, earlier) in enumerate(namesakes):
        if (found := relation(marks, earlier)) is Relation.DUPLICATE:
            return None
        if found is Relation.EXTENSION:
            namesakes[place] = run_id, marks.extending(earlier)
            return run_id
    namesakes.append((separate_id(run.id, marks) if namesakes else run.id, marks))
    return namesakes[-1][0]


def _row(run: Run, file: str, settings: RuleSettings) -> ScannedRun:
    return ScannedRun(
        id=run.id,
        file=file,
        format=run.format,
        outcome=run.outcome,
        steps=len(run.steps),
        tool_calls=sum(1 for _ in run.calls()),
        **msgspec.structs.asdict(screen(run, settings)),
    )
