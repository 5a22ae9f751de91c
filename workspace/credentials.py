"""API tokens and one-time links. Only their digests are stored."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext

from workspace import audit
from workspace.errors import RefusalError, SpentLinkError
from workspace.lookups import rows_where, select
from workspace.models import ApiToken, OneTimeLink, Project, SignInLink
from workspace.permissions import ROLE_PERMISSIONS, Role
from workspace.projects import permissions_in

TOKEN_PREFIX = "fft_"
LINK_PREFIX = "ffl_"
LINK_LIFETIME = timedelta(hours=24)

Link = TypeVar("Link", bound=OneTimeLink)
# Written out, since every request makes it: see `workspace.lookups`.
LIVE_TOKEN = """
    JOIN auth_user holder ON holder.id = workspace_apitoken.user_id
    LEFT JOIN workspace_membership membership
        ON membership.user_id = holder.id AND membership.project_id = workspace_apitoken.project_id
    WHERE digest = %s AND revoked_at IS NULL AND holder.is_active
"""


def create_token(project: Project, user: User, name: str, scopes: Iterable[str]) -> str:
    secret = TOKEN_PREFIX + secrets.token_hex(24)
    with project.locked():
        wanted, allowed = sorted(set(scopes)), permissions_in(project, user)
        if not wanted or not allowed.issuperset(wanted):
            raise RefusalError(gettext("choose scopes from: {choices}").format(choices=", ".join(sorted(allowed))))
        ApiToken.objects.create(
            project=project, user=user, name=name, digest=_digest(secret), hint=secret[-4:], scopes=wanted
        )
        audit.record(project, user, "token.create", f"{name} ({', '.join(wanted)})")
    return secret


def find_token(secret: str) -> ApiToken | None:
    """With only the scopes that its holder's role allows now."""
    found = select(ApiToken, LIVE_TOKEN, [_digest(secret)], is_superuser="holder.is_superuser", role="membership.role")
    token: Any = next(iter(found), None)
    if token is None:
        return None
    (token.project,) = rows_where(Project, id=[token.project_id])
    allowed = ROLE_PERMISSIONS.get(Role.ADMIN if token.is_superuser else token.role, frozenset())
    token.scopes = sorted(allowed.intersection(token.scopes))
    return token if token.scopes else None


def live_tokens(project: Project) -> QuerySet[ApiToken]:
    return project.tokens.filter(revoked_at=None).select_related("user").order_by("-pk")


def revoke_token(token: ApiToken, user: User | None) -> None:
    if ApiToken.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit.record(token.project, user, "token.revoke", token.name)


def issue(link: OneTimeLink, page: str, lifetime: timedelta = LINK_LIFETIME) -> str:
    """Save the link, and give its path."""
    secret = LINK_PREFIX + secrets.token_hex(24)
    link.digest, link.expires_at = _digest(secret), timezone.now() + lifetime
    link.save()
    return reverse(page, args=[secret])


def find_link(links: QuerySet[Link], secret: str) -> Link:
    if link := links.filter(digest=_digest(secret), expires_at__gt=timezone.now()).first():
        return link
    raise SpentLinkError


def spend(link: OneTimeLink) -> None:
    """Of two requests with the same link, only the one that deletes it goes on."""
    if not link.delete()[0]:
        raise SpentLinkError


def full_address(request: HttpRequest, path: str) -> str:
    """A script may reach the server by a name that the link's reader cannot."""
    return settings.FIRSTFAULT_URL + path if settings.FIRSTFAULT_URL else request.build_absolute_uri(path)


def create_sign_in_path(user: User) -> str:
    """A new link ends the user's earlier ones, which may be sitting in a log."""
    SignInLink.objects.filter(user=user).delete()
    return issue(SignInLink(user=user), "use-link")


def use_sign_in_link(secret: str) -> User:
    link = find_link(SignInLink.objects.filter(user__is_active=True).select_related("user"), secret)
    spend(link)
    return link.user


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
