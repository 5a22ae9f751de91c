"""Why a cluster's members belong together, in a sentence."""

from attribution.clusters.wording import WILDCARD
from attribution.models.clusters import Cluster, Pattern

LOOSE = (
    "Only a guess links these runs: no finding, event or review explains them. "
    "So each stays in the queue, unless it repeats another."
)


def reason(cluster: Cluster, patterns: list[Pattern]) -> str:
    """`patterns` are its largest."""
    if cluster.is_loose:
        return LOOSE
    if not patterns:
        return "Someone set these runs apart by hand, or their content was removed."
    if len({pattern.symptom for pattern in patterns}) > 1:
        return "Someone merged these failures by hand. Later runs that show any of them join too."
    if not any(pattern.wording for pattern in patterns):
        return f"Each run shows the same thing at its first error: {patterns[0].symptom}."
    parts = [f"Each run has the same type of failure, {patterns[0].symptom}, and the same message"]
    if len(patterns) > 1:
        parts.append(f" in one of the wordings below{' (some grouped by hand)' if cluster.is_curated else ''}")
    if any("<" in pattern.wording for pattern in patterns):
        parts.append(", apart from the values in angle brackets")
    if any(WILDCARD in pattern.wording for pattern in patterns):
        parts.append(f"; {WILDCARD} is a place where the runs keep differing")
    return "".join(parts) + "."
