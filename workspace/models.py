from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.db import connection, models, transaction

from workspace.permissions import Role


class Project(models.Model):
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)
    # An `ingest.redaction.Policy`.
    redaction = models.JSONField(default=dict, blank=True)
    metadata_only = models.BooleanField(default=False)
    retention_days = models.PositiveIntegerField(null=True, blank=True)
    # An `attribution.rule_settings.RuleSettings`.
    rule_settings = models.JSONField(default=dict, blank=True)
    # The epoch goes up whenever the rules or their settings change, which makes every run due again.
    rules_fingerprint = models.CharField(max_length=32, blank=True)
    rules_epoch = models.PositiveIntegerField(default=1)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A transaction in which nobody else writes to this project's runs. Keep it short."""
        with transaction.atomic():
            # SQLite has no row locks, and needs none: its transactions already take turns.
            if connection.features.has_select_for_update:
                # Written out, since every request makes it: see `workspace.lookups`.
                with connection.cursor() as cursor:
                    cursor.execute("SELECT 1 FROM workspace_project WHERE id = %s FOR NO KEY UPDATE", [self.pk])
            yield


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_project")]

    def __str__(self) -> str:
        return f"{self.user} is {self.role} of {self.project}"


class ApiToken(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="tokens")
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    # The token's last characters, by which its owner can tell it from others.
    hint = models.CharField(max_length=8)
    scopes = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name


class OneTimeLink(models.Model):
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    class Meta:
        abstract = True


class SignInLink(OneTimeLink):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"Link for {self.user}"


class Invitation(OneTimeLink):
    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role)
    # Who it is meant for. It binds nothing: whoever holds the link may join.
    note = models.CharField(max_length=100, blank=True)
    created_by = models.ForeignKey(User, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"{self.note or 'someone'} as {self.role}"


class ResetLink(OneTimeLink):
    membership = models.OneToOneField(Membership, models.CASCADE, related_name="+")
    created_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    # Made by an owner in person. Any other works only while the account opens nothing but this project.
    by_owner = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Password reset for {self.membership.user}"


class AttemptCount(models.Model):
    """Guesses within one window. Kept in the database so that every process counts together."""

    key = models.CharField(max_length=64, primary_key=True)
    count = models.IntegerField(default=0)
    until = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"{self.count} attempts"


class AuditEntry(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="audit_entries")
    # A name rather than a key, so that the entry outlives the account.
    actor = models.CharField(max_length=150)
    action = models.CharField(max_length=50)
    target = models.TextField(blank=True)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.target}"
