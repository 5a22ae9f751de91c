"""What roles and API tokens may do."""

from django.db import models


class Permission(models.TextChoices):
    READ = "read", "Read runs, reviews and cases"
    INGEST = "ingest", "Send runs, events and signals"
    REVIEW = "review", "Review runs"
    CASES = "cases", "Write cases and tune rules"
    CI = "ci", "Export the suite and send results"
    ADMIN = "admin", "Manage members, privacy and deletion"


class Role(models.TextChoices):
    VIEWER = "viewer"
    REVIEWER = "reviewer"
    ENGINEER = "engineer"
    ADMIN = "admin"


ROLE_PERMISSIONS: dict[str, frozenset[str]] = {
    Role.VIEWER: frozenset({Permission.READ}),
    Role.REVIEWER: frozenset({Permission.READ, Permission.REVIEW}),
    Role.ENGINEER: frozenset(Permission) - {Permission.ADMIN},
    Role.ADMIN: frozenset(Permission),
}
DEFAULT_SCOPES = (Permission.INGEST, Permission.READ)


def roles_that_may(permission: str) -> list[str]:
    return [role for role, granted in ROLE_PERMISSIONS.items() if permission in granted]
