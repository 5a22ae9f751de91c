"""Setting a password, and the links with which an admin lets a member set a new one."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext

from workspace import audit
from workspace.credentials import find_link, issue, spend
from workspace.errors import RefusalError, SpentLinkError
from workspace.models import Membership, ResetLink, SignInLink
from workspace.projects import administering


def set_password(user: User, password: str) -> None:
    """Ends the account's other sessions, and the links that would open it."""
    user.set_password(password)
    with transaction.atomic():
        _save_password(user, "password.change")


def create_reset_path(member: Membership, by: User, *, by_owner: bool = False) -> str:
    """`by_owner` is for an owner who is signed in. An owner's token is confined to its project like any other."""
    with administering(member.project, by):
        if member.user == by:
            raise RefusalError(gettext("Change your own password on the account page."))
        if not by_owner and _opens_more(member):
            raise RefusalError(
                gettext("Only an owner of this workbench can reset the password of {user}.").format(user=member.user)
            )
        ResetLink.objects.filter(membership=member).delete()
        audit.record(member.project, by, "password.link", member.user.username)
        return issue(ResetLink(membership=member, created_by=by, by_owner=by_owner), "reset-password")


def find_reset_link(secret: str) -> ResetLink:
    live = ResetLink.objects.filter(membership__user__is_active=True, created_by__is_active=True)
    link = find_link(live.select_related("membership__user"), secret)
    # The member may have joined another project since the link was made.
    if not link.by_owner and _opens_more(link.membership):
        raise SpentLinkError
    return link


def reset_password(secret: str, password: str) -> User:
    """The link gives no session without replacing the password, so its maker cannot use the account unnoticed."""
    user = find_reset_link(secret).membership.user
    user.set_password(password)
    with transaction.atomic():
        # Found again, since hashing takes long enough for things to change.
        spend(find_reset_link(secret))
        _save_password(user, "password.reset")
    return user


def _opens_more(member: Membership) -> bool:
    return member.user.is_superuser or member.user.memberships.exclude(pk=member.pk).exists()


def _save_password(user: User, action: str) -> None:
    user.save(update_fields=["password"])
    SignInLink.objects.filter(user=user).delete()
    ResetLink.objects.filter(membership__user=user).delete()
    for member in user.memberships.select_related("project"):
        audit.record(member.project, user, action, user.username)
