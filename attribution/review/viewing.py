"""One state of a run, with everything that is known about it."""

from dataclasses import dataclass

from django.utils.functional import cached_property
from django.utils.translation import gettext

from attribution.advisor.opinions import is_quoted
from attribution.locator import Suggestion
from attribution.models import Advice, Attribution
from attribution.pools.examining import Examination, Heard, Reading, examine, hear
from attribution.review import learning
from attribution.review.studies import READABLE, Study, study
from ingest.models import Snapshot, StoredRun
from ingest.storage.facts import apply_facts, facts_of
from ingest.trajectory import Run
from workspace.errors import RefusalError
from workspace.models import Project

WORTH_A_GLANCE = 0.05


@dataclass
class Viewing:
    """Each part is worked out when it is first asked for."""

    row: StoredRun
    # None for the run as it stands now.
    snapshot: Snapshot | None
    study: Study

    @property
    def run(self) -> Run:
        return self.study.run

    @property
    def reading(self) -> Reading:
        return self.study.reading

    @property
    def keeps_quotes(self) -> bool:
        """A review must not bring in content that the project has removed, or has chosen not to keep."""
        row = self.row
        return row.content in READABLE or (row.content == StoredRun.Content.NONE and not row.project.metadata_only)

    @cached_property
    def heard(self) -> Heard:
        return hear(self.row.project, [self.row])[self.row.pk]

    @cached_property
    def examination(self) -> Examination:
        return examine(self.run, self.reading.screening, self.heard)

    @cached_property
    def ranking(self) -> learning.Ranking:
        return learning.ranking(self.row, self.study)

    @property
    def suggestions(self) -> list[Suggestion]:
        """The best one, and the others that are worth a glance."""
        ranked = self.ranking.suggestions
        return ranked[:1] + [other for other in ranked[1:] if other.confidence >= WORTH_A_GLANCE]

    @cached_property
    def advice(self) -> Advice | None:
        """None also when the run has changed under the model's quote."""
        advice = Advice.objects.filter(run=self.row).first() if self.row.content in READABLE else None
        is_stale = advice and advice.step and not is_quoted(self.run, advice.step, advice.evidence)
        return None if is_stale else advice


def find_run(project: Project, key: str) -> StoredRun:
    if row := project.runs.filter(key=key).first():
        return row
    raise RefusalError(gettext("There is no run {key} in this project. Ingest it first.").format(key=repr(key)))


def view(row: StoredRun, snapshot: Snapshot | None = None) -> Viewing:
    seen = Viewing(row, snapshot, study(row, snapshot))
    if row.content == StoredRun.Content.SPANS and not snapshot:
        # The row of a live trace lags behind its spans until the run is screened.
        apply_facts(row, facts_of(seen.run))
    return seen


def as_reviewed(row: StoredRun, review: Attribution) -> Viewing:
    """Reviewed evidence does not shift: a run that has changed since is shown as it was pinned."""
    now = view(row)
    if review.snapshot is None:
        return now
    pinned = view(row, review.snapshot)
    return now if pinned.run.steps == now.run.steps else pinned
