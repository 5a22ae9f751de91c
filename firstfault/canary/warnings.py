"""What is wrong with a watch itself, whatever its runs show."""

from django.utils.translation import gettext

from firstfault.canary.statistics import MIN_RUNS
from firstfault.models import Watch

# The canary's share of the runs may be this many times more, or less, than stated before that is remarked on.
SHARE_TOLERANCE = 2


def warnings(watch: Watch) -> list[str]:
    found = []
    if not watch.rollback_target:
        found.append(gettext("No rollback target is recorded."))
    if not watch.rehearsed_on:
        found.append(gettext("No rehearsal of the rollback is recorded, so nobody knows that it works."))
    if watch.share and watch.evaluation:
        canary, baseline = (watch.evaluation[side]["runs"] for side in ("canary", "baseline"))
        share = 100 * canary / (canary + baseline or 1)
        has_enough = max(canary, (canary + baseline) * watch.share / 100) >= MIN_RUNS
        if has_enough and not 1 / SHARE_TOLERANCE <= share / watch.share <= SHARE_TOLERANCE:
            found.append(
                gettext(
                    "The canary has {share:.1f}% of the runs, not the stated {stated:g}%. "
                    "Check the routing and the version's name: the two sides may not be comparable."
                ).format(share=share, stated=watch.share)
            )
    return found
