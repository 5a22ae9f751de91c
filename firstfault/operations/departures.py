"""Handing back the work of someone who can no longer do it."""

from django.contrib.auth.models import User

from workspace.models import Project


def release_candidates(project: Project, user: User, **_: object) -> None:
    project.candidates.filter(leased_by=user).update(leased_by=None, leased_until=None)
    project.candidates.filter(assignee=user).update(assignee=None)
