"""Truncation, timeouts, limits and service faults."""

from collections.abc import Iterator

from attribution.actions import Activity
from attribution.actions.model import BusinessCall
from attribution.actions.results import has_timed_out
from attribution.actions.shell.output import read_output
from attribution.patterns import deferred
from attribution.rules.leads.quoting import QUOTE_LENGTH, quote_result
from attribution.rules.protocol import Hit, Rule
from ingest.trajectory import PERSON, Run

# Providers and hosts each have their own word for these.
STOPS = {
    "output cut short": deferred(r"^length$|max_?(?:output_?)?tokens|output.cap|^incomplete$|truncat"),
    "stopped by a filter": deferred(r"content.?filter|^safety$|recitation|^refusal$|guardrail"),
    "timed out": deferred(r"time[d_ -]*out|deadline"),
    "limit reached": deferred(r"limit|exceeded|.cap$|max.?(?:turns|steps|iter)|too.many|exit_(?:cost|context)|budget"),
    "ended by an error": deferred(r"error|exception|crash|malformed|exit_(?:format|api)"),
}


def check(activity: Activity) -> Iterator[Hit]:
    run = activity.run
    if not run.steps:
        return
    yield from _model_stops(run)
    yield from _timeouts(activity)
    last = run.steps[-1]
    evidence = quote_result(last.call) if last.call else last.text[-QUOTE_LENGTH:]
    if stop := _stop(run.stop_reason):
        summary = f"The run stopped early: {stop} ({run.stop_reason})."
        yield Hit(step=len(run.steps), summary=summary, evidence=evidence or stop, weight=0.6, kind=stop)
    elif last.kind == "message" and not last.text.strip() and not last.media:
        summary = "The run ends with an empty reply."
        yield Hit(step=len(run.steps), summary=summary, evidence="(empty)", weight=0.4, kind="empty reply")


def _stop(reason: str | None) -> str | None:
    return next((kind for kind, pattern in STOPS.items() if pattern.search(reason.lower())), None) if reason else None


def _model_stops(run: Run) -> Iterator[Hit]:
    last_steps = {step.turn: number for number, step in run.numbered() if step.turn is not None}
    for place, turn in enumerate(run.turns):
        stop = (_stop(turn.error) or "ended by an error") if turn.error else _stop(turn.stop_reason)
        # A call that failed outright may have left no step of its own.
        number = last_steps.get(place) or (len(run.steps) if place == len(run.turns) - 1 else None)
        if stop and number:
            reason = (turn.error or turn.stop_reason or "")[:QUOTE_LENGTH]
            yield Hit(
                step=number,
                summary=f"A model call did not finish: {stop} ({reason}).",
                evidence=run.step(number).text[-QUOTE_LENGTH:] or reason,
                weight=0.6 if place == len(run.turns) - 1 else 0.2,
                kind=f"model call {stop}",
            )


def _timeouts(activity: Activity) -> Iterator[Hit]:
    calls = list(activity.run.calls())
    business = {call.step for call in activity.of(BusinessCall)}
    last_success = {call.name: number for number, call in calls if activity.states[number] == "success"}
    for number, call in calls:
        if activity.states[number] != "failed" or activity.run.step(number).actor == PERSON:
            continue
        if has_timed_out(call) if number in business else read_output(call).timed_out:
            recovered = last_success.get(call.name, 0) > number
            yield Hit(
                step=number,
                summary=f"{call.name} timed out{'' if recovered else ', and never worked after that'}.",
                evidence=quote_result(call),
                weight=0.1 if recovered else 0.35,
                kind=f"{call.name} timed out",
            )


RULE = Rule("abnormal-end", 1, "execution-anomaly", "Truncation, a timeout, a limit or a service fault.", check)
