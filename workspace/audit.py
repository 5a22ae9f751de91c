"""The record of who changed what."""

from django.contrib.auth.models import User

from workspace.models import AuditEntry, Project

NOBODY = "system"


def record(project: Project, user: User | None, action: str, target: str = "") -> None:
    """`target` names a thing; it never quotes content."""
    AuditEntry.objects.create(project=project, actor=user.username if user else NOBODY, action=action, target=target)
