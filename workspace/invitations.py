"""The only way into a project. An invitation names no account, so it can neither open nor reveal one."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext

from workspace import audit
from workspace.credentials import find_link, issue, spend
from workspace.errors import RefusalError
from workspace.models import Invitation, Membership, Project
from workspace.projects import administering, permissions_in

LIFETIME = timedelta(days=7)


def invite(project: Project, by: User, role: str, note: str = "") -> str:
    """Returns the link's path."""
    invitation = Invitation(project=project, created_by=by, role=role, note=note)
    with administering(project, by):
        audit.record(project, by, "invitation.create", str(invitation))
        return issue(invitation, "join", LIFETIME)


def open_invitations(project: Project) -> QuerySet[Invitation]:
    return project.invitations.filter(expires_at__gt=timezone.now()).select_related("created_by").order_by("-pk")


def withdraw(invitation: Invitation, by: User) -> None:
    if invitation.delete()[0]:
        audit.record(invitation.project, by, "invitation.withdraw", str(invitation))


def find_invitation(secret: str) -> Invitation:
    return find_link(Invitation.objects.filter(created_by__is_active=True).select_related("project"), secret)


def accept(invitation: Invitation, user: User) -> None:
    """A user who is not saved yet gets an account."""
    project = invitation.project
    with project.locked():
        if user.pk is None:
            _open_account(user)
        elif permissions_in(project, user):
            raise RefusalError(
                gettext("You are in {project} already. The link still works for someone else.").format(project=project)
            )
        spend(invitation)
        Membership.objects.create(project=project, user=user, role=invitation.role)
        audit.record(project, user, "member.join", f"{user} as {invitation.role}, invited by {invitation.created_by}")


def _open_account(user: User) -> None:
    taken = RefusalError(gettext("That name is not available. Choose another, or sign in if it is yours."))
    if user.username == audit.NOBODY:
        raise taken
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError as error:
        raise taken from error
