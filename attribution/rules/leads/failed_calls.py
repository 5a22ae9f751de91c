"""The first of a series of failed calls. The repeats are symptoms."""

from collections.abc import Iterator

from attribution.actions import Activity
from attribution.actions.model import BusinessCall
from attribution.rules.leads.quoting import quote_result
from attribution.rules.protocol import Hit, Rule
from ingest.trajectory import PERSON, Call

# Commands and file tools fail now and then in any healthy run.
SHORTEST_CODING_SERIES = 3
MOST_RELATED = 10

Series = list[tuple[int, Call]]


def check(activity: Activity) -> Iterator[Hit]:
    effects = {call.step: call.effect for call in activity.of(BusinessCall)}
    # A test that fails is a result, not a failed call.
    checks = {check.step for check in activity.checks if check.state == "failed"}
    open_series: dict[str, Series] = {}
    ended: list[tuple[Series, bool]] = []
    for number, call in activity.run.calls():
        if activity.run.step(number).actor == PERSON or number in checks or number in activity.misinformed:
            continue
        if activity.states[number] == "failed":
            open_series.setdefault(call.name, []).append((number, call))
        elif activity.states[number] == "success" and call.name in open_series:
            ended.append((open_series.pop(call.name), True))
    for series, recovered in sorted([*ended, *((series, False) for series in open_series.values())], key=_start):
        number, call = series[0]
        if weight := _weight(len(series), effects.get(number), recovered):
            count = "once" if len(series) == 1 else f"{len(series)} times in a row"
            ending = ", then worked" if recovered else " and never worked after that"
            yield Hit(
                step=number,
                summary=f"{call.name} failed {count}{ending}.",
                evidence=quote_result(call),
                weight=weight,
                kind=f"{call.name} failed",
                related_steps=[later for later, _ in series[1 : MOST_RELATED + 1]],
            )


def _start(entry: tuple[Series, bool]) -> int:
    return entry[0][0][0]


def _weight(length: int, effect: str | None, recovered: bool) -> float:
    if effect is None:
        return 0 if length < SHORTEST_CODING_SERIES else 0.15 if recovered else 0.35
    if effect == "write":
        return (0 if recovered else 0.15) if length == 1 else 0.35
    return 0 if length == 1 else 0.15 if recovered else 0.35


RULE = Rule("failed-calls", 1, "tool-call", "The first of a series of failed calls.", check)
