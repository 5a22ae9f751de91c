"""A case proves itself when the recorded bad action fails it and an example good action passes it.

The server has no working folder and runs no command. What only a folder can decide is therefore taken from results
that were sent for this very case: one attempt that failed it, and one that passed.
"""

from typing import NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext

from attribution.pools.rulebook import settings_of
from regressions.cases import Case
from regressions.cases.suites import case_digest
from regressions.exports.anonymising import anonymised
from regressions.grading import Grade, Verdict, grade_replies
from regressions.models import StoredResult
from workspace.models import Project


class Proof(NamedTuple):
    recorded: Grade | None
    example: Grade | None
    needs_folder: bool

    @property
    def obstacle(self) -> str | None:
        if self.recorded is None and self.needs_folder:
            return gettext("This case checks a working folder, so send results in which the faulty agent fails it.")
        if self.recorded is None:
            return gettext("The case has no recorded bad action.")
        if self.recorded.verdict != "fail":
            return gettext("The recorded bad action has to fail the case. {reason}").format(reason=self.recorded.reason)
        if self.example is None and self.needs_folder:
            return gettext("This case checks a working folder, so send results in which a fixed agent passes it.")
        if self.example is None:
            return gettext("Write an example of a good action.")
        if self.example.verdict != "pass":
            return gettext("The example has to pass the case. {reason}").format(reason=self.example.reason)
        return None


def prove(case: Case, project: Project) -> Proof:
    if case.folder is not None:
        rows = project.results.filter(
            key=case.id, case_digest__in={case_digest(case), case_digest(anonymised(case).case)}
        )
        return Proof(_reported(rows, "fail"), _reported(rows, "pass"), needs_folder=True)
    settings = settings_of(project)
    recorded, example = (
        grade_replies(case, replies, settings) if replies else None for replies in (case.recorded, case.example)
    )
    return Proof(recorded, example, needs_folder=False)


def broken_by_stand_ins(case: Case, exported: Case, project: Project) -> str | None:
    """What keeps the exported form from proving itself, where the case as it is stored does."""
    obstacle = prove(exported, project).obstacle if exported != case else None
    return obstacle if obstacle and not prove(case, project).obstacle else None


def _reported(rows: QuerySet[StoredResult], verdict: Verdict) -> Grade | None:
    row = rows.filter(verdict=verdict).select_related("result_set").order_by("-pk").first()
    if row is None:
        return None
    return Grade(
        verdict=verdict,
        reason=gettext("As {sender} reported for {result_set}. {reason}").format(
            sender=row.result_set.sender, result_set=row.result_set, reason=row.reason
        ),
    )
