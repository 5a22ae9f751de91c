"""What a trace says of its run as a whole."""

from ingest.formats.traces.conventions import LABELS, RUN_FACTS
from ingest.formats.traces.recorded import moment
from ingest.formats.traces.tree import Node
from ingest.formats.traces.unpacking import Contents
from ingest.trajectory import Run
from ingest.values import Json, as_float, as_name, as_outcome, first


def describe(run: Run, nodes: list[Node], contents: Contents) -> None:
    facts: Json = {}
    # The outermost span has the last word.
    for key in dict.fromkeys(node.span.facts for node in sorted(nodes, key=lambda node: node.depth)):
        facts = contents.facts(key) | facts
    found = {field: as_name(first(facts, *keys)) for field, keys in RUN_FACTS.items()}
    run.outcome = as_outcome(found.pop("outcome"))
    for field, value in found.items():
        setattr(run, field, value)
    run.labels = {key: label for key in LABELS if (label := as_name(facts.get(key)))}
    costs = [turn.cost_usd for turn in run.turns if turn.cost_usd is not None]
    run.cost_usd = as_float(sum(costs)) if costs else None
    start = next((node.span.start for node in nodes if node.span.start), 0)
    run.started_at = moment(start)
    first_call = next((node.span.model for node in nodes if node.span.kind == "model"), None)
    run.first_token_ms = milliseconds(start, first_call.first_token_ns or 0) if first_call else None
    if root := _root(nodes):
        end = max(node.span.end for node in nodes)
        run.ended_at, run.latency_ms = moment(end), milliseconds(start, end)
        if root.span.error is not None:
            run.error_code = root.span.error_type or "error"
            run.stop_reason = root.span.error.partition("\n")[0] or None
            run.outcome = "failed" if run.outcome == "unknown" else run.outcome


def milliseconds(start: int, end: int) -> float | None:
    return (end - start) / 1e6 if 0 < start <= end else None


def _root(nodes: list[Node]) -> Node | None:
    """None until it has come. Its parent may be in another service, and then it is the span that holds all others."""
    tops = [node for node in nodes if node.is_top]
    if len(tops) == 1 and len(nodes) > 1 and tops[0].span.kind not in ("model", "tool"):
        return tops[0]
    return next((node for node in reversed(tops) if not node.span.parent), None)
