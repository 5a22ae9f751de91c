"""Why a cluster's members belong together, in a sentence."""

from django.utils.translation import gettext, gettext_lazy

from attribution.clusters.wording import WILDCARD
from attribution.models.clusters import Cluster, Pattern

LOOSE = gettext_lazy(
    "Only a guess links these runs: no finding, event or review explains them. "
    "So each stays in the queue, unless it repeats another."
)


def reason(cluster: Cluster, patterns: list[Pattern]) -> str:
    """`patterns` are its largest."""
    if cluster.is_loose:
        return str(LOOSE)
    if not patterns:
        return gettext("Someone set these runs apart by hand, or their content was removed.")
    if len({pattern.symptom for pattern in patterns}) > 1:
        return gettext("Someone merged these failures by hand. Later runs that show any of them join too.")
    if not any(pattern.wording for pattern in patterns):
        return gettext("Each run shows the same thing at its first error: {symptom}.").format(
            symptom=patterns[0].symptom
        )
    parts = [
        gettext("Each run has the same type of failure, {symptom}, and the same message").format(
            symptom=patterns[0].symptom
        )
    ]
    if len(patterns) > 1:
        parts.append(gettext(" in one of the wordings below"))
        if cluster.is_curated:
            parts.append(gettext(" (some grouped by hand)"))
    if any("<" in pattern.wording for pattern in patterns):
        parts.append(gettext(", apart from the values in angle brackets"))
    if any(WILDCARD in pattern.wording for pattern in patterns):
        parts.append(gettext("; {wildcard} is a place where the runs keep differing").format(wildcard=WILDCARD))
    return "".join(parts) + gettext(".")
