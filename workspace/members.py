"""Changing a member's role, and removing a member."""

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils.translation import gettext

from workspace import audit
from workspace.credentials import live_tokens, revoke_token
from workspace.errors import ConflictError, RefusalError
from workspace.models import Membership, Project, ResetLink
from workspace.permissions import Permission, Role
from workspace.projects import administering, permissions_in

# Sent with `project` and `user`, within the transaction, for the apps that this one cannot import.
may_no_longer_review = Signal()


def members_of(project: Project) -> QuerySet[Membership]:
    return project.memberships.select_related("user").order_by("user__username")


def change_role(member: Membership, role: str, by: User) -> None:
    if role not in Role.values:
        raise RefusalError(gettext("Choose a role from: {choices}.").format(choices=", ".join(Role.values)))
    with administering(member.project, by):
        if role != Role.ADMIN:
            _keep_an_admin(member, by)
        if not Membership.objects.filter(pk=member.pk).update(role=role):
            raise ConflictError(gettext("{user} is no longer a member.").format(user=member.user))
        member.role = role
        audit.record(member.project, by, "member.role", f"{member.user} as {role}")
        _withdraw_excess(member.project, member.user, by)


def remove(member: Membership, by: User) -> None:
    """The account stays, since reviews and cases name it."""
    with administering(member.project, by):
        _keep_an_admin(member, by)
        member.delete()
        audit.record(member.project, by, "member.remove", member.user.username)
        _withdraw_excess(member.project, member.user, by)


def _keep_an_admin(leaving: Membership, by: User) -> None:
    """An owner may remove the last one, being an admin of every project."""
    others = leaving.project.memberships.filter(role=Role.ADMIN, user__is_active=True).exclude(pk=leaving.pk)
    if not by.is_superuser and not others.exists():
        raise RefusalError(
            gettext("{user} is the project's only admin. Make someone else an admin first.").format(user=leaving.user)
        )


def _withdraw_excess(project: Project, user: User, by: User) -> None:
    """End whatever the user holds beyond their present role, so that none of it returns with a later one."""
    allowed = permissions_in(project, user)
    for token in live_tokens(project).filter(user=user):
        if kept := sorted(allowed.intersection(token.scopes)):
            token.scopes = kept
            token.save(update_fields=["scopes"])
        else:
            revoke_token(token, by)
    if Permission.ADMIN not in allowed:
        project.invitations.filter(created_by=user).delete()
        ResetLink.objects.filter(membership__project=project, created_by=user).delete()
    if Permission.REVIEW not in allowed:
        may_no_longer_review.send(Membership, project=project, user=user)
