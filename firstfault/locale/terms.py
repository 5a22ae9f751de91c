"""The fixed words that pages show and the code keeps in English, because it is plain Python, or stores or sends them.

The `term` filter translates these and nothing else, and `make messages` puts them in the catalogue.
"""

from collections.abc import Iterator
from functools import cache
from typing import get_args

from django.apps import apps

from attribution.categories import CATEGORIES
from attribution.chains import publication, stages
from attribution.chains.diagnosis import TIMEOUT_OWNERS
from attribution.chains.missing_fields import NEEDS
from attribution.chains.stage_states import StageState
from attribution.event_findings import OTHER_KIND, PROBLEM_KINDS
from attribution.models import Candidate, Reason
from attribution.models.clusters import Cluster
from attribution.pools.examining import SIGNALS
from attribution.rules import BUILT_IN
from attribution.views.runs import CONFIDENCES
from firstfault.canary.statistics import State
from firstfault.canary.triggers import TRIGGERS
from firstfault.models import CountedRun
from firstfault.overview.listing import FigureFilters
from firstfault.overview.periods import PRESETS
from ingest.models import ImportNote
from ingest.trajectory import Outcome, ResultState, Run, Stage
from regressions.catalogue import importing
from regressions.drafting.drafts import Kind
from regressions.gate.checks import CHECKS
from regressions.gate.decisions import Status
from regressions.gate.reports import CASE_LISTS, HEADLINES
from regressions.models import StoredCase
from regressions.runner.results import Standing
from workspace.permissions import Permission, Role

OUR_APPS = ("workspace", "ingest", "attribution", "regressions", "firstfault")
SPEAKERS = ("user", "agent", "assistant", "system", "tool")
# Words that no table holds.
LOOSE = (
    *("Everything queued", "Assigned to me", "Second look"),
    *("none", "proven", "confirmed"),
    *("train", "holdout"),
    *("Context", "Tools", "Environment", "Goal and progress"),
    *("recorded", "supplied", "inferred", "with gaps", "missing"),
    *("caught", "escaped", "too strict", "excused", "not replayed"),
    *("Canary", "Baseline"),
)


@cache
def terms() -> frozenset[str]:
    return frozenset((*SPEAKERS, *LOOSE, *_choices(), *_of_runs(), *_of_releases())) - {""}


def _choices() -> Iterator[str]:
    for app in OUR_APPS:
        for model in apps.get_app_config(app).get_models():
            yield from (str(label) for field in model._meta.fields for _, label in field.flatchoices)
    yield from map(str, (*Permission.labels, *Cluster.Trend.labels))
    for shown_by_value in (
        Role,
        ImportNote.Kind,
        StoredCase.Status,
        Reason.Source,
        Candidate.State,
        Cluster.State,
        Cluster.Trend,
        CountedRun.Result,
    ):
        yield from shown_by_value.values


def _of_runs() -> Iterator[str]:
    for literal in (Outcome, ResultState, Stage, StageState):
        yield from get_args(literal)
    for category in CATEGORIES.values():
        yield from (category.name, category.method)
    for field, (question, _) in NEEDS.items():
        yield from (field, question)
    for kind in (*PROBLEM_KINDS.values(), OTHER_KIND):
        yield from (kind.meaning, kind.fixed_in)
    yield from (*PROBLEM_KINDS, *TIMEOUT_OWNERS, *publication.LEVELS, *PRESETS.values())
    yield from (rule.description for rule in BUILT_IN)
    yield from (stage.label for stage in stages(Run(id="", format="")))
    yield from (summary for _, summary in SIGNALS.values())
    yield from (name for _, name, _ in CONFIDENCES)
    yield from (name.replace("_", " ") for name in FigureFilters().get_fields())


def _of_releases() -> Iterator[str]:
    for literal in (Kind, importing.Outcome, Standing, Status, State):
        yield from get_args(literal)
    for name, check in CHECKS.items():
        yield from (name, check.guards_against)
    yield from CASE_LISTS.values()
    yield from (headline for headline, _ in HEADLINES.values())
    yield from (name for name, _ in TRIGGERS.values())
