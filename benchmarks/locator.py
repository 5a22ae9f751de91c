"""Fit the locator's and the suspicion's weights, and print cross-validated figures.

    python benchmarks/locator.py DATA

DATA holds `first-error/` and `outcomes/`, each with `runs.jsonl` and `labels.jsonl`. A label has the run's `id` and
its `set`, and either the `message_index` of the first error or whether the run `failed`.
"""

import argparse
import copy
import json
import math
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from attribution import suspicion
from attribution.actions import Activity, read_activity
from attribution.findings import Finding, apply_rules, combined_weight
from attribution.locator import Precedent, Suggestion, describe, rerank, suggest
from attribution.locator.precedents import rerank_chances
from attribution.locator.ranking import Inquiry
from attribution.locator.weights import FITTED, JUDGED
from attribution.rule_settings import RuleSettings
from ingest.reading import read
from ingest.sources import from_paths
from ingest.trajectory import Run

FOLDS = 10
SHRINKAGE = 0.5
ROUNDS = 40
BANDS = ((0, 0.1), (0.1, 0.2), (0.2, 0.35), (0.35, 0.5), (0.5, 1))
MANY_PRECEDENTS = 2000
WORDS_DROPPED = 0.25

Signs = Mapping[str, float]
# The options of one choice, each with whether it is the right one.
Choice = list[tuple[Signs, bool]]


class Labelled(NamedTuple):
    activity: Activity
    findings: list[Finding]
    label: dict[str, Any]

    def is_right(self, suggestion: Suggestion) -> bool:
        return bool(suggestion.message_index == self.label["message_index"])


def load(folder: Path) -> list[Labelled]:
    lines = (folder / "labels.jsonl").read_text(encoding="utf-8").splitlines()
    labels = {label["id"]: label for label in map(json.loads, lines)}
    items = (located.item for located in read(from_paths([folder / "runs.jsonl"])))
    activities = [read_activity(item, RuleSettings()) for item in items if isinstance(item, Run)]
    return [Labelled(activity, apply_rules(activity)[0], labels[activity.run.id]) for activity in activities]


def folds(runs: list[Labelled]) -> Iterator[tuple[list[Labelled], list[Labelled]]]:
    """Runs with the same request stay in one fold."""
    goals = sorted({run.activity.run.goal for run in runs})
    random.Random(0).shuffle(goals)
    for fold in range(FOLDS):
        held = set(goals[fold::FOLDS])
        yield (
            [run for run in runs if run.activity.run.goal not in held],
            [run for run in runs if run.activity.run.goal in held],
        )


def fit(choices: Sequence[Choice], names: Sequence[str], fixed: Signs, shrinkage: float) -> dict[str, float]:
    """A conditional logit with a ridge penalty, by damped Newton steps on the diagonal."""
    weights = {**dict.fromkeys(names, 0.0), **fixed}
    for _ in range(ROUNDS):
        slope = defaultdict(float, {name: -shrinkage * weights[name] for name in names})
        curve: dict[str, float] = defaultdict(lambda: shrinkage)
        for choice in choices:
            odds = [math.exp(sum(weights[name] * value for name, value in signs.items())) for signs, _ in choice]
            total, right = sum(odds), sum(odd for odd, option in zip(odds, choice, strict=True) if option[1])
            means: dict[str, float] = defaultdict(float)
            for odd, (signs, is_right) in zip(odds, choice, strict=True):
                for name, value in signs.items():
                    slope[name] += value * odd * (is_right / right - 1 / total)
                    curve[name] += value * value * odd / total
                    means[name] += value * odd / total
            for name, mean in means.items():
                curve[name] -= mean * mean
        for name in names:
            weights[name] += max(-1, min(1, 0.5 * slope[name] / curve[name]))
    return weights


def fit_locator(runs: list[Labelled]) -> dict[str, float]:
    choices = []
    for activity, findings, label in runs:
        inquiry = Inquiry(activity, findings)
        choice: Choice = [
            (
                {sign: clue.strength for sign, clue in inquiry.clues[number].items()},
                step.message_index == label["message_index"],
            )
            for number, step in inquiry.story.steps.items()
        ]
        if any(is_right for _, is_right in choice):
            choices.append(choice)
    return fit(choices, list(FITTED), JUDGED, SHRINKAGE)


def fit_suspicion(runs: list[Labelled]) -> dict[str, float]:
    """Each choice is between a failed run and a successful one of the same set, and each set counts the same."""
    choices: list[Choice] = []
    draw = random.Random(0).choice
    for members in by_set(runs).values():
        failed, passed = (
            [suspicion.signs_of_trouble(run.activity) for run in members if run.label["failed"] is outcome]
            for outcome in (True, False)
        )
        choices += [[(draw(failed), True), (draw(passed), False)] for _ in range(1000)]
    # Each run is drawn many times, so the penalty grows to match.
    return fit(choices, list(suspicion.WEIGHTS), {}, SHRINKAGE * len(choices) / len(runs))


def by_set(runs: list[Labelled]) -> dict[str, list[Labelled]]:
    names = sorted({run.label["set"] for run in runs})
    return {name: [run for run in runs if run.label["set"] == name] for name in names}


def as_precedents(runs: list[Labelled]) -> list[Precedent]:
    """The labels name no category, so only the effect on the ranking is measured."""
    return [
        Precedent(place, describe(activity, findings, number), "requirement")
        for place, (activity, findings, label) in enumerate(runs)
        for number, step in activity.run.numbered()
        if step.message_index == label["message_index"]
    ]


def reworded(run: Labelled) -> Labelled:
    """A simulated recurrence: the same steps, with some of the words of every message left out."""
    chance = random.Random(0).random
    twin = copy.deepcopy(run.activity.run)
    for step in twin.steps:
        step.text = " ".join(word for word in step.text.split(" ") if not word.islower() or chance() > WORDS_DROPPED)
    activity = read_activity(twin, RuleSettings())
    return Labelled(activity, apply_rules(activity)[0], run.label)


def report_locator(runs: list[Labelled]) -> None:
    ranked: dict[str, list[tuple[Labelled, list[Suggestion]]]] = defaultdict(list)
    for training, held in folds(runs):
        weights = fit_locator(training)
        known = {name: as_precedents(members) for name, members in by_set(training).items()}
        for run in held:
            inquiry, own = Inquiry(run.activity, run.findings), run.label["set"]
            others = [precedent for name in known if name != own for precedent in known[name]]
            recurring = known[own] + as_precedents([reworded(run)])
            ways = {"no": [], "other sets'": others, "own set's": known[own], "simulated recurring": recurring}
            for way, precedents in ways.items():
                ranked[way].append((run, rerank_chances(inquiry, inquiry.chances(weights), precedents).suggestions))
    for way, results in ranked.items():
        changed = sum(result[1] != plain[1] for result, plain in zip(results, ranked["no"], strict=True))
        print(f"First error, cross-validated, with {way} precedents ({changed} runs affected)")
        for name in (*by_set(runs), "all"):
            rows = [result for result in results if name in ("all", result[0].label["set"])]
            first, three = (fmean(any(map(run.is_right, found[:top])) for run, found in rows) for top in (1, 3))
            print(f"  {name} (n={len(rows)}): first {first:.1%}, in the top three {three:.1%}")
    print("Confidence against accuracy, cross-validated, over every suggestion")
    for low, high in BANDS:
        band = [(run, one) for run, found in ranked["no"] for one in found if low <= one.confidence < high]
        if band:
            said, right = fmean(one.confidence for _, one in band), fmean(run.is_right(one) for run, one in band)
            print(f"  {low} to {high} (n={len(band)}): said {said:.0%}, right {right:.0%}")
    weights = fit_locator(runs)
    print("Locator weights:", {name: round(weights[name], 1) for name in FITTED})


def auc(scores: Mapping[str, float], runs: list[Labelled]) -> float:
    failed, passed = (
        [scores[run.label["id"]] for run in runs if run.label["failed"] is outcome] for outcome in (True, False)
    )
    return fmean((one > other) + (one == other) / 2 for one in failed for other in passed)


def report_suspicion(runs: list[Labelled]) -> None:
    orders: dict[str, dict[str, float]] = defaultdict(dict)
    for training, held in folds(runs):
        weights = fit_suspicion(training)
        for activity, findings, label in held:
            orders["suspicion"][label["id"]] = suspicion.suspicion(activity, findings, weights)
            orders["findings alone"][label["id"]] = combined_weight((one.rule, one.weight) for one in findings)
            orders["most steps first"][label["id"]] = len(activity.run.steps)
    print("AUC for failed against successful runs, cross-validated")
    for name, members in by_set(runs).items():
        print(f"  {name} (n={len(members)}):", ", ".join(f"{way} {auc(orders[way], members):.2f}" for way in orders))
    print("Suspicion weights:", {name: round(weight, 1) for name, weight in fit_suspicion(runs).items()})


def report_cost(folder: Path, runs: list[Labelled]) -> None:
    start = time.process_time()
    for activity, findings, _ in runs:
        suggest(activity, findings)
        suspicion.suspicion(activity, findings)
    spent = (time.process_time() - start) * 1000
    print(f"CPU on {folder.name}: {spent / ((folder / 'runs.jsonl').stat().st_size / 1e6):.1f} ms for each MB")


def report_reranking_cost(runs: list[Labelled]) -> None:
    precedents = random.Random(0).choices(as_precedents(runs), k=MANY_PRECEDENTS)
    start = time.process_time()
    for activity, findings, _ in runs:
        rerank(activity, findings, precedents)
    print(f"CPU with {MANY_PRECEDENTS} precedents: {(time.process_time() - start) * 1000 / len(runs):.1f} ms a run")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    first_errors, outcomes = load(data / "first-error"), load(data / "outcomes")
    report_locator(first_errors)
    report_suspicion(outcomes)
    report_cost(data / "first-error", first_errors)
    report_cost(data / "outcomes", outcomes)
    report_reranking_cost(first_errors)


if __name__ == "__main__":
    main()
