"""Whether each problem code became rarer from one version to the next. It shows a change, never its cause."""

import math
import re
from typing import Literal, TypedDict

import msgspec
from django.db.models import Min
from django.utils.translation import gettext

from firstfault.overview.problems import EventRate, event_rate, logged
from firstfault.overview.topics import PROBLEM, REQUEST
from firstfault.overview.totals import Totals
from workspace.errors import RefusalError
from workspace.models import Project

# The chance that any code is said to have moved when none has.
FALSE_CHANGE = 0.05
Change = Literal["fell", "rose", "unclear"]


class CodeChange(TypedDict):
    kind: str
    code: str
    before: EventRate
    after: EventRate
    change: Change


class Release(TypedDict):
    versions: list[str]
    before: str
    after: str
    codes: list[CodeChange]
    codes_left_out: int


def release(project: Project, totals: Totals, limit: int, before: str, after: str) -> Release:
    """By default, the latest version with completed requests in the period, against the one before it."""
    versions = _in_order_of_release(project, {version for _, version in totals.of("requests-version") if version})
    if not (before or after):
        before, after = _latest_pair(versions)
    elif before == after or not {before, after} <= set(versions):
        raise RefusalError(gettext("Choose two versions that both have completed requests in the period."))
    seen = (key[1:3] for key in totals.largest("code-version") if before and key[3] in (before, after))
    codes = list(dict.fromkeys(seen))
    changes = {code: _change(totals, code, before, after, FALSE_CHANGE / len(codes)) for code in codes}
    rows: list[CodeChange] = [
        {
            "kind": code[0],
            "code": code[1],
            "before": _rate(totals, code, before),
            "after": _rate(totals, code, after),
            "change": changes[code],
        }
        for code in sorted(codes, key=lambda code: changes[code] == "unclear")[:limit]
    ]
    return {
        "versions": versions,
        "before": before,
        "after": after,
        "codes": rows,
        "codes_left_out": len(codes) - len(rows),
    }


def _latest_pair(versions: list[str]) -> tuple[str, str]:
    """A project may hold several agents. Versions whose names differ only in their numbers are taken for one's."""
    latest: dict[str, str] = {}
    for version in reversed(versions):
        if (later := latest.setdefault(re.sub(r"[\d.]+", "", version), version)) != version:
            return version, later
    return (versions[-2], versions[-1]) if len(versions) > 1 else ("", "")


def _in_order_of_release(project: Project, versions: set[str]) -> list[str]:
    """By first day. Those that share one go by name, with 1.9 before 1.10."""
    days = project.totals.filter(topic="requests-version", is_month=False).values_list("key").annotate(Min("day"))
    first_days = {msgspec.json.decode(key)[1]: day for key, day in days}
    padded = {version: re.sub(r"\d+", lambda digits: digits[0].zfill(20), version) for version in versions}
    return sorted(versions & first_days.keys(), key=lambda version: (first_days[version], padded[version]))


def _rate(totals: Totals, code: tuple[str, ...], version: str) -> EventRate:
    events = logged(totals, "code-version", PROBLEM, *code, version)
    return event_rate(version, events, logged(totals, "requests-version", REQUEST, version))


def _change(totals: Totals, code: tuple[str, ...], before: str, after: str, level: float) -> Change:
    """Tested on runs, since one stuck run logs its code many times. Events and runs must move the same way."""
    old, new = (totals.sums("code-version", PROBLEM, *code, version) for version in (before, after))
    old_all, new_all = (totals.sums("requests-version", REQUEST, version) for version in (before, after))
    share, hit = new_all.runs / (old_all.runs + new_all.runs), old.runs + new.runs
    moved = new.amount / new_all.amount - old.amount / old_all.amount
    if moved < 0 and _chance_of_so_few(new.runs, hit, share) < level / 2:
        return "fell"
    if moved > 0 and _chance_of_so_few(old.runs, hit, 1 - share) < level / 2:
        return "rose"
    return "unclear"


def _chance_of_so_few(hits: int, trials: int, chance: float) -> float:
    """The binomial's lower tail, or 1 from the mean upwards."""
    if hits >= trials * chance:
        return 1
    ways = math.lgamma(trials + 1) - math.lgamma(hits + 1) - math.lgamma(trials - hits + 1)
    tail = term = math.exp(ways + hits * math.log(chance) + (trials - hits) * math.log1p(-chance))
    while hits and term > tail * 1e-9:
        term *= hits * (1 - chance) / ((trials - hits + 1) * chance)
        tail, hits = tail + term, hits - 1
    return tail
